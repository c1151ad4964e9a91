"""The cut of greatest gain at one node, compared exactly.

Gini impurity is the summed variance of the classes' indicators, so one formula serves both tasks. Let a target
column sum to S over a node's n rows, and to s over the m rows on the left. Then the gain is the score

    Σ (s − m·S/n)² / (m·(n − m)),   summed over the columns.

Floating point, with a bound on its error, rules out most cuts. Integers decide among the rest.
"""

import math

from treelemma.impl.reference.kernel.layout import EPSILON, IN_DOUBT, NONE, Array, Sample, Scratch

ROOM = 2.0**62  # For the kernel's integers, with a bit to spare for the rounding of their estimates.


def choose(sample: Sample, scratch: Scratch, start: int, end: int) -> tuple[int, int]:
    """Which contender is the first of greatest gain, or NONE or IN_DOUBT; and how many contenders there are."""
    rows = sample.order[0, start:end]
    size, low, high, is_mixed = 0, math.inf, -math.inf, False
    for row in rows:
        size += sample.counts[row]
        low, high = min(low, sample.targets[row]), max(high, sample.targets[row])
        is_mixed |= sample.columns[row] != sample.columns[rows[0]]
    if is_mixed:  # Classes, whose targets are all 1.
        low = 0.0
    if len(rows) < 2 or size < 2 * sample.min_leaf or (low == high and not sample.blur):
        return NONE, 0
    error = _weigh(sample, scratch, rows, size, low, max(high - low, sample.blur))
    found, assured = _screen(sample, scratch, start, end, size, error)
    if not found:
        return NONE, 0
    if assured > 0 and _part_alike(sample, scratch, start, end, found):
        return 0, found
    if sample.blur:
        return IN_DOUBT, found
    order, contenders, unit = (
        sample.order[:, start:end],
        scratch.contenders[:found],
        _unit(sample, rows, low, high),
    )
    if not unit or not _has_room(size, contenders, (high - low) / unit):
        return IN_DOUBT, found
    for row in rows:
        scratch.units[row] = int((sample.targets[row] - low) / unit)
    return settle(order, sample.counts, scratch.units, sample.columns, contenders, scratch.whole_sums), found


def _weigh(sample: Sample, scratch: Scratch, rows: Array, size: int, low: float, spread: float) -> float:
    """Move the targets into [0, 1], which keeps the order of the gains, and take each column's mean.

    Returns a bound on the error of any s − m·S/n. With k rows whose amounts sum to A, an amount has three
    roundings and a sum k − 1 more, so the difference errs by under (k + 5)·ε·A. The difference is at most A, so
    the rest of the bound covers the roundings of a score. Blur adds at most blur·√n/2, by Cauchy–Schwarz.
    """
    means, whole = scratch.sums[1], 0.0
    for column in range(len(means)):
        means[column] = 0.0
    for row in rows:
        scratch.amounts[row] = amount = (sample.targets[row] - low) / spread * sample.counts[row]
        means[sample.columns[row]] += amount
        whole += amount
    for column in range(len(means)):
        means[column] /= size
    return 4 * (len(rows) + len(means) + 8) * EPSILON * whole + sample.blur / spread * math.sqrt(size)


def _screen(
    sample: Sample, scratch: Scratch, start: int, end: int, size: int, error: float
) -> tuple[int, float]:
    """List, in order, the allowed cuts whose score may be the greatest. Returns how many, and a score that one has."""
    counts, columns, amounts, contenders = sample.counts, sample.columns, scratch.amounts, scratch.contenders
    sums, means = scratch.sums[0], scratch.sums[1]
    found, assured, highest, width = 0, 0.0, 0.0, len(sums)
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
            if most < assured * balance or values[row] == values[line[place + 1]]:
                continue
            if min(left, size - left) < sample.min_leaf:
                continue
            sums[0], least = first, 0.0
            for column in range(width):
                least += max(abs(sums[column] - left * means[column]) - error, 0.0) ** 2
            assured = max(assured, least / balance)
            if assured > highest:  # It beats every cut before it.
                found = 0
            cut = contenders[found]
            cut["feature"], cut["rows"] = feature, place + 1
            cut["balance"], cut["at_most"] = balance, most / balance
            found, highest = found + 1, max(highest, most / balance)
    kept = 0
    for place in range(found):
        if contenders[place]["at_most"] >= assured:
            contenders[kept] = contenders[place]
            kept += 1
    return kept, assured


def mark_left(line: Array, rows: int, goes_left: Array) -> None:
    for place in range(len(line)):
        goes_left[line[place]] = place < rows


def _part_alike(sample: Sample, scratch: Scratch, start: int, end: int, found: int) -> bool:
    """Whether all the contenders part the rows into the same two sets, and so gain the same."""
    first, goes_left = scratch.contenders[0], scratch.goes_left
    if found > 1:
        mark_left(sample.order[first["feature"], start:end], first["rows"], goes_left)
    for place in range(1, found):
        cut = scratch.contenders[place]
        lower = sample.order[cut["feature"], start : start + cut["rows"]]
        side = goes_left[lower[0]]
        if len(lower) != (first["rows"] if side else end - start - first["rows"]):
            return False
        for row in lower:
            if goes_left[row] != side:
                return False
    return True


def _unit(sample: Sample, rows: Array, low: float, high: float) -> float:
    """A number of which each target's excess over `low` is a whole multiple; 0 if none is plain to see."""
    is_whole = is_twofold = True
    for row in rows:
        target = sample.targets[row]
        is_whole &= target % 1 == 0
        is_twofold &= (target == low) | (target == high)
    return high - low if is_twofold else 1.0 if is_whole and high - low < 2.0**53 else 0.0


def _has_room(size: int, contenders: Array, greatest: float) -> bool:
    """Whether all that `settle` computes fits 63 bits, if the units run from 0 to `greatest`."""
    score = balance = 0.0
    for place in range(len(contenders)):
        score, balance = max(score, contenders[place]["at_most"]), max(balance, contenders[place]["balance"])
    return float(size) ** 2 * greatest < ROOM and (size * greatest * balance) ** 2 * score < ROOM


def settle(order: Array, counts: Array, units: Array, columns: Array, contenders: Array, space: Array) -> int:
    """The first contender of greatest gain, if that is positive. The arrays' integers may be Python's."""
    sums, totals, size = space[0], space[1], 0
    for column in range(len(totals)):
        totals[column] = 0
    for row in order[0]:
        size += counts[row]
        totals[columns[row]] += counts[row] * units[row]
    best, best_above, best_below = NONE, 0, 1
    feature, taken, left = NONE, 0, 0
    for place in range(len(contenders)):
        cut = contenders[place]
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
