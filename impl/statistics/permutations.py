"""Best gains under seeded permutations of the target.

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

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.statistics import intervals, kernels
from treelemma.impl.statistics.candidates import Candidates
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.sample import Mask, Target, standardised
from treelemma.impl.statistics.subsets import best_subsets

CELLS_AT_ONCE = 2**18
# Gains this close count as equal, which can only raise a p-value. Gains here are on a scale of 0 to 1.
RELATIVE_TIE, ABSOLUTE_TIE = 1e-9, 1e-14
HEAVY = 10  # A row is heavy if it holds this many times its share of the variance.


class Budget(NamedTuple):
    for_luck: int  # Permutations that the mean best gain is taken over.
    most: int  # Permutations for a p-value,
    enough: int  # unless this many reach the observed gain sooner: Besag and Clifford's sequential test.

    @classmethod
    def of(cls, rows: int, features: int, permutations: int | None) -> "Budget":
        for_luck = min(max(10**7 // rows, 100), 2_000)
        if permutations is not None:
            return cls(min(for_luck, permutations), permutations, permutations + 1)
        # The least p-value is 1/(most + 1), and must still be small when multiplied by the number of features.
        most = max(min(2 * 10**8 // rows, 10_000), 1_000, 40 * features) - 1
        return cls(min(for_luck, most), most, max(5 * 10**6 // max(rows, 10 * features), 20))


@dataclass(frozen=True)
class Scorer:
    """A target that varies, in the form that the kernels take."""

    values: Floats
    width: int
    unit: float  # What a gain of 1 on these values is on the target's own scale.

    @classmethod
    def of(cls, target: Target) -> "Scorer":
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
        kernels.cut_gains(block, self.width, gains)
        return gains

    def subset_gains(self, block: Floats, candidates: Candidates) -> tuple[Floats, Mask]:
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
class Tally:
    """What one feature's permutations have shown so far."""

    candidates: Candidates
    observed: float | None  # The best gain, on the scorer's scale. None if no p-value is wanted.
    budget: Budget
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

    def add(self, gains: Floats, windfalls: Floats | float = 0.0) -> None:
        """`windfalls` have mean 0, and are taken off the gains for luck but not for the p-value."""
        if self.drawn < self.budget.for_luck:
            self.first_gains.append((gains - windfalls)[: self.budget.for_luck - self.drawn])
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


def permute(scorer: Scorer, tallies: Sequence[Tally], seed: int, tell: Callable[[float], None]) -> None:
    """Give each tally the best gains under as many permutations as it wants. They share one budget."""
    rows, most, state = len(scorer.values), tallies[0].budget.most, kernels.stream(seed)
    offers = [tally.candidates for tally in tallies]
    widest = max(rows, *(len(each.levels) * scorer.width * each.by_subsets for each in offers))
    block = np.zeros((min(max(CELLS_AT_ONCE // widest, 1), most), rows))
    values = np.sort(scorer.values)  # So that the order of a table's rows does not change its p-values.
    alike = defaultdict(list)
    for tally in tallies:
        alike[tally.candidates.by_subsets, tally.candidates.ends.tobytes()].append(tally)
    waiting = list(alike.values())
    while waiting:
        drawn = waiting[0][0].drawn
        tell(drawn / most)
        lines = block[: most - drawn]
        kernels.shuffle_into(lines, values, state)
        at_cuts = None if all(kind[0].candidates.by_subsets for kind in waiting) else scorer.cut_gains(lines)
        heavy = scorer.heavy_rows(lines) if drawn < tallies[0].budget.for_luck else None
        for kind in waiting:
            offered = kind[0].candidates
            if at_cuts is None or offered.by_subsets:
                gains, _ = scorer.subset_gains(lines, offered)
            else:
                gains = kernels.greatest_at(at_cuts, offered.cuts)
            windfalls = _windfalls(offered, *heavy) if heavy and len(heavy[0]) else 0.0
            for tally in kind:
                tally.add(gains, windfalls)
        waiting = [rest for kind in waiting if (rest := [tally for tally in kind if tally.wants_more])]


def _windfalls(offered: Candidates, lines: Integers, places: Integers, squares: Floats) -> Floats:
    """How much more than on average each line's heavy rows would gain, each taken alone."""
    gains = offered.lone_gains
    return np.asarray(np.bincount(lines, squares * (gains[places] - gains.mean())))
