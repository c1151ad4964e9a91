"""Where to cut a box in two. Any cut is sound; this one is meant to lower both halves' bounds."""

from typing import Any

import numpy as np

from treelemma.impl.search.kernel.problem import END_LEAF, END_RUN, FIRST_LEAF, FIRST_RUN, NEVER, compiled

# A cell, or a leaf, loses a factor of e in weight for being this part of the gap below the best.
CELL_SPREAD, LEAF_SPREAD = 1 / 10, 1 / 300
SLIGHT = 1e-9


@compiled
def choose_cut(problem: Any, gap: int) -> tuple[int, int, int]:
    """A variable's first cell, its first after the cut, and its end.

    A place is worth cutting if good leaves end there, and good cells lie on both sides of it.
    """
    segments, runs, ceilings, scores = problem.segments, problem.runs, problem.ceilings, problem.scores
    weights = np.empty(len(scores), np.float64)
    for tree in range(len(problem.tree_leaves) - 1):
        best = NEVER
        for leaf in range(problem.tree_leaves[tree], problem.tree_leaves[tree + 1]):
            best = max(best, scores[leaf])
        for leaf in range(problem.tree_leaves[tree], problem.tree_leaves[tree + 1]):
            weights[leaf] = np.exp((scores[leaf] - best) / (LEAF_SPREAD * gap))
    below, pulls = np.empty(len(ceilings) + 1, np.float64), np.empty(len(ceilings) + 1, np.float64)
    most, choice = 0.0, (0, 0, 0)
    for variable in range(len(problem.rests)):
        low, high = np.int64(problem.variable_cells[variable]), np.int64(problem.variable_cells[variable + 1])
        peak, below[low], pulls[low] = NEVER, 0, 0
        for cell in range(low, high):
            peak = max(peak, ceilings[cell])
        for cell in range(low, high):
            below[cell + 1] = below[cell] + np.exp((ceilings[cell] - peak) / (CELL_SPREAD * gap))
            pulls[cell + 1] = SLIGHT
        first, end = problem.variable_edges[variable], problem.variable_edges[variable + 1]
        for segment in range(problem.edge_segments[first], problem.edge_segments[end]):
            weight = 0.0
            for leaf in range(segments[segment, FIRST_LEAF], segments[segment, END_LEAF]):
                weight = max(weight, weights[leaf])
            for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                pulls[runs[run, 0]] += weight
                pulls[runs[run, 1]] += weight
        total = 0.0
        for cell in range(low + 1, high):
            share = below[cell] / below[high]
            total += pulls[cell] * (share * (1 - share) + SLIGHT)
            pulls[cell] = total
        if total > most:
            cut = low + 1
            while pulls[cut] < total / 2:
                cut += 1
            most, choice = total, (int(low), int(cut), int(high))
    return choice
