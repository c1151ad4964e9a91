"""A smaller copy of a problem, without what cannot beat the floor."""

from typing import Any

import numpy as np

from treelemma.impl.search.kernel.problem import (
    END_LEAF,
    END_RUN,
    FIRST_LEAF,
    FIRST_RUN,
    NEVER,
    Problem,
    compiled,
)


@compiled
def restrict(old: Any, floor: int, gap: int, first_dropped: int, end_dropped: int, costs: Any) -> Any:
    """Drop a stretch of cells, the cells that are capped at the floor, and the leaves `gap` below their best.

    Edges that then ask nothing go too. Cells that no leaf tells apart merge, and keep the least costly name.
    A tree may be left with no leaves.
    """
    scores, shares = np.empty(len(old.scores), np.int64), np.empty(len(old.shares), np.int64)
    leaf_rank, cell_rank = np.empty(len(scores) + 1, np.uint32), np.empty(len(old.cells) + 1, np.uint32)
    cell_rank[0] = leaf_rank[0] = 0
    for cell in range(len(old.cells)):
        lives = old.ceilings[cell] > floor and not first_dropped <= cell < end_dropped
        cell_rank[cell + 1] = cell_rank[cell] + lives
    for tree in range(len(old.tree_leaves) - 1):
        best = NEVER
        for leaf in range(old.tree_leaves[tree], old.tree_leaves[tree + 1]):
            best = max(best, old.scores[leaf])
        for leaf in range(old.tree_leaves[tree], old.tree_leaves[tree + 1]):
            scores[leaf], leaf_rank[leaf + 1] = old.scores[leaf], old.scores[leaf] > best - gap
    widths = np.empty(len(shares), np.uint32)
    for segment in range(len(shares)):
        width = np.int64(0)
        for run in range(old.segments[segment, FIRST_RUN], old.segments[segment, END_RUN]):
            width += np.int64(cell_rank[old.runs[run, 1]] - cell_rank[old.runs[run, 0]])
        widths[segment] = width
        if not width:
            for leaf in range(old.segments[segment, FIRST_LEAF], old.segments[segment, END_LEAF]):
                leaf_rank[leaf + 1] = 0
    for leaf in range(len(scores)):
        leaf_rank[leaf + 1] += leaf_rank[leaf]

    variables, edges = len(old.rests), len(old.edge_trees)
    variable_cells, variable_edges = np.empty(variables + 1, np.uint32), np.empty(variables + 1, np.uint32)
    rests, features = np.empty(variables, np.int64), np.empty(variables, np.int64)
    cells, ceilings = np.empty(len(old.cells), np.int64), np.empty(len(old.cells), np.int64)
    edge_trees, edge_segments = np.empty(edges, np.uint32), np.empty(edges + 1, np.uint32)
    segments, point = np.empty((len(shares), 4), np.uint32), np.empty(len(old.point), np.int64)
    most_runs = np.int64(0)
    for segment in range(len(shares)):
        most_runs += np.int64(old.segments[segment, END_RUN] - old.segments[segment, FIRST_RUN])
    runs, merged = np.empty((most_runs, 2), np.uint32), np.empty(len(cell_rank), np.uint32)
    for feature in range(len(point)):
        point[feature] = old.point[feature]
    variable = edge = kept = run = cell = 0
    for own in range(variables):
        first_cell, end_cell = old.variable_cells[own], old.variable_cells[own + 1]
        low, high, rest = cell_rank[first_cell], cell_rank[end_cell], old.rests[own]
        variable_cells[variable], variable_edges[variable], first_run = cell, edge, run
        for place in range(low, high + 1):
            merged[place] = place == low
        for source in range(old.variable_edges[own], old.variable_edges[own + 1]):
            edge_trees[edge], edge_segments[edge] = old.edge_trees[source], kept
            asks, lent = False, -NEVER
            for segment in range(old.edge_segments[source], old.edge_segments[source + 1]):
                if leaf_rank[old.segments[segment, FIRST_LEAF]] < leaf_rank[old.segments[segment, END_LEAF]]:
                    asks, lent = asks or widths[segment] < high - low, min(lent, old.shares[segment])
            was_free = False
            for segment in range(old.edge_segments[source], old.edge_segments[source + 1]):
                first, end = old.segments[segment, FIRST_LEAF], old.segments[segment, END_LEAF]
                if leaf_rank[first] == leaf_rank[end]:
                    continue
                share, is_free = old.shares[segment], widths[segment] == high - low
                if not asks:
                    for leaf in range(first, end):
                        scores[leaf] -= share
                elif is_free and was_free and shares[kept - 1] == share:
                    segments[kept - 1, END_LEAF] = leaf_rank[end]
                else:
                    segments[kept, FIRST_LEAF], segments[kept, END_LEAF] = leaf_rank[first], leaf_rank[end]
                    segments[kept, FIRST_RUN], shares[kept], was_free = run, share, is_free
                    for place in range(old.segments[segment, FIRST_RUN], old.segments[segment, END_RUN]):
                        begin, stop = cell_rank[old.runs[place, 0]], cell_rank[old.runs[place, 1]]
                        if begin < stop:
                            runs[run, 0], runs[run, 1], merged[begin], merged[stop] = begin, stop, 1, 1
                            run += 1
                    segments[kept, END_RUN] = run
                    kept += 1
            edge += asks
            rest += 0 if asks or lent == -NEVER else lent
        for source in range(first_cell, end_cell):
            place = cell_rank[source]
            if place < cell_rank[source + 1]:
                if merged[place]:
                    cells[cell], ceilings[cell] = old.cells[source], NEVER
                    cell += 1
                if costs[old.cells[source]] < costs[cells[cell - 1]]:
                    cells[cell - 1] = old.cells[source]
                ceilings[cell - 1], merged[place] = max(ceilings[cell - 1], old.ceilings[source]), cell - 1
        merged[high] = cell
        for place in range(first_run, run):
            runs[place, 0], runs[place, 1] = merged[runs[place, 0]], merged[runs[place, 1]]
        if edge > variable_edges[variable] or low == high:
            rests[variable], features[variable] = rest, old.features[own]
            variable += 1
        else:
            cell -= 1
            point[old.features[own]] = cells[cell]
    variable_cells[variable], variable_edges[variable], edge_segments[edge] = cell, edge, kept

    tree_leaves, count = np.empty(len(old.tree_leaves), np.uint32), leaf_rank[len(scores)]
    values, kept_scores = np.empty(count, np.int64), np.empty(count, np.int64)
    for tree in range(len(tree_leaves)):
        tree_leaves[tree] = leaf_rank[old.tree_leaves[tree]]
    for leaf in range(len(scores)):
        if leaf_rank[leaf] < leaf_rank[leaf + 1]:
            values[leaf_rank[leaf]], kept_scores[leaf_rank[leaf]] = old.values[leaf], scores[leaf]
    return Problem(
        tree_leaves,
        values,
        kept_scores,
        variable_cells[: variable + 1],
        variable_edges[: variable + 1],
        rests[:variable],
        features[:variable],
        cells[:cell],
        ceilings[:cell],
        edge_trees[:edge],
        edge_segments[: edge + 1],
        segments[:kept],
        shares[:kept],
        runs[:run],
        point,
    )
