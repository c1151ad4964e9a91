"""The loops that grow a CART tree and route rows through it: plain Python that Numba can also compile.

Gini impurity is the summed variance of the classes' indicators, so one formula serves both tasks. Let a target
column sum to S over a node's n rows, and to s over the m rows on the left. Then the gain is the score

    Σ (s − m·S/n)² / (m·(n − m)),   summed over the columns.

Floating point, with a bound on its error, rules out most cuts. Integers decide among the rest.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE

Array: TypeAlias = NDArray[Any]

UNDECIDED = -2  # In place of a candidate: only unbounded integers can tell.
EPSILON = float(np.finfo(np.float64).eps)
INTEGER_LIMIT = 2.0**62  # With a bit to spare for the rounding of the integers' estimates.
CELLS_AT_ONCE = 2**24  # Ctrl-C is noticed between calls of the kernel.
ROWS_AT_ONCE = 256

NODE = np.dtype(
    [
        ("start", np.int64),  # Its rows are order[:, start:end].
        ("end", np.int64),
        ("depth", np.int64),
        ("feature", np.int64),
        ("below", np.float64),  # The feature's values on either side of the cut.
        ("above", np.float64),
    ]
)
CANDIDATE = np.dtype(  # A cut that may be the best.
    [
        ("feature", np.int64),
        ("rows", np.int64),  # How many of the node's go left.
        ("balance", np.float64),  # The product of the sizes of its sides, with repeats.
        ("at_most", np.float64),  # A bound on its score.
    ]
)


class SortedSample(NamedTuple):
    """Row i, counted counts[i] times, adds its target to the column of sums that is numbered columns[i]."""

    features: Array  # Entry [j, i]: feature j of row i.
    order: Array  # Line j lists the rows that count, node by node, and within a node by feature j.
    counts: Array
    targets: Array
    columns: Array
    target_error: float  # At least √Σ count·(target − true target)².
    min_leaf: int
    max_depth: int


class GrowthBuffers(NamedTuple):
    amounts: Array  # By row: floats,
    units: Array  # integers,
    goes_left: Array  # marks,
    spare: Array  # and row numbers.
    sums: Array  # Two lines with an entry for each column: floats,
    whole_sums: Array  # and integers.
    candidates: Array


def split_nodes(
    sample: SortedSample, buffers: GrowthBuffers, nodes: Array, done: int, made: int, chosen: int
) -> tuple[int, int, int]:
    """Go on from node `done` of the `made` so far, whose candidate is `chosen` unless that is UNDECIDED.

    Returns the new `done` and `made`; and, if it stopped at an undecided node, how many candidates that has.
    """
    cells = 0
    while done < made and cells < CELLS_AT_ONCE:
        node = nodes[done]
        start, end = node["start"], node["end"]
        if chosen == UNDECIDED and node["depth"] < sample.max_depth:
            chosen, found = best_cut(sample, buffers, start, end)
            if chosen == UNDECIDED:
                return done, made, found
        node["feature"] = NONE
        if chosen >= 0:
            feature, rows = buffers.candidates[chosen]["feature"], buffers.candidates[chosen]["rows"]
            line, values = sample.order[feature, start:end], sample.features[feature]
            node["feature"] = feature
            node["below"], node["above"] = values[line[rows - 1]], values[line[rows]]
            left, right = nodes[made], nodes[made + 1]
            left["start"], left["end"], right["start"], right["end"] = start, start + rows, start + rows, end
            left["depth"] = right["depth"] = node["depth"] + 1
            made += 2
            if left["depth"] < sample.max_depth:
                mark_left(line, rows, buffers.goes_left)
                for other in range(len(sample.order)):
                    _move_left_first(sample.order[other, start:end], buffers.goes_left, buffers.spare)
        done, chosen, cells = done + 1, UNDECIDED, cells + (end - start) * len(sample.order)
    return done, made, 0


def _move_left_first(line: Array, goes_left: Array, spare: Array) -> None:
    """Each side keeps its order. A row is written to both, since a branch here would be guessed wrong."""
    left = 0
    for place in range(len(line)):
        row = line[place]
        line[left] = spare[place - left] = row
        left += 1 if goes_left[row] else 0
    for place in range(len(line) - left):
        line[left + place] = spare[place]


def best_cut(sample: SortedSample, buffers: GrowthBuffers, start: int, end: int) -> tuple[int, int]:
    """Which candidate is the first of greatest gain, or NONE or UNDECIDED; and how many candidates there are."""
    rows = sample.order[0, start:end]
    size, low, high, is_mixed = 0, math.inf, -math.inf, False
    for row in rows:
        size += sample.counts[row]
        low, high = min(low, sample.targets[row]), max(high, sample.targets[row])
        is_mixed |= sample.columns[row] != sample.columns[rows[0]]
    if is_mixed:  # Classes, whose targets are all 1.
        low = 0.0
    if len(rows) < 2 or size < 2 * sample.min_leaf or (low == high and not sample.target_error):
        return NONE, 0
    error = _normalise(sample, buffers, rows, size, low, max(high - low, sample.target_error))
    found, lower_bound = _screen(sample, buffers, start, end, size, error)
    if not found:
        return NONE, 0
    if lower_bound > 0 and _same_partition(sample, buffers, start, end, found):
        return 0, found
    if sample.target_error:
        return UNDECIDED, found
    order, candidates = sample.order[:, start:end], buffers.candidates[:found]
    unit = _unit(sample, rows, low, high)
    if not unit or not _fits_integers(size, candidates, (high - low) / unit):
        return UNDECIDED, found
    for row in rows:
        buffers.units[row] = int((sample.targets[row] - low) / unit)
    return best_cut_exactly(
        order, sample.counts, buffers.units, sample.columns, candidates, buffers.whole_sums
    ), found


def _normalise(
    sample: SortedSample, buffers: GrowthBuffers, rows: Array, size: int, low: float, spread: float
) -> float:
    """Move the targets into [0, 1], which keeps the order of the gains, and take each column's mean.

    Returns a bound on the error of any s − m·S/n. With k rows whose amounts sum to A, an amount has three
    roundings and a sum k − 1 more, so the difference errs by under (k + 5)·ε·A. The difference is at most A, so
    the rest of the bound covers the roundings of a score. By Cauchy–Schwarz, a target error e adds at most
    e·√n/2.
    """
    means, whole = buffers.sums[1], 0.0
    for column in range(len(means)):
        means[column] = 0.0
    for row in rows:
        buffers.amounts[row] = amount = (sample.targets[row] - low) / spread * sample.counts[row]
        means[sample.columns[row]] += amount
        whole += amount
    for column in range(len(means)):
        means[column] /= size
    return 4 * (len(rows) + len(means) + 8) * EPSILON * whole + sample.target_error / spread * math.sqrt(size)


def _screen(
    sample: SortedSample, buffers: GrowthBuffers, start: int, end: int, size: int, error: float
) -> tuple[int, float]:
    """List, in order, the allowed cuts whose score may be the greatest. Returns how many, and a score that one has."""
    counts, columns, amounts, candidates = sample.counts, sample.columns, buffers.amounts, buffers.candidates
    sums, means = buffers.sums[0], buffers.sums[1]
    found, lower_bound, highest, width = 0, 0.0, 0.0, len(sums)
    for feature in range(len(sample.order)):
        line, values = sample.order[feature, start:end], sample.features[feature]
        if values[line[0]] == values[line[-1]]:
            continue
        for column in range(1, width):
            sums[column] = 0.0
        left, first = 0, 0.0  # The first column's sum stays in a register; often there is no other.
        for place in range(len(line) - 1):
            row = line[place]
            left += counts[row]
            if width == 1 or not columns[row]:
                first += amounts[row]
            else:
                sums[columns[row]] += amounts[row]
            most, balance = (abs(first - left * means[0]) + error) ** 2, float(left) * (size - left)
            for column in range(1, width):
                most += (abs(sums[column] - left * means[column]) + error) ** 2
            if most < lower_bound * balance or values[row] == values[line[place + 1]]:
                continue
            if min(left, size - left) < sample.min_leaf:
                continue
            sums[0], least = first, 0.0
            for column in range(width):
                least += max(abs(sums[column] - left * means[column]) - error, 0.0) ** 2
            lower_bound = max(lower_bound, least / balance)
            if lower_bound > highest:  # It beats every cut before it.
                found = 0
            cut = candidates[found]
            cut["feature"], cut["rows"] = feature, place + 1
            cut["balance"], cut["at_most"] = balance, most / balance
            found, highest = found + 1, max(highest, most / balance)
    kept = 0
    for place in range(found):
        if candidates[place]["at_most"] >= lower_bound:
            candidates[kept] = candidates[place]
            kept += 1
    return kept, lower_bound


def mark_left(line: Array, rows: int, goes_left: Array) -> None:
    for place in range(len(line)):
        goes_left[line[place]] = place < rows


def _same_partition(sample: SortedSample, buffers: GrowthBuffers, start: int, end: int, found: int) -> bool:
    """Whether all the candidates part the rows into the same two sets, and so gain the same."""
    first, goes_left = buffers.candidates[0], buffers.goes_left
    if found > 1:
        mark_left(sample.order[first["feature"], start:end], first["rows"], goes_left)
    for place in range(1, found):
        cut = buffers.candidates[place]
        lower = sample.order[cut["feature"], start : start + cut["rows"]]
        side = goes_left[lower[0]]
        if len(lower) != (first["rows"] if side else end - start - first["rows"]):
            return False
        for row in lower:
            if goes_left[row] != side:
                return False
    return True


def _unit(sample: SortedSample, rows: Array, low: float, high: float) -> float:
    """A number of which each target's excess over `low` is a whole multiple; 0 if none is plain to see."""
    is_whole = has_two_values = True
    for row in rows:
        target = sample.targets[row]
        is_whole &= target % 1 == 0
        has_two_values &= (target == low) | (target == high)
    return high - low if has_two_values else 1.0 if is_whole and high - low < 2.0**53 else 0.0


def _fits_integers(size: int, candidates: Array, greatest: float) -> bool:
    """Whether all that `best_cut_exactly` computes fits 63 bits, if the units run from 0 to `greatest`."""
    score = balance = 0.0
    for place in range(len(candidates)):
        score, balance = max(score, candidates[place]["at_most"]), max(balance, candidates[place]["balance"])
    return (
        float(size) ** 2 * greatest < INTEGER_LIMIT
        and (size * greatest * balance) ** 2 * score < INTEGER_LIMIT
    )


def best_cut_exactly(
    order: Array, counts: Array, units: Array, columns: Array, candidates: Array, space: Array
) -> int:
    """The first candidate of greatest gain, if that is positive. The arrays' integers may be Python's."""
    sums, totals, size = space[0], space[1], 0
    for column in range(len(totals)):
        totals[column] = 0
    for row in order[0]:
        size += counts[row]
        totals[columns[row]] += counts[row] * units[row]
    best, best_above, best_below = NONE, 0, 1
    feature, taken, left = NONE, 0, 0
    for place in range(len(candidates)):
        cut = candidates[place]
        if cut["feature"] != feature:
            feature, taken, left = cut["feature"], 0, 0
            for column in range(len(sums)):
                sums[column] = 0
        for row in order[feature, taken : cut["rows"]]:
            left += counts[row]
            sums[columns[row]] += counts[row] * units[row]
        taken, above, below = cut["rows"], 0, left * (size - left)
        for column in range(len(sums)):
            above += (size * sums[column] - left * totals[column]) ** 2
        if above * best_below > best_above * below:
            best, best_above, best_below = place, above, below
    return best


def route(
    feature: Array, threshold: Array, left: Array, right: Array, X: Array, reached: Array, moving: Array
) -> bool:
    """Move each row from node 0 to its leaf. False if one meets a feature or a node that does not exist.

    An Ensemble read from a reference model is checked against this, so it cannot be the Ensemble's router.
    Nor does it lay out the tree first, which a fit would pay for with each tree, or need Numba.
    Many rows take a step together, so that none waits for memory. Unsigned indices save a test on each use.
    """
    nodes, width = np.uint64(min(len(feature), len(threshold), len(left), len(right))), np.uint64(X.shape[1])
    if not nodes:
        return False
    for start in range(0, len(X) if left[0] != NONE else 0, ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(X) - start)
        for place in range(count):
            moving[place] = start + place
        while count:
            waiting, count = count, 0
            for place in range(waiting):
                row = moving[place]
                node = np.uint64(reached[row])
                column = np.uint64(feature[node])
                if column >= width:
                    return False
                # Arithmetic, since a branch here would be guessed wrong.
                step = (left[node] - right[node]) * (X[row, column] <= threshold[node])
                child = np.uint64(right[node] + step)
                if child >= nodes:
                    return False
                reached[row], moving[np.uint64(count)] = child, row
                count += 1 if left[child] != NONE else 0
    return True
