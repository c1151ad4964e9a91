"""A node of the branch and bound, and the steps on it: reduction, relaxation, local search and branching.

The steps are machine code, and check no index. Numba's cache watches one file at a time, so none calls a function
of another file.
"""

from typing import Any, NamedTuple

import numpy as np

from treelemma.impl.compiling import jit

compiled = jit(error_model="numpy", no_cfunc_wrapper=True)

# Values are whole numbers, so bounds are exact.
LARGEST_SUM = 2**46  # Of leaves. The rest of an int64 is for the multipliers.
INFINITY = 2**60


class Subproblem(NamedTuple):
    """Choose a cell for each variable, and so a leaf in each tree, for the greatest sum of `values`.

    An edge joins a variable to a tree that splits on it. It cuts the tree's leaves into segments, and the
    leaves of a segment all ask the same of the variable: that it lie in one of the segment's runs of cells.

    The relaxation lets each tree choose its leaf alone, at the price of a Lagrange multiplier for each segment.
    Whichever cell is chosen, a variable's dual term and the multipliers of its segments that are reached sum to
    0 or more. So all the dual terms and each tree's greatest reduced cost sum to an upper bound.

    `tree_leaves` says where each tree's stretch of leaves starts, and so on for the arrays without a comment.
    """

    tree_leaves: Any
    values: Any  # By leaf.
    reduced_costs: Any  # By leaf: its value and its segments' multipliers.
    variable_cells: Any
    variable_edges: Any
    dual_terms: Any  # By variable.
    features: Any  # By variable.
    cells: Any  # By cell: one of the model's cells that it stands for.
    cell_bounds: Any  # By cell: a bound on the sum if it is chosen.
    edge_trees: Any  # By edge.
    edge_segments: Any
    segments: Any  # Rows of FIRST_LEAF, END_LEAF, FIRST_RUN and END_RUN.
    multipliers: Any  # By segment.
    runs: Any  # Rows of a first cell and an end cell.
    point: Any  # By feature: one of the model's cells. Final for the features that are not variables.


FIRST_LEAF, END_LEAF, FIRST_RUN, END_RUN = range(4)


@jit(inline="always")
def _greatest(numbers: Any, first: int, end: int) -> int:
    greatest = -INFINITY
    for place in range(first, end):
        greatest = max(greatest, numbers[place])
    return greatest


@compiled
def restrict(old: Any, cutoff: int, gap: int, first_dropped: int, end_dropped: int, costs: Any) -> Any:
    """A copy without a stretch of cells, the cells bounded by the cutoff, or leaves `gap` below their tree's best.

    Edges that then ask nothing go too. Cells that no leaf tells apart merge, and keep the least costly name.
    A tree may be left with no leaves.
    """
    reduced_costs = np.empty(len(old.reduced_costs), np.int64)
    multipliers = np.empty(len(old.multipliers), np.int64)
    leaf_rank, cell_rank = np.empty(len(old.values) + 1, np.uint32), np.empty(len(old.cells) + 1, np.uint32)
    cell_rank[0] = leaf_rank[0] = 0
    for cell in range(len(old.cells)):
        lives = old.cell_bounds[cell] > cutoff and not first_dropped <= cell < end_dropped
        cell_rank[cell + 1] = cell_rank[cell] + lives
    for tree in range(len(old.tree_leaves) - 1):
        best = _greatest(old.reduced_costs, old.tree_leaves[tree], old.tree_leaves[tree + 1])
        for leaf in range(old.tree_leaves[tree], old.tree_leaves[tree + 1]):
            reduced_costs[leaf] = old.reduced_costs[leaf]
            leaf_rank[leaf + 1] = old.reduced_costs[leaf] > best - gap
    widths = np.empty(len(multipliers), np.uint32)
    for segment in range(len(multipliers)):
        width = np.int64(0)
        for run in range(old.segments[segment, FIRST_RUN], old.segments[segment, END_RUN]):
            width += np.int64(cell_rank[old.runs[run, 1]] - cell_rank[old.runs[run, 0]])
        widths[segment] = width
        if not width:
            for leaf in range(old.segments[segment, FIRST_LEAF], old.segments[segment, END_LEAF]):
                leaf_rank[leaf + 1] = 0
    for leaf in range(len(reduced_costs)):
        leaf_rank[leaf + 1] += leaf_rank[leaf]

    variables, edges = len(old.dual_terms), len(old.edge_trees)
    variable_cells, variable_edges = np.empty(variables + 1, np.uint32), np.empty(variables + 1, np.uint32)
    dual_terms, features = np.empty(variables, np.int64), np.empty(variables, np.int64)
    cells, cell_bounds = np.empty(len(old.cells), np.int64), np.empty(len(old.cells), np.int64)
    edge_trees, edge_segments = np.empty(edges, np.uint32), np.empty(edges + 1, np.uint32)
    segments, point = np.empty((len(multipliers), 4), np.uint32), np.empty(len(old.point), np.int64)
    most_runs = np.int64(0)
    for segment in range(len(multipliers)):
        most_runs += np.int64(old.segments[segment, END_RUN] - old.segments[segment, FIRST_RUN])
    runs, merged = np.empty((most_runs, 2), np.uint32), np.empty(len(cell_rank), np.uint32)
    for feature in range(len(point)):
        point[feature] = old.point[feature]
    variable = edge = kept = run = cell = 0
    for own in range(variables):
        first_cell, end_cell = old.variable_cells[own], old.variable_cells[own + 1]
        low, high, dual_term = cell_rank[first_cell], cell_rank[end_cell], old.dual_terms[own]
        variable_cells[variable], variable_edges[variable], first_run = cell, edge, run
        for place in range(low, high + 1):
            merged[place] = place == low
        for source in range(old.variable_edges[own], old.variable_edges[own + 1]):
            edge_trees[edge], edge_segments[edge] = old.edge_trees[source], kept
            asks, least = False, INFINITY
            for segment in range(old.edge_segments[source], old.edge_segments[source + 1]):
                if leaf_rank[old.segments[segment, FIRST_LEAF]] < leaf_rank[old.segments[segment, END_LEAF]]:
                    asks, least = asks or widths[segment] < high - low, min(least, old.multipliers[segment])
            was_free = False
            for segment in range(old.edge_segments[source], old.edge_segments[source + 1]):
                first, end = old.segments[segment, FIRST_LEAF], old.segments[segment, END_LEAF]
                if leaf_rank[first] == leaf_rank[end]:
                    continue
                multiplier, is_free = old.multipliers[segment], widths[segment] == high - low
                if not asks:
                    for leaf in range(first, end):
                        reduced_costs[leaf] -= multiplier
                elif is_free and was_free and multipliers[kept - 1] == multiplier:
                    segments[kept - 1, END_LEAF] = leaf_rank[end]
                else:
                    segments[kept, FIRST_LEAF], segments[kept, END_LEAF] = leaf_rank[first], leaf_rank[end]
                    segments[kept, FIRST_RUN], multipliers[kept], was_free = run, multiplier, is_free
                    for place in range(old.segments[segment, FIRST_RUN], old.segments[segment, END_RUN]):
                        begin, stop = cell_rank[old.runs[place, 0]], cell_rank[old.runs[place, 1]]
                        if begin < stop:
                            runs[run, 0], runs[run, 1], merged[begin], merged[stop] = begin, stop, 1, 1
                            run += 1
                    segments[kept, END_RUN] = run
                    kept += 1
            edge += asks
            dual_term += 0 if asks or least == INFINITY else least
        for source in range(first_cell, end_cell):
            place = cell_rank[source]
            if place < cell_rank[source + 1]:
                if merged[place]:
                    cells[cell], cell_bounds[cell] = old.cells[source], -INFINITY
                    cell += 1
                if costs[old.cells[source]] < costs[cells[cell - 1]]:
                    cells[cell - 1] = old.cells[source]
                cell_bounds[cell - 1] = max(cell_bounds[cell - 1], old.cell_bounds[source])
                merged[place] = cell - 1
        merged[high] = cell
        for place in range(first_run, run):
            runs[place, 0], runs[place, 1] = merged[runs[place, 0]], merged[runs[place, 1]]
        if edge > variable_edges[variable] or low == high:
            dual_terms[variable], features[variable] = dual_term, old.features[own]
            variable += 1
        else:
            cell -= 1
            point[old.features[own]] = cells[cell]
    variable_cells[variable], variable_edges[variable], edge_segments[edge] = cell, edge, kept

    tree_leaves, count = np.empty(len(old.tree_leaves), np.uint32), leaf_rank[len(reduced_costs)]
    values, kept_costs = np.empty(count, np.int64), np.empty(count, np.int64)
    for tree in range(len(tree_leaves)):
        tree_leaves[tree] = leaf_rank[old.tree_leaves[tree]]
    for leaf in range(len(reduced_costs)):
        if leaf_rank[leaf] < leaf_rank[leaf + 1]:
            values[leaf_rank[leaf]], kept_costs[leaf_rank[leaf]] = old.values[leaf], reduced_costs[leaf]
    return Subproblem(
        tree_leaves,
        values,
        kept_costs,
        variable_cells[: variable + 1],
        variable_edges[: variable + 1],
        dual_terms[:variable],
        features[:variable],
        cells[:cell],
        cell_bounds[:cell],
        edge_trees[:edge],
        edge_segments[: edge + 1],
        segments[:kept],
        multipliers[:kept],
        runs[:run],
        point,
    )


STALL = 0.04  # Stop when a sweep closes less than this part of the gap to the cutoff.
# Work is segments times cells. These keep a call under a second or so, for the time limit and for Ctrl-C.
USUAL_WORK, MOST_WORK = 2**29, 2**33
MOST_MARGINALS = 2**26
WHOLE = 2**16


@compiled
def tighten(problem: Any, cutoff: int, sweeps: int) -> int:
    """Return a bound on every sum that is above the cutoff. If it is the cutoff or less, the problem is spoilt.

    This is block coordinate descent on the dual. With one variable's multipliers taken out, each of its trees
    has a max-marginal for each cell, and these add up to the cell's bound. A cell's deficit from the highest
    bound is then charged to the trees in parts.
    """
    reduced_costs, multipliers = problem.reduced_costs, problem.multipliers
    segments, runs = problem.segments, problem.runs
    cell_bounds, dual_terms, edge_segments = problem.cell_bounds, problem.dual_terms, problem.edge_segments
    variable_cells, variable_edges = problem.variable_cells, problem.variable_edges
    bests = np.empty(len(problem.tree_leaves) - 1, np.int64)
    bound, size, work = 0, np.int64(0), np.int64(0)
    for tree in range(len(bests)):
        best = _greatest(reduced_costs, problem.tree_leaves[tree], problem.tree_leaves[tree + 1])
        if best == -INFINITY:
            return -INFINITY
        bests[tree] = best
        bound += best
    for variable in range(len(dual_terms)):
        first, end = variable_edges[variable], variable_edges[variable + 1]
        width = np.int64(variable_cells[variable + 1] - variable_cells[variable])
        size = max(size, width * np.int64(end - first))
        work += width * np.int64(edge_segments[end] - edge_segments[first])
        bound += dual_terms[variable]
    if not work or work > MOST_WORK or size > MOST_MARGINALS:
        return bound

    marginals, tops = np.empty(size, np.int64), np.empty(len(multipliers), np.int64)
    deficits = np.empty(len(cell_bounds), np.int64)
    wanted, least = np.empty(len(cell_bounds), np.int64), np.empty(len(cell_bounds), np.int64)
    for sweep in range(min(sweeps, int(USUAL_WORK // work) + 1)):
        before = bound
        for variable in range(len(dual_terms)):
            low, high = variable_cells[variable], variable_cells[variable + 1]
            first, end = variable_edges[variable], variable_edges[variable + 1]
            bound -= dual_terms[variable]
            for cell in range(low, high):
                cell_bounds[cell] = bound if cell_bounds[cell] > cutoff else -INFINITY
            for edge in range(first, end):
                # Unsigned indices spare the test for a negative one, so these loops become vector code.
                row = np.uint64((edge - first) * (high - low) - low)
                for cell in range(low, high):
                    marginals[row + cell] = -INFINITY
                for segment in range(edge_segments[edge], edge_segments[edge + 1]):
                    top = _greatest(reduced_costs, segments[segment, FIRST_LEAF], segments[segment, END_LEAF])
                    top = tops[segment] = top - multipliers[segment] - bests[problem.edge_trees[edge]]
                    for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                        for cell in range(runs[run, 0], runs[run, 1]):
                            marginals[row + cell] = max(marginals[row + cell], top)
                for cell in range(low, high):
                    cell_bounds[cell] = max(cell_bounds[cell] + marginals[row + cell], -INFINITY)
            highest: int = _greatest(cell_bounds, low, high)
            if highest <= cutoff:
                return highest
            dual_terms[variable], bound = highest - bound, highest
            for cell in range(low, high):
                deficits[cell] = highest - (cell_bounds[cell] if cell_bounds[cell] > cutoff else -INFINITY)
            for step in range(end - first):
                edge = first + step if sweep & 1 else end - step - np.uint64(1)
                row = np.uint64((edge - first) * (high - low) - low)
                # Twice an equal part, since a tree can take only what is alike across a segment's cells.
                part = min(WHOLE, 2 * WHOLE // np.int64(end - first - step))
                for cell in range(low, high):
                    wanted[cell] = -(deficits[cell] >> 16) * part - marginals[row + cell]
                    least[cell] = INFINITY
                for segment in range(edge_segments[edge], edge_segments[edge + 1]):
                    multiplier = cutoff - bound - tops[segment]  # Enough to rule the segment out.
                    for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                        for cell in range(runs[run, 0], runs[run, 1]):
                            multiplier = max(multiplier, wanted[cell])
                    for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                        for cell in range(runs[run, 0], runs[run, 1]):
                            least[cell] = min(least[cell], multiplier)
                    change, multipliers[segment] = multiplier - multipliers[segment], multiplier
                    for leaf in range(segments[segment, FIRST_LEAF], segments[segment, END_LEAF]):
                        reduced_costs[leaf] += change
                for cell in range(low, high):
                    deficits[cell] += least[cell] + marginals[row + cell]
        if sweep and before - bound < STALL * (bound - cutoff):
            break
    return bound


MOST_ROUNDS = 6


@compiled
def local_search(problem: Any, costs: Any, point: Any) -> int:
    """From the cells of the highest bounds, move one variable at a time to its best cell.

    Fill `point`, and return its sum, or -INFINITY if it reaches a dropped leaf.
    """
    segments, runs, values = problem.segments, problem.runs, problem.values
    variables = len(problem.dual_terms)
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
                if problem.cell_bounds[cell] + is_cheaper > problem.cell_bounds[choice]:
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
                if 4 * LARGEST_SUM * lead + gains[cell] + is_cheaper > gains[choice]:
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
    return total if trees == len(problem.tree_leaves) - 1 else -INFINITY


# A cell, or a leaf, loses a factor of e in weight for being this part of the gap below the best.
CELL_SPREAD, LEAF_SPREAD = 1 / 10, 1 / 300
SLIGHT = 1e-9


@compiled
def choose_branch(problem: Any, gap: int) -> tuple[int, int, int]:
    """A variable's first cell, its first after the cut, and its end.

    Any cut is sound. One lowers both halves' bounds if good leaves end there, and good cells lie on both sides.
    """
    segments, runs = problem.segments, problem.runs
    cell_bounds, reduced_costs = problem.cell_bounds, problem.reduced_costs
    weights = np.empty(len(reduced_costs), np.float64)
    for tree in range(len(problem.tree_leaves) - 1):
        best = _greatest(reduced_costs, problem.tree_leaves[tree], problem.tree_leaves[tree + 1])
        for leaf in range(problem.tree_leaves[tree], problem.tree_leaves[tree + 1]):
            weights[leaf] = np.exp((reduced_costs[leaf] - best) / (LEAF_SPREAD * gap))
    below, priorities = np.empty(len(cell_bounds) + 1, np.float64), np.empty(len(cell_bounds) + 1, np.float64)
    most, choice = 0.0, (0, 0, 0)
    for variable in range(len(problem.dual_terms)):
        low, high = np.int64(problem.variable_cells[variable]), np.int64(problem.variable_cells[variable + 1])
        highest, below[low], priorities[low] = _greatest(cell_bounds, low, high), 0, 0
        for cell in range(low, high):
            below[cell + 1] = below[cell] + np.exp((cell_bounds[cell] - highest) / (CELL_SPREAD * gap))
            priorities[cell + 1] = SLIGHT
        first, end = problem.variable_edges[variable], problem.variable_edges[variable + 1]
        for segment in range(problem.edge_segments[first], problem.edge_segments[end]):
            weight = 0.0
            for leaf in range(segments[segment, FIRST_LEAF], segments[segment, END_LEAF]):
                weight = max(weight, weights[leaf])
            for run in range(segments[segment, FIRST_RUN], segments[segment, END_RUN]):
                priorities[runs[run, 0]] += weight
                priorities[runs[run, 1]] += weight
        total = 0.0
        for cell in range(low + 1, high):
            share = below[cell] / below[high]
            total += priorities[cell] * (share * (1 - share) + SLIGHT)
            priorities[cell] = total
        if total > most:
            cut = low + 1
            while priorities[cut] < total / 2:
                cut += 1
            most, choice = total, (int(low), int(cut), int(high))
    return choice
