"""Lowering the bound by moving value between trees (dual decomposition), one variable at a time."""

from typing import Any

import numpy as np

from treelemma.impl.search.kernel.problem import END_LEAF, END_RUN, FIRST_LEAF, FIRST_RUN, NEVER, compiled

STALL = 0.04  # Stop when a sweep closes less than this part of the gap to the floor.
# Work is segments times cells. These keep a call under a second or so, for the time limit and for Ctrl-C.
USUAL_WORK, MOST_WORK = 2**29, 2**33
MOST_OFFERS = 2**26
WHOLE = 2**16


@compiled
def tighten(problem: Any, floor: int, sweeps: int) -> int:
    """Return a bound on every sum that is above the floor. If it is the floor or less, the problem is spoilt.

    A variable takes back its shares, and each of its trees offers its best score for each cell. The offers add
    up to the cells' ceilings. What a cell falls short of the highest is then charged to the trees in parts.
    """
    scores, shares, segments, runs = problem.scores, problem.shares, problem.segments, problem.runs
    ceilings, rests, edge_segments = problem.ceilings, problem.rests, problem.edge_segments
    variable_cells, variable_edges = problem.variable_cells, problem.variable_edges
    bests = np.empty(len(problem.tree_leaves) - 1, np.int64)
    bound, size, work = 0, np.int64(0), np.int64(0)
    for tree in range(len(bests)):
        best = NEVER
        for leaf in range(problem.tree_leaves[tree], problem.tree_leaves[tree + 1]):
            best = max(best, scores[leaf])
        if best == NEVER:
            return NEVER
        bests[tree] = best
        bound += best
    for variable in range(len(rests)):
        first, end = variable_edges[variable], variable_edges[variable + 1]
        width = np.int64(variable_cells[variable + 1] - variable_cells[variable])
        size = max(size, width * np.int64(end - first))
        work += width * np.int64(edge_segments[end] - edge_segments[first])
        bound += rests[variable]
    if not work or work > MOST_WORK or size > MOST_OFFERS:
        return bound

    offers, tops = np.empty(size, np.int64), np.empty(len(shares), np.int64)
    owed = np.empty(len(ceilings), np.int64)
    wants, lent = np.empty(len(ceilings), np.int64), np.empty(len(ceilings), np.int64)
    for sweep in range(min(sweeps, int(USUAL_WORK // work) + 1)):
        before = bound
        for variable in range(len(rests)):
            low, high = variable_cells[variable], variable_cells[variable + 1]
            first, end = variable_edges[variable], variable_edges[variable + 1]
            bound -= rests[variable]
            for cell in range(low, high):
                ceilings[cell] = bound if ceilings[cell] > floor else NEVER
            for edge in range(first, end):
                # Unsigned indices spare the test for a negative one, so these loops become vector code.
                row = np.uint64((edge - first) * (high - low) - low)
                for cell in range(low, high):
                    offers[row + cell] = NEVER
                for segment in range(edge_segments[edge], edge_segments[edge + 1]):
                    top = NEVER
                    for leaf in range(segments[segment, FIRST_LEAF], segments[segment, END_LEAF]):
                        top = max(top, scores[leaf])
                    top = tops[segment] = top - shares[segment] - bests[problem.edge_trees[edge]]
                    for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                        for cell in range(runs[run, 0], runs[run, 1]):
                            offers[row + cell] = max(offers[row + cell], top)
                for cell in range(low, high):
                    ceilings[cell] = max(ceilings[cell] + offers[row + cell], NEVER)
            peak = NEVER
            for cell in range(low, high):
                peak = max(peak, ceilings[cell])
            if peak <= floor:
                return peak
            rests[variable], bound = peak - bound, peak
            for cell in range(low, high):
                owed[cell] = peak - (ceilings[cell] if ceilings[cell] > floor else NEVER)
            for step in range(end - first):
                edge = first + step if sweep & 1 else end - step - np.uint64(1)
                row = np.uint64((edge - first) * (high - low) - low)
                # Twice an equal part, since a tree can take only what is alike across a segment's cells.
                part = min(WHOLE, 2 * WHOLE // np.int64(end - first - step))
                for cell in range(low, high):
                    wants[cell], lent[cell] = -(owed[cell] >> 16) * part - offers[row + cell], -NEVER
                for segment in range(edge_segments[edge], edge_segments[edge + 1]):
                    share = floor - bound - tops[segment]  # Enough to rule the segment out.
                    for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                        for cell in range(runs[run, 0], runs[run, 1]):
                            share = max(share, wants[cell])
                    for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                        for cell in range(runs[run, 0], runs[run, 1]):
                            lent[cell] = min(lent[cell], share)
                    change, shares[segment] = share - shares[segment], share
                    for leaf in range(segments[segment, FIRST_LEAF], segments[segment, END_LEAF]):
                        scores[leaf] += change
                for cell in range(low, high):
                    owed[cell] += lent[cell] + offers[row + cell]
        if sweep and before - bound < STALL * (bound - floor):
            break
    return bound
