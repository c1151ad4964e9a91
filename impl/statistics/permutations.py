"""Best gains under seeded permutations of the target. Importing this loads Numba.

A permuted target is a uniform permutation in whatever order it is read. So features that are present on the same
rows share each permutation and the gains of its cuts, and differ only in which cuts they may use.

A row that holds much of the target's variance gives a great gain in the rare permutations that put it near an end.
A sample of permutations has too few or too many of those. So each gain is corrected by what such rows would gain
alone, whose mean over all permutations is known: a control variate, which leaves the estimate of luck unbiased.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.compiling import jit
from treelemma.impl.statistics import intervals
from treelemma.impl.statistics.candidates import Candidates
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.sample import TargetValues, standardised
from treelemma.impl.statistics.subsets import best_subsets

CELLS_AT_ONCE = 2**18
# Gains this close count as equal, which can only raise a p-value. Gains here are on a scale of 0 to 1.
RELATIVE_TIE, ABSOLUTE_TIE = 1e-9, 1e-14
HEAVY = 10  # A row is heavy if it holds this many times its share of the variance.


class PermutationBudget(NamedTuple):
    for_luck: int  # Permutations that the mean best gain is taken over.
    most: int  # Permutations for a p-value,
    enough: int  # unless this many reach the observed gain sooner: Besag and Clifford's sequential test.

    @classmethod
    def of(cls, rows: int, features: int, permutations: int | None) -> "PermutationBudget":
        for_luck = min(max(10**7 // rows, 100), 2_000)
        if permutations is not None:
            return cls(min(for_luck, permutations), permutations, permutations + 1)
        # The least p-value is 1/(most + 1), and must still be small when multiplied by the number of features.
        most = max(min(2 * 10**8 // rows, 10_000), 1_000, 40 * features) - 1
        return cls(min(for_luck, most), most, max(5 * 10**6 // max(rows, 10 * features), 20))


@dataclass(frozen=True)
class GainScorer:
    """A target that varies, as one column with mean 0 (`width` 1), or as the codes of `width` classes.

    If a split leaves m of n rows on the left, and the centred columns sum to s there, it gains Σ s² / (m·(n − m)).
    A block holds one permutation of the values on each line.
    """

    values: Floats
    width: int
    unit: float  # What a gain of 1 on these values is on the target's own scale.

    @classmethod
    def of(cls, target: TargetValues) -> "GainScorer":
        if target.classes > 2:
            return cls(target.values.astype(np.float64), target.classes, 1.0)
        values, deviation = standardised(target.values)
        # The Gini impurity of two classes is twice the variance of either one's indicator.
        return cls(values, 1, deviation**2 * (2 if target.classes else 1))

    def heavy_rows(self, block: Floats) -> tuple[Integers, Integers, Floats]:
        """The line and the place of each heavy row, and its squared distance from the mean."""
        squares = self._squares(block).ravel()
        found = np.flatnonzero(squares > self._least_heavy)
        return found // block.shape[1], found % block.shape[1], squares[found]

    @cached_property
    def _least_heavy(self) -> float:
        return HEAVY * float(self._squares(self.values).mean())

    @cached_property
    def _class_squares(self) -> Floats:
        shares = np.bincount(self.values.astype(np.int64)) / len(self.values)
        return np.asarray(1 - 2 * shares + shares @ shares)

    def _squares(self, values: Floats) -> Floats:
        return values**2 if self.width == 1 else self._class_squares[values.astype(np.int64)]

    def cut_gains(self, block: Floats) -> Floats:
        gains = np.empty((len(block), block.shape[1] - 1))
        _cut_gains(block, self.width, gains)
        return gains

    def subset_gains(self, block: Floats, candidates: Candidates) -> tuple[Floats, Flags]:
        sizes = candidates.sizes
        if self.width == 1:
            sums = np.add.reduceat(block, candidates.ends - sizes, axis=1)[:, :, None]
        else:
            cells = np.repeat(np.arange(len(sizes)) * self.width, sizes)
            counts = [
                np.bincount(cells + line, minlength=len(sizes) * self.width) for line in block.astype(int)
            ]
            held = np.reshape(counts, (len(block), len(sizes), self.width))
            sums = held - sizes[:, None] * (held[0].sum(axis=0) / block.shape[1])
        return best_subsets(sums, sizes, candidates.min_leaf)


@dataclass
class PermutationTest:
    """What one feature's permutations have shown so far."""

    candidates: Candidates
    observed: float | None  # The best gain, on the scorer's scale. None if no p-value is wanted.
    budget: PermutationBudget
    drawn: int = 0
    hits: int = 0  # Those that reached the observed gain,
    used: int = 0  # out of this many.
    first_gains: list[Floats] = field(default_factory=list)

    @property
    def _is_counting(self) -> bool:
        return self.observed is not None and self.hits < self.budget.enough

    @property
    def wants_more(self) -> bool:
        return self.drawn < (self.budget.most if self._is_counting else self.budget.for_luck)

    def add(self, gains: Floats, control: Floats | float = 0.0) -> None:
        """`control` has mean 0, and is taken off the gains for luck but not for the p-value."""
        if self.drawn < self.budget.for_luck:
            self.first_gains.append((gains - control)[: self.budget.for_luck - self.drawn])
        if self.observed is not None and self._is_counting:
            reached = np.flatnonzero(gains >= self.observed * (1 - RELATIVE_TIE) - ABSOLUTE_TIE)
            reached = reached[: self.budget.enough - self.hits]
            self.hits += len(reached)
            self.used += len(gains) if self._is_counting else int(reached[-1]) + 1
        self.drawn += len(gains)

    def luck(self) -> Estimate:
        return intervals.skewed_mean(np.concatenate(self.first_gains))

    def p_value(self) -> Estimate:
        """A valid p-value, with an interval for the one over all permutations. Stopping early only widens it."""
        chance = intervals.share(self.hits, self.used)
        return replace(chance, value=(self.hits + 1) / (self.used + 1)) if self._is_counting else chance


def permute(
    scorer: GainScorer, tests: Sequence[PermutationTest], seed: int, progress: Callable[[float], None]
) -> None:
    """Give each feature the best gains under as many permutations as it wants. They share one budget."""
    rows, most, state = len(scorer.values), tests[0].budget.most, stream(seed)
    nominal = [test.candidates for test in tests if test.candidates.by_subsets]
    widest = max([rows, *(len(each.levels) * scorer.width for each in nominal)])
    block = np.zeros((min(max(CELLS_AT_ONCE // widest, 1), most), rows))
    values = np.sort(scorer.values)  # So that the order of a table's rows does not change its p-values.
    by_level_sizes = defaultdict(list)
    for test in tests:
        by_level_sizes[test.candidates.by_subsets, test.candidates.ends.tobytes()].append(test)
    waiting = list(by_level_sizes.values())
    while waiting:
        drawn = waiting[0][0].drawn
        progress(drawn / most)
        lines = block[: most - drawn]
        shuffle_into(lines, values, state)
        at_cuts = None  # Computed once, for all the ordered features.
        heavy = scorer.heavy_rows(lines) if drawn < tests[0].budget.for_luck else None
        for group in waiting:
            candidates = group[0].candidates
            if candidates.by_subsets:
                gains, _ = scorer.subset_gains(lines, candidates)
            else:
                at_cuts = scorer.cut_gains(lines) if at_cuts is None else at_cuts
                gains = _greatest_at(at_cuts, candidates.cuts)
            control = _control_variate(candidates, *heavy) if heavy and len(heavy[0]) else 0.0
            for test in group:
                test.add(gains, control)
        waiting = [rest for group in waiting if (rest := [test for test in group if test.wants_more])]


def _control_variate(candidates: Candidates, lines: Integers, places: Integers, squares: Floats) -> Floats:
    """How much more than on average each line's heavy rows would gain, each taken alone."""
    gains = candidates.single_row_gains
    return np.asarray(np.bincount(lines, squares * (gains[places] - gains.mean())))


def stream(seed: int) -> NDArray[np.uint64]:
    """The state of a generator for `uniform`."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@jit(inline="always")
def uniform(state: NDArray[np.uint64]) -> float:
    """A draw from [0, 1) by SplitMix64. It inlines, which makes a shuffle several times faster than NumPy's."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@jit()
def shuffle_into(block: Floats, values: Floats, state: NDArray[np.uint64]) -> None:
    """Fill each line of the block with an independent, uniform permutation of the values."""
    for k in range(len(block)):
        line = block[k]
        for row in range(len(values)):
            other = np.uint64(np.int64(uniform(state) * (row + 1)))
            line[row] = line[other]
            line[other] = values[row]


@jit(error_model="numpy")
def _cut_gains(block: Floats, width: int, gains: Floats) -> None:
    """Set gains[k, m − 1] to the gain of cutting line k after m rows."""
    rows = block.shape[1]
    totals, inverse = np.zeros(width), 1.0 / np.arange(1.0, rows + 1)
    share = 1.0 / rows
    if width > 1:
        for code in block[0]:
            totals[int(code)] += 1
    for k in range(len(block)):
        line, out = block[k], gains[k]
        if width == 1:
            running = 0.0
            for row in range(rows - 1):
                running += line[row]
                out[row] = running * running * inverse[row] * inverse[np.uint64(rows - row - 2)]
            continue
        # The sums of the squared class counts on each side change in one term for each row that moves.
        on_left, whole = np.zeros(width), 0.0
        for total in totals:
            whole += total * total
        left, right = 0.0, whole
        for row in range(rows - 1):
            place = np.uint64(np.int64(line[row]))
            left += 2 * on_left[place] + 1
            right -= 2 * (totals[place] - on_left[place]) - 1
            on_left[place] += 1
            sides = left * inverse[row] + right * inverse[np.uint64(rows - row - 2)]
            out[row] = (sides - whole * share) * share


@jit()
def _greatest_at(gains: Floats, cuts: Integers) -> Floats:
    """Each line's greatest gain among these cuts."""
    best = np.zeros(len(gains))
    for k in range(len(gains)):
        line, highest = gains[k], 0.0
        for cut in cuts:
            if line[np.uint64(cut - 1)] > highest:
                highest = line[np.uint64(cut - 1)]
        best[k] = highest
    return best
