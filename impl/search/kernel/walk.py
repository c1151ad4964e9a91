"""From trees and a box to the leaves that can be reached, and what each asks of each feature."""

from typing import Any, NamedTuple

import numpy as np

from treelemma.impl.search.kernel.problem import END_LEAF, END_RUN, FIRST_LEAF, FIRST_RUN, compiled

FEATURE, TREE = 4, 5  # The further columns of a segment, until `arrange` has used them.


class Trees(NamedTuple):
    """A split sends a cell left if an odd number of its toggles, which increase, are at most that cell."""

    feature_cells: Any
    roots: Any
    feature: Any
    left: Any
    right: Any
    node_toggles: Any
    toggles: Any


class Room(NamedTuple):
    """Where a walk writes. All but `rank` have one length."""

    rank: Any  # By cell: how many cells of the box come before it.
    leaves: Any  # Rows of the two nodes that a pair of points ends at.
    segments: Any
    runs: Any
    stack: Any


@compiled
def _goes_left(toggles: Any, first: int, end: int, cell: int) -> bool:
    left = False
    for place in range(first, end):
        left ^= toggles[place] <= cell
    return left


@compiled
def walk(
    trees: Any,
    chosen: Any,
    box: Any,
    moved: int,
    before: int,
    after: int,
    parts: Any,
    room: Any,
    tree_leaves: Any,
) -> int:
    """Fill `room` and `tree_leaves`; return the number of segments, or -1 if the room is too small.

    Two points go down together. They differ in feature `moved` alone, if any, where they hold the cells
    `before` and `after`. Then they stop together at any node below which, by `parts`, no split parts them.
    """
    feature_cells, roots, feature, left, right, node_toggles, toggles = trees
    rank, leaves, segments, runs, stack = room
    features, size = len(feature_cells) - 1, len(leaves)
    rank[0] = 0
    for cell in range(len(box)):
        rank[cell + 1] = rank[cell] + box[cell]
    # For each feature: the runs that the path allows, and its latest segment.
    state = np.empty((features, 3), np.int64)
    for own in range(features):
        runs[own, 0], runs[own, 1] = rank[feature_cells[own]], rank[feature_cells[own + 1]]
        state[own, 0], state[own, 1], state[own, 2] = own, own + 1, -1
    leaf, segment, run = 0, 0, features
    for tree in range(len(chosen)):
        tree_leaves[tree], opening, depth = leaf, segment, 1
        stack[0, 0] = stack[0, 1] = roots[chosen[tree]]
        stack[0, 2] = -1
        while depth:
            depth -= 1
            one, other, own = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if max(leaf, segment, depth) + 4 > size:
                return -1
            if own >= 0:
                state[own, 0], state[own, 1] = stack[depth, 3], stack[depth, 4]
                latest = state[own, 2]
                if segments[latest, FIRST_LEAF] < leaf:
                    segments[latest, END_LEAF] = leaf
                    latest = state[own, 2] = segment
                    segment += 1
                segments[latest, FIRST_LEAF], segments[latest, FEATURE], segments[latest, TREE] = (
                    leaf,
                    own,
                    tree,
                )
                segments[latest, FIRST_RUN], segments[latest, END_RUN] = state[own, 0], state[own, 1]
            while one >= 0:
                node = one if left[one] >= 0 else other
                if left[node] < 0 or (moved >= 0 and one == other and not parts[node]):
                    leaves[leaf, 0], leaves[leaf, 1] = one, other
                    leaf += 1
                    break
                own, first, end = feature[node], node_toggles[node], node_toggles[node + 1]
                if own == moved:
                    if one == node:
                        one = left[node] if _goes_left(toggles, first, end, before) else right[node]
                    if other == node:
                        other = left[node] if _goes_left(toggles, first, end, after) else right[node]
                    continue
                if run + state[own, 1] - state[own, 0] + end - first >= size:
                    return -1
                # The allowed runs that go left, then those that go right.
                start = middle = run
                for side in range(2):
                    middle = run
                    for allowed in range(state[own, 0], state[own, 1]):
                        low, high = np.int64(runs[allowed, 0]), np.int64(runs[allowed, 1])
                        for place in range(first + 1 - side, end + 1, 2):
                            begin = max(low, rank[toggles[place - 1]]) if place > first else low
                            stop = min(high, rank[toggles[place]]) if place < end else high
                            if begin < stop:
                                if run == middle or runs[run - 1, 1] != begin:
                                    runs[run, 0] = begin
                                    run += 1
                                runs[run - 1, 1] = stop
                if start == middle or middle == run:
                    child, run = (right[node] if start == middle else left[node]), start
                    one, other = (child if one == node else one), (child if other == node else other)
                    continue
                if state[own, 2] < opening:
                    segments[segment, FIRST_LEAF], segments[segment, FEATURE] = tree_leaves[tree], own
                    segments[segment, FIRST_RUN], segments[segment, END_RUN] = own, own + 1
                    segments[segment, TREE], state[own, 2] = tree, segment
                    segment += 1
                # The left child comes off the stack first, then the right, then the runs as they were.
                stack[depth, 0], stack[depth, 3], stack[depth, 4] = -1, state[own, 0], state[own, 1]
                for side in range(2):
                    child, top = (left[node] if side else right[node]), depth + 1 + side
                    stack[top, 0] = child if one == node else one
                    stack[top, 1] = child if other == node else other
                    stack[top, 3], stack[top, 4] = (start, middle) if side else (middle, run)
                stack[depth, 2] = stack[depth + 1, 2] = stack[depth + 2, 2] = own
                depth += 3
                break
        for place in range(opening, segment):
            if state[segments[place, FEATURE], 2] == place:
                segments[place, END_LEAF] = leaf
    tree_leaves[len(chosen)] = leaf
    return segment


@compiled
def arrange(found: Any, features: int) -> tuple[Any, Any, Any, Any]:
    """Sort a walk's segments by feature, as `variable_edges`, `edge_trees`, `edge_segments` and `segments`."""
    count = len(found)
    places, owners = np.zeros(features + 1, np.uint32), np.empty(count, np.uint32)
    segments = np.empty((count, 4), np.uint32)
    for segment in range(count):
        places[found[segment, FEATURE] + 1] += 1
    for feature in range(features):
        places[feature + 1] += places[feature]
    for segment in range(count):
        place = places[found[segment, FEATURE]]
        places[found[segment, FEATURE]] += 1
        owners[place] = found[segment, TREE]
        for column in range(4):
            segments[place, column] = found[segment, column]
    variable_edges = np.zeros(features + 1, np.uint32)
    edge_trees, edge_segments = np.empty(count, np.uint32), np.empty(count + 1, np.uint32)
    edge = first = 0
    for feature in range(features):
        for segment in range(first, places[feature]):
            if segment == first or owners[segment] != owners[segment - 1]:
                edge_trees[edge], edge_segments[edge] = owners[segment], segment
                edge += 1
        variable_edges[feature + 1], first = edge, places[feature]
    edge_segments[edge] = count
    return variable_edges, edge_trees[:edge], edge_segments[: edge + 1], segments
