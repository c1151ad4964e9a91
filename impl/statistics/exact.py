"""The exact p-value of an ordered feature's best Gini gain, for two classes.

Read the n labels in the feature's order, and let s of the first m be positive, out of K in all. The cut there has

    gain = 2·(n·s − m·K)² / (n²·m·(n − m)).

A permutation of the labels is a lattice path from (0, 0) to (n, K). It does at least as well as the observed one
just when, at some allowed cut, it leaves the band of smaller gains. We add up the chance that leaves, and never
subtract from 1, so a tiny p-value keeps its digits. Which points are in the band is decided in integers.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.compiling import jit
from treelemma.impl.errors import InputError

MOST_ROWS = 10_000_000
LEAST_P_VALUE = math.ulp(0.0)  # Stands for any that is smaller still.
WHOLE_MASS = 2.0**200  # Keeps every mass that matters clear of the subnormal floats.
STEPS_AT_ONCE = 20_000  # Ctrl-C is noticed between calls of the kernel.
LEAST_LOG = math.log(LEAST_P_VALUE)


class ExactTest(NamedTuple):
    gain: Fraction
    left_rows: int  # Of the first cut with that gain.
    p_value: float


def check_rows(rows: int) -> int:
    if rows > MOST_ROWS:
        raise InputError(f"There are {rows:,} rows; the limit is {MOST_ROWS:,}. Use a random sample of them.")
    return rows


def exact_test(labels: Integers, cuts: Integers) -> ExactTest:
    """`labels` are 0 or 1, in the feature's order. `cuts` holds the increasing left sizes of one or more cuts."""
    rows = check_rows(len(labels))
    running = labels.cumsum()
    positives, on_left = int(running[-1]), running[cuts - 1]
    deviations, balances = rows * on_left - cuts * positives, cuts * (rows - cuts)
    scores = deviations.astype(np.float64) ** 2 / balances
    if not (highest := scores.max()):
        return ExactTest(Fraction(0), int(cuts[0]), 1.0)
    contenders = np.flatnonzero(scores >= highest * (1 - 1e-12)).tolist()
    exact_scores = [Fraction(int(deviations[k]) ** 2, int(balances[k])) for k in contenders]
    score = max(exact_scores)
    best = contenders[exact_scores.index(score)]
    least, most = _band(rows, positives, cuts, score)
    log_observed = float(_log_chance(rows, positives, cuts[best], on_left[best]))
    if log_observed < LEAST_LOG and _is_below_floats(rows, positives, cuts, least, most):
        chance = 0.0
    else:
        chance = _escape_chance(rows, positives, cuts, least, most, max(log_observed, LEAST_LOG))
    return ExactTest(2 * score / rows**2, int(cuts[best]), min(max(chance, LEAST_P_VALUE), 1.0))


def _band(rows: int, positives: int, cuts: Integers, score: Fraction) -> tuple[Integers, Integers]:
    """At each cut, the least and the most positives on the left that score less than this."""
    centres, radii = cuts * (positives / rows), np.sqrt(cuts * (rows - cuts) * float(score / rows**2))
    lower, upper = centres - radii, centres + radii
    least, most = np.floor(lower).astype(np.int64) + 1, np.ceil(upper).astype(np.int64) - 1
    # Rounding moves an edge by a few times rows·2⁻⁵³, which matters only beside a whole number.
    in_doubt = np.minimum(np.abs(lower - np.rint(lower)), np.abs(upper - np.rint(upper))) < rows * 1e-13
    for k in np.flatnonzero(in_doubt).tolist():
        left = int(cuts[k])
        widest = math.isqrt((score.numerator * left * (rows - left) - 1) // score.denominator)
        least[k], most[k] = -((widest - left * positives) // rows), (left * positives + widest) // rows
    return least, most


def _log_chance(rows: int, positives: int, left: Integers, held: Integers) -> Floats:
    """The log of the chance that `left` rows hold just `held` positives; minus infinity if they cannot."""
    margins = (
        gammaln(positives + 1) + gammaln(rows - positives + 1) + gammaln(left + 1) + gammaln(rows - left + 1)
    )
    cells = held, left - held, positives - held, rows - left - positives + held
    chance: Floats = margins - gammaln(rows + 1) - sum(gammaln(cell + 1) for cell in cells)
    return chance


def _is_below_floats(rows: int, positives: int, cuts: Integers, least: Integers, most: Integers) -> bool:
    """By the union bound: at most rows² points lie outside the band, and the likeliest ones touch it."""
    likeliest = max(_log_chance(rows, positives, cuts, edge).max() for edge in (least - 1, most + 1))
    return bool(likeliest + 2 * math.log(rows) < LEAST_LOG)


def _escape_chance(
    rows: int, positives: int, cuts: Integers, least: Integers, most: Integers, log_lower_bound: float
) -> float:
    floor, ceiling = np.zeros(rows + 1, dtype=np.int64), np.full(rows + 1, positives)
    floor[cuts], ceiling[cuts] = least, most
    # Each step adds one point to the band, so at most `rows` are ever dropped: under 10⁻¹⁷ of the answer in all.
    negligible = math.exp(log_lower_bound + math.log(WHOLE_MASS * 1e-17 / rows))
    mass, ramp = np.zeros((2, positives + 3)), np.arange(positives + 2.0)
    mass[0, 1], band, total, last = WHOLE_MASS, (0, 0), 0.0, int(cuts[-1])
    for start in range(0, last, STEPS_AT_ONCE):
        steps = start, min(start + STEPS_AT_ONCE, last)
        escaped, band = _advance(mass, ramp, band, steps, positives, floor, ceiling, negligible)
        total += escaped
    return total / WHOLE_MASS


@jit(error_model="numpy", fastmath={"contract"})
def _advance(
    mass: Floats,
    ramp: Floats,
    band: tuple[int, int],
    steps: tuple[int, int],
    positives: int,
    least: Integers,
    most: Integers,
    negligible: float,
) -> tuple[float, tuple[int, int]]:
    """Reveal the labels of rows steps[0] up to steps[1]. Returns the mass that escaped, and the new band.

    After m rows, mass[m % 2, s + 1] is the chance of s positives so far with no escape, for s in the band. A
    path escapes unless least[m] <= s <= most[m]. ramp[k] is k.
    """
    rows = len(least) - 1
    low, high = band
    escaped = 0.0
    for seen in range(steps[0], steps[1]):
        if low > high:
            break
        old, new = mass[seen % 2], mass[(seen + 1) % 2]
        old[low] = old[high + 2] = 0.0
        # Slices that start at 0 let the compiler use vector instructions.
        below, same, counts, out = old[low:], old[low + 1 :], ramp[low:], new[low + 1 :]
        share, negatives_left, positives_left = 1.0 / (rows - seen), rows - seen - positives, positives + 1.0
        for k in range(high + 2 - low):
            out[k] = (
                same[k] * (negatives_left + counts[k]) + below[k] * (positives_left - counts[k])
            ) * share
        high += 1
        while low <= high and (low < least[seen + 1] or new[low + 1] <= negligible):
            if low < least[seen + 1] or low > most[seen + 1]:
                escaped += new[low + 1]
            low += 1
        while low <= high and (high > most[seen + 1] or new[high + 1] <= negligible):
            if high > most[seen + 1]:
                escaped += new[high + 1]
            high -= 1
    return escaped, (low, high)
