"""Passes over the trees, as machine code: above all, from a box to the leaves that it reaches.

These route sets of cells, which the ensemble's router of single rows cannot. They check no index.
"""

from typing import Any, NamedTuple

import numpy as np

from treelemma.impl.search.subproblem import END_LEAF, END_RUN, FIRST_LEAF, FIRST_RUN, INFINITY, compiled

FEATURE, TREE = 4, 5  # The further columns of a segment, until `arrange` has used them.


class TreeArrays(NamedTuple):
    """A split sends a cell left if an odd number of its toggles, which increase, are at most that cell."""

    feature_cells: Any
    roots: Any
    feature: Any
    left: Any
    right: Any
    node_toggles: Any
    toggles: Any


class TraversalBuffers(NamedTuple):
    """Where `traverse` writes. All but `rank` have one length."""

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
def traverse(
    trees: Any,
    chosen: Any,
    box: Any,
    moved: int,
    before: int,
    after: int,
    separates: Any,
    buffers: Any,
    tree_leaves: Any,
) -> int:
    """Fill `buffers` and `tree_leaves`; return the number of segments, or -1 if the buffers are too small.

    Two points go down together. They differ in feature `moved` alone, if any, where they hold the cells
    `before` and `after`. Then they stop together at any node below which, by `separates`, no split parts them.
    """
    feature_cells, roots, feature, left, right, node_toggles, toggles = trees
    rank, leaves, segments, runs, stack = buffers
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
                segments[latest, FIRST_LEAF] = leaf
                segments[latest, FEATURE], segments[latest, TREE] = own, tree
                segments[latest, FIRST_RUN], segments[latest, END_RUN] = state[own, 0], state[own, 1]
            while one >= 0:
                node = one if left[one] >= 0 else other
                if left[node] < 0 or (moved >= 0 and one == other and not separates[node]):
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
    """Sort the segments by feature, as `variable_edges`, `edge_trees`, `edge_segments` and `segments`."""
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


@compiled
def leaf_spans(left: Any, right: Any, values: Any) -> tuple[Any, Any]:
    """[node, k]: the least and the greatest leaf below."""
    least, most = np.empty(values.shape, np.float64), np.empty(values.shape, np.float64)
    for node in range(len(left) - 1, -1, -1):  # Children come after their parents.
        for k in range(values.shape[1]):
            if left[node] < 0:
                least[node, k] = most[node, k] = values[node, k]
            else:
                least[node, k] = min(least[left[node], k], least[right[node], k])
                most[node, k] = max(most[left[node], k], most[right[node], k])
    return least, most


@compiled
def first_radius(trees: Any, chosen: Any, values: Any, cutoff: int, costs: Any, radii: Any) -> int:
    """The place of the first radius within which the trees' best leaves, one by one, sum above the cutoff.

    No point whose cells all cost less sums above the cutoff. A cost of NaN is out of reach.
    """
    feature_cells, roots, feature, left, right, node_toggles, toggles = trees
    # The least cost among a feature's cells up to each, and from each on. A run costs at least both.
    below, above = np.empty(len(costs), np.float64), np.empty(len(costs), np.float64)
    for own in range(len(feature_cells) - 1):
        low, high, up, down = feature_cells[own], feature_cells[own + 1], np.inf, np.inf
        for cell in range(low, high):
            mirror = low + high - 1 - cell
            up = below[cell] = costs[cell] if costs[cell] < up else up
            down = above[mirror] = costs[mirror] if costs[mirror] < down else down
    distances, tree_leaves = np.empty(len(left), np.float64), np.empty(len(chosen) + 1, np.int64)
    leaves, count = np.empty(len(left), np.int64), 0
    for place in range(len(chosen)):
        tree, tree_leaves[place] = chosen[place], count
        distances[roots[tree]] = 0
        for node in range(roots[tree], roots[tree + 1] if tree + 1 < len(roots) else len(left)):
            if left[node] < 0:
                leaves[count] = node
                count += 1
                continue
            first, end, begin = node_toggles[node], node_toggles[node + 1], feature_cells[feature[node]]
            this = that = np.inf
            for toggle in range(first, end + 1):
                stop = toggles[toggle] if toggle < end else feature_cells[feature[node] + 1]
                if begin < stop:
                    this, begin = min(this, max(above[begin], below[stop - 1])), stop
                this, that = that, this
            to_left, to_right = (that, this) if (end - first) & 1 else (this, that)
            distances[left[node]] = max(distances[node], to_left)
            distances[right[node]] = max(distances[node], to_right)
    tree_leaves[len(chosen)] = count
    low, high = 0, len(radii)
    while low < high:
        middle, total = (low + high) // 2, 0
        for place in range(len(chosen)):
            best = -INFINITY
            for leaf in range(tree_leaves[place], tree_leaves[place + 1]):
                best = max(
                    best, values[leaves[leaf]] if distances[leaves[leaf]] <= radii[middle] else -INFINITY
                )
            total += best
        low, high = (low, middle) if total > cutoff else (middle + 1, high)
    return low
