"""The stump experiment: draw a sample, let the best Gini gain win, and score the winner on a fresh holdout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.statistics import intervals
from treelemma.impl.statistics.intervals import ERROR, Estimate
from treelemma.impl.statistics.kernels import stream
from treelemma.impl.statistics.lab.kernel import fit_stumps

DRAWS_AT_ONCE = 10**7
MOST_REPETITIONS = 10**6  # Each one's results are kept.
NAMES = ("signal", "binary_noise", "ordered_noise", "many_cut_noise")


class Source(NamedTuple):
    """How a feature is drawn: uniformly on its levels. The label is a fair coin."""

    levels: int
    effect: float = 0.0  # For two levels: P(y = 1) is 1/2 ∓ effect/2 at the first and the second.
    missing: float = 0.0  # The chance of no value. A gain is taken over the rows that have one.


def four_features(*, effect: float, levels: int, cuts: int) -> list[Source]:
    """Those of `NAMES`. To evenly spaced cuts, a uniform number is just one of cuts + 1 equally likely levels."""
    return [Source(2, effect), Source(2), Source(levels), Source(cuts + 1)]


@dataclass(frozen=True, eq=False)
class Stumps:
    """The first axis of each array is the repetition."""

    gains: Floats  # Each feature's best.
    statistics: Floats  # Each feature's quadratic statistic. All have one degree of freedom.
    cuts: Integers  # The last level that the winner sends left.
    tables: Integers  # Rows by part (training, holdout), side and label. All 0 where no cut gains.

    @property
    def winners(self) -> Integers:
        return first_best(self.gains)

    @property
    def fair_winners(self) -> Integers:
        """The features of least χ² p-value."""
        return first_best(self.statistics)

    def split_gains(self) -> Floats:
        """The winner's gain in each part."""
        sizes = self.tables.sum(axis=3)
        rates, shares = (
            self.tables[..., 1] / np.maximum(sizes, 1),
            sizes / np.maximum(sizes.sum(2, keepdims=True), 1),
        )
        gains: Floats = 2 * shares.prod(axis=2) * (rates[..., 0] - rates[..., 1]) ** 2
        return gains

    def accuracies(self) -> Floats:
        """In each part, when each side predicts its training majority."""
        right = np.take_along_axis(self.tables, self.tables[:, :1].argmax(axis=3, keepdims=True), axis=3)
        accuracies: Floats = right.sum(axis=(2, 3)) / np.maximum(self.tables.sum(axis=(2, 3)), 1)
        return accuracies


def first_best(scores: Floats) -> Integers:
    """In each line, the first feature of greatest score; NONE if no score is positive."""
    return np.where(scores.max(axis=1) > 0, scores.argmax(axis=1), NONE)


def shares_of(winners: Integers, features: int, *, error: float = ERROR) -> list[Estimate]:
    return [intervals.share(int((winners == k).sum()), len(winners), error=error) for k in range(features)]


def run_stumps(
    sources: Sequence[Source],
    *,
    samples: int,
    repetitions: int,
    seed: int,
    tell: Callable[[int, int], None] = lambda *_: None,
) -> Stumps:
    levels = np.array([each.levels for each in sources])
    _, effects, missing = np.array(sources, float).T.copy()
    gains, statistics = np.zeros((2, repetitions, len(sources)))
    cuts, tables = np.full(repetitions, NONE), np.zeros((repetitions, 2, 2, 2), dtype=np.int64)
    state, step = stream(seed), max(DRAWS_AT_ONCE // (samples * len(sources) + int(levels.sum())), 1)
    for start in range(0, repetitions, step):
        tell(start, repetitions)
        part = slice(start, start + step)
        fit_stumps(
            samples, levels, effects, missing, state, gains[part], statistics[part], cuts[part], tables[part]
        )
    return Stumps(gains, statistics, cuts, tables)
