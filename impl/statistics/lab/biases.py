"""Three experiments in which every feature is noise, so that any preference among them is a bias."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.statistics import intervals
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.lab.stumps import Source, first_best, run_stumps, shares_of
from treelemma.impl.statistics.subsets import best_subsets

MISSING_SHARES = (0.0, 0.25, 0.5, 0.75)
NOMINAL_LEVELS = (2, 4, 10, 20)
SUBSAMPLE = 0.632  # The share of the rows that a bootstrap sample holds, on average.
ROWS_AT_ONCE = 10**6


def null_gains(cuts: list[int], *, samples: int, repetitions: int, seed: int) -> list[Estimate]:
    """The mean best gain of uniform noise with each number of evenly spaced cuts."""
    stumps = run_stumps(
        [Source(count + 1) for count in cuts], samples=samples, repetitions=repetitions, seed=seed
    )
    return list(map(intervals.mean, stumps.gains.T))


@dataclass(frozen=True)
class MissingBias:
    missing: float
    wins: Estimate  # By the best gain on the rows that are present.
    fair_wins: Estimate  # By the conditional test.


def missing_value_bias(*, samples: int, cuts: int, repetitions: int, seed: int) -> list[MissingBias]:
    """Features that differ only in how often they are missing, completely at random."""
    sources = [Source(cuts + 1, missing=share) for share in MISSING_SHARES]
    stumps = run_stumps(sources, samples=samples, repetitions=repetitions, seed=seed)
    wins, fair = (shares_of(each, len(sources)) for each in (stumps.winners, stumps.fair_winners))
    return list(map(MissingBias, MISSING_SHARES, wins, fair))


@dataclass(frozen=True)
class Credit:
    """A feature's importance in a forest of conditional-inference stumps, by two measures."""

    splits: Estimate  # The share of trees that split on it.
    impurity: Estimate  # Its mean gain per tree.


@dataclass(frozen=True)
class ResamplingBias:
    levels: int
    bootstrap: Credit
    subsample: Credit


def resampling_bias(*, samples: int, repetitions: int, seed: int) -> list[ResamplingBias]:
    """Nominal features with more and more levels. A repetition is one tree on a resample of fresh data.

    The test takes repeated rows for independent ones, which inflates its statistic by more the more levels it has.
    """
    random, step = np.random.default_rng(seed), max(ROWS_AT_ONCE // samples, 1)
    schemes = []
    for bootstrap in (True, False):
        parts = [
            _conditional_stumps(random, min(step, repetitions - start), samples, bootstrap)
            for start in range(0, repetitions, step)
        ]
        winners, gains = (np.concatenate(each) for each in zip(*parts, strict=True))
        splits = shares_of(winners, len(NOMINAL_LEVELS))
        schemes.append(
            [Credit(each, intervals.mean(gains * (winners == k))) for k, each in enumerate(splits)]
        )
    return list(map(ResamplingBias, NOMINAL_LEVELS, *schemes))


def _conditional_stumps(
    random: np.random.Generator, trees: int, samples: int, bootstrap: bool
) -> tuple[Integers, Floats]:
    """Each tree's feature and gain."""
    tree, size = np.arange(trees)[:, None], samples if bootstrap else round(SUBSAMPLE * samples)
    # The rows are exchangeable, so the first ones are as good as any subsample.
    rows = random.integers(samples, size=(trees, size)) if bootstrap else np.arange(size)
    labels = random.integers(2, size=(trees, samples))[tree, rows]
    centred = labels - labels.mean(axis=1, keepdims=True)
    tables, confidence = [], np.zeros((trees, len(NOMINAL_LEVELS)))
    for feature, levels in enumerate(NOMINAL_LEVELS):
        cells = (tree * levels + random.integers(levels, size=(trees, samples))[tree, rows]).ravel()
        sizes, sums = (
            np.bincount(cells, each, trees * levels).reshape(trees, -1) for each in (None, centred.ravel())
        )
        explained = (sums**2 / np.maximum(sizes, 1)).sum(axis=1) / np.maximum((centred**2).sum(axis=1), 0.5)
        freedom = (sizes > 0).sum(axis=1) - 1
        confidence[:, feature] = (1 - chdtrc(np.maximum(freedom, 1), (size - 1) * explained)) * (freedom > 0)
        tables.append((sizes.astype(np.int64), sums))
    winners, gains = first_best(confidence), np.zeros(trees)
    for k in np.flatnonzero(winners >= 0):
        sizes, sums = (each[k] for each in tables[winners[k]])
        gains[k] = 2 * best_subsets(sums[None, sizes > 0, None], sizes[sizes > 0], 1)[0][0]
    return winners, gains
