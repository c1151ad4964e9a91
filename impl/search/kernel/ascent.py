"""Local search for a good point: move one variable at a time to its best cell."""

from typing import Any

import numpy as np

from treelemma.impl.search.kernel.problem import (
    END_LEAF,
    END_RUN,
    FIRST_LEAF,
    FIRST_RUN,
    NEVER,
    REACH,
    compiled,
)

MOST_ROUNDS = 6


@compiled
def ascend(problem: Any, costs: Any, point: Any) -> int:
    """Start from the highest ceilings, and fill `point`. Return its sum, or NEVER if it reaches a dropped leaf."""
    segments, runs, values = problem.segments, problem.runs, problem.values
    variables = len(problem.rests)
    misses, missed = np.zeros(len(values), np.int64), np.zeros(len(segments), np.int64)
    # From each cell to the next, the change in the trees that reach a leaf, and in those leaves' sum.
    reached, gains = np.zeros(len(problem.cells) + 1, np.int64), np.zeros(len(problem.cells) + 1, np.int64)
    chosen, settled = np.zeros(variables, np.int64), 0
    for turn in range(variables * (MOST_ROUNDS + 1)):
        variable = turn % variables
        low, high = problem.variable_cells[variable], problem.variable_cells[variable + 1]
        first = problem.edge_segments[problem.variable_edges[variable]]
        end = problem.edge_segments[problem.variable_edges[variable + 1]]
        choice = np.int64(low)
        if turn < variables:
            for cell in range(low, high):
                is_cheaper = costs[problem.cells[cell]] < costs[problem.cells[choice]]
                if problem.ceilings[cell] + is_cheaper > problem.ceilings[choice]:
                    choice = np.int64(cell)
        else:
            for cell in range(low, high + 1):
                reached[cell] = gains[cell] = 0
            for segment in range(first, end):
                for leaf in range(segments[segment, FIRST_LEAF], segments[segment, END_LEAF]):
                    if misses[leaf] == missed[segment]:
                        for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                            reached[runs[run, 0]] += 1
                            reached[runs[run, 1]] -= 1
                            gains[runs[run, 0]] += values[leaf]
                            gains[runs[run, 1]] -= values[leaf]
            for cell in range(low + 1, high):
                reached[cell] += reached[cell - 1]
                gains[cell] += gains[cell - 1]
            choice = chosen[variable]
            for cell in range(low, high):
                lead = min(max(reached[cell] - reached[choice], -1), 1)
                is_cheaper = costs[problem.cells[cell]] < costs[problem.cells[choice]]
                if 4 * REACH * lead + gains[cell] + is_cheaper > gains[choice]:
                    choice = np.int64(cell)
            settled = settled + 1 if choice == chosen[variable] else 0
            if settled == variables:
                break
            if settled:
                continue
        chosen[variable] = choice
        for segment in range(first, end):
            outside = 1
            for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                outside -= runs[run, 0] <= choice < runs[run, 1]
            change, missed[segment] = outside - missed[segment], outside
            if change:
                for leaf in range(segments[segment, FIRST_LEAF], segments[segment, END_LEAF]):
                    misses[leaf] += change
    for feature in range(len(point)):
        point[feature] = problem.point[feature]
    for variable in range(variables):
        point[problem.features[variable]] = problem.cells[chosen[variable]]
    total = trees = 0
    for leaf in range(len(values)):
        if not misses[leaf]:
            total, trees = total + values[leaf], trees + 1
    return total if trees == len(problem.tree_leaves) - 1 else NEVER
