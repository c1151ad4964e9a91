"""The stump experiment, and its relatives. Importing this loads Numba.

Each repetition draws a sample, lets the best Gini gain win, and scores the winner on a fresh holdout. In the
experiments on bias every feature is noise, so that any preference among them is a bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.compiling import jit
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics import intervals
from treelemma.impl.statistics.importance import squared_errors
from treelemma.impl.statistics.intervals import ERROR, Estimate
from treelemma.impl.statistics.permutations import stream, uniform
from treelemma.impl.statistics.subsets import best_subsets

DRAWS_AT_ONCE = 10**7
MOST_REPETITIONS = 10**6  # Each one's results are kept.
NAMES = ("signal", "binary_noise", "ordered_noise", "many_cut_noise")
MISSING_SHARES = (0.0, 0.25, 0.5, 0.75)
NOMINAL_LEVELS = (2, 4, 10, 20)
SUBSAMPLE = 0.632  # The share of the rows that a bootstrap sample holds, on average.
ROWS_AT_ONCE = 10**6


class SimulatedFeature(NamedTuple):
    """How a feature is drawn: uniformly on its levels. The label is a fair coin."""

    levels: int
    effect: float = 0.0  # For two levels: P(y = 1) is 1/2 ∓ effect/2 at the first and the second.
    missing: float = 0.0  # The chance of no value. A gain is taken over the rows that have one.


class StumpSetting(NamedTuple):
    samples: int
    effect: float
    cuts: int
    levels: int

    @property
    def features(self) -> list[SimulatedFeature]:
        """Those of `NAMES`. To evenly spaced cuts, a uniform number is one of cuts + 1 equally likely levels."""
        return [SimulatedFeature(2, self.effect), *map(SimulatedFeature, (2, self.levels, self.cuts + 1))]


@dataclass(frozen=True, eq=False)
class StumpRuns:
    """The first axis of each array is the repetition."""

    gains: Floats  # Each feature's best.
    statistics: Floats  # Each feature's quadratic statistic. With one degree of freedom each, they rank as p-values do.
    cuts: Integers  # The last level that the winner sends left.
    tables: Integers  # Rows by part (training, holdout), side and label. All 0 where no cut gains.

    def scores(self) -> Floats:
        """The winner's gain in each part, then its accuracy in each, when a side predicts its training majority."""
        sizes = self.tables.sum(axis=3)
        rows, rates = np.maximum(sizes.sum(axis=2), 1), self.tables[..., 1] / np.maximum(sizes, 1)
        gains = 2 * (sizes / rows[..., None]).prod(axis=2) * (rates[..., 0] - rates[..., 1]) ** 2
        right = np.take_along_axis(self.tables, self.tables[:, :1].argmax(axis=3, keepdims=True), axis=3)
        return np.hstack([gains, right.sum(axis=(2, 3)) / rows])


def first_best(scores: Floats) -> Integers:
    """In each line, the first feature of greatest score; NONE if no score is positive."""
    return np.where(scores.max(axis=1) > 0, scores.argmax(axis=1), NONE)


def win_shares(scores: Floats, *, error: float = ERROR) -> list[Estimate]:
    """How often each feature is the first best."""
    wins = (first_best(scores)[:, None] == np.arange(scores.shape[1])).sum(axis=0)
    return [intervals.share(count, len(scores), error=error) for count in wins.tolist()]


def run_stumps(
    features: Sequence[SimulatedFeature],
    *,
    samples: int,
    repetitions: int,
    seed: int,
    progress: Progress = silent,
) -> StumpRuns:
    levels = np.array([each.levels for each in features])
    _, effects, missing = np.array(features, float).T.copy()
    gains, statistics = np.zeros((2, repetitions, len(features)))
    cuts, tables = np.full(repetitions, NONE), np.zeros((repetitions, 2, 2, 2), dtype=np.int64)
    state, step = stream(seed), max(DRAWS_AT_ONCE // (samples * len(features) + int(levels.sum())), 1)
    for start in range(0, repetitions, step):
        progress("Fitting stumps", start, repetitions)
        part = slice(start, start + step)
        _fit_stumps(
            samples, levels, effects, missing, state, gains[part], statistics[part], cuts[part], tables[part]
        )
    return StumpRuns(gains, statistics, cuts, tables)


@jit(inline="always")
def _draw(levels: int, effect: float, label: int, state: NDArray[np.uint64]) -> int:
    """A uniform level. With an effect, a fair coin that equals the fair label with chance 1/2 + effect/2."""
    if effect:
        return label ^ int(uniform(state) >= (1 + effect) / 2)
    return int(uniform(state) * levels)


@jit(error_model="numpy")
def _scan(counts: Integers) -> tuple[float, int, float]:
    """From the rows by level and label: the best gain, the last level on its left, and the quadratic statistic."""
    rows = positives = 0
    first = second = cross = 0.0
    for level in range(len(counts)):
        size = counts[level, 0] + counts[level, 1]
        rows, positives = rows + size, positives + counts[level, 1]
        first, second = first + size * level, second + size * float(level) ** 2
        cross += counts[level, 1] * level
    best, cut, left, left_positives = 0.0, -1, 0, 0
    for level in range(len(counts) - 1):
        left, left_positives = left + counts[level, 0] + counts[level, 1], left_positives + counts[level, 1]
        # One rounding of a ratio of whole numbers, so that equal gains come out equal.
        score = float(rows * left_positives - left * positives) ** 2 / max(left * (rows - left), 1)
        if score > best:
            best, cut = score, level
    if cut < 0:
        return 0.0, cut, 0.0
    spread = (rows * second - first**2) * positives * (rows - positives)
    return 2 * best / rows**2, cut, (rows - 1) * (rows * cross - first * positives) ** 2 / spread


@jit()
def _fit_stumps(
    samples: int,
    levels: Integers,
    effects: Floats,
    missing: Floats,
    state: NDArray[np.uint64],
    gains: Floats,
    statistics: Floats,
    cuts: Integers,
    tables: Integers,
) -> None:
    """Fill in each repetition's gain and statistic by feature, and its winner's cut and counts.

    tables[repetition, part, side, label] counts the training rows (part 0) and a fresh holdout (part 1).
    """
    labels = np.zeros(samples, dtype=np.int64)
    counts = np.zeros((levels.max(), 2), dtype=np.int64)
    for repetition in range(len(gains)):
        for row in range(samples):
            labels[row] = int(uniform(state) * 2)
        winner, best, table = -1, 0.0, tables[repetition]
        for feature in range(len(levels)):
            count, effect, absent = levels[feature], effects[feature], missing[feature]
            counts[:count] = 0
            for row in range(samples):
                label = int(labels[row])
                if not absent or uniform(state) >= absent:
                    counts[_draw(count, effect, label, state), label] += 1
            gain, cut, statistic = _scan(counts[:count])
            gains[repetition, feature], statistics[repetition, feature] = gain, statistic
            if gain > best:
                winner, best, cuts[repetition] = feature, gain, cut
                table[0] = 0
                for level in range(count):
                    for label in range(2):
                        table[0, int(level > cut), label] += counts[level, label]
        for _ in range(samples if winner >= 0 else 0):
            label = int(uniform(state) * 2)
            table[1, int(_draw(levels[winner], effects[winner], label, state) > cuts[repetition]), label] += 1


@dataclass(frozen=True)
class StumpScores:
    training_gain: float
    holdout_gain: float
    training_accuracy: float
    holdout_accuracy: float


@dataclass(frozen=True)
class Stump:
    feature: str
    last_left_level: int  # Levels count from 0.
    gains: dict[str, float]  # Each feature's best, on the training rows.
    training: list[list[int]]  # Rows by side and label.
    holdout: list[list[int]]
    scores: StumpScores


@dataclass(frozen=True)
class StumpSummary:
    repetitions: int
    wins: dict[str, Estimate]  # By the best gain. They sum to under 1 if in some samples no cut gains.
    fair_wins: dict[str, Estimate]  # By the conditional test.
    mean_scores: dict[str, StumpScores]  # Over the stumps that each feature won, if it won any.
    stump: Stump | None  # The first one fitted.


def summarise_stumps(
    setting: StumpSetting, *, repetitions: int, seed: int, progress: Progress = silent
) -> StumpSummary:
    stumps = run_stumps(
        setting.features, samples=setting.samples, repetitions=repetitions, seed=seed, progress=progress
    )
    winners, scores = first_best(stumps.gains), stumps.scores()
    wins, fair = (dict(zip(NAMES, win_shares(by), strict=True)) for by in (stumps.gains, stumps.statistics))
    means = {
        name: StumpScores(*scores[winners == k].mean(axis=0).tolist())
        for k, name in enumerate(NAMES)
        if wins[name].value
    }
    stump = None
    if (winners >= 0).any():
        first = np.argmax(winners >= 0)
        gains = dict(zip(NAMES, stumps.gains[first].tolist(), strict=True))
        (training, holdout), scored = stumps.tables[first].tolist(), StumpScores(*scores[first].tolist())
        stump = Stump(NAMES[winners[first]], int(stumps.cuts[first]), gains, training, holdout, scored)
    return StumpSummary(repetitions, wins, fair, means, stump)


def null_gains(cuts: Sequence[int], *, samples: int, repetitions: int, seed: int) -> dict[int, Estimate]:
    """The mean best gain of uniform noise with each number of evenly spaced cuts."""
    features = [SimulatedFeature(count + 1) for count in cuts]
    stumps = run_stumps(features, samples=samples, repetitions=repetitions, seed=seed)
    return dict(zip(cuts, map(intervals.mean, stumps.gains.T), strict=True))


@dataclass(frozen=True)
class MissingBias:
    missing: float
    wins: Estimate  # By the best gain on the rows that are present.
    fair_wins: Estimate  # By the conditional test.


def missing_value_bias(*, samples: int, cuts: int, repetitions: int, seed: int) -> list[MissingBias]:
    """Features that differ only in how often they are missing, completely at random."""
    features = [SimulatedFeature(cuts + 1, missing=share) for share in MISSING_SHARES]
    stumps = run_stumps(features, samples=samples, repetitions=repetitions, seed=seed)
    return list(map(MissingBias, MISSING_SHARES, win_shares(stumps.gains), win_shares(stumps.statistics)))


@dataclass(frozen=True)
class StumpImportance:
    """A feature's importance in a forest of conditional-inference stumps, by two measures."""

    splits: Estimate  # The share of trees that split on it.
    impurity: Estimate  # Its mean gain per tree.


@dataclass(frozen=True)
class ResamplingBias:
    levels: int
    bootstrap: StumpImportance
    subsample: StumpImportance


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
        confidence, gains = (np.concatenate(each) for each in zip(*parts, strict=True))
        schemes.append(list(map(StumpImportance, win_shares(confidence), map(intervals.mean, gains.T))))
    return list(map(ResamplingBias, NOMINAL_LEVELS, *schemes))


def _conditional_stumps(
    random: np.random.Generator, trees: int, samples: int, bootstrap: bool
) -> tuple[Floats, Floats]:
    """By tree and feature: 1 minus the p-value, and the gain if the tree splits on that feature."""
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
    winners, gains = first_best(confidence), np.zeros_like(confidence)
    for k in np.flatnonzero(winners >= 0):
        sizes, sums = (each[k] for each in tables[winners[k]])
        gains[k, winners[k]] = 2 * best_subsets(sums[None, sizes > 0, None], sizes[sizes > 0], 1)[0][0]
    return confidence, gains


def run_forests(
    setting: StumpSetting,
    columns: Sequence[int],
    *,
    holdout: int,
    trees: int,
    drawn_features: int,
    repetitions: int,
    seed: int,
) -> tuple[Floats, Floats]:
    """Impurity and holdout permutation importance, by repetition and column. A column names its feature."""
    from sklearn import config_context
    from sklearn.ensemble import RandomForestClassifier

    random, samples, rows = np.random.default_rng(seed), setting.samples, setting.samples + holdout
    impurity, permutation = np.zeros((2, repetitions, len(columns)))
    for repetition in range(repetitions):
        y = random.integers(2, size=rows)
        drawn = [
            y ^ (random.random(rows) >= (1 + each.effect) / 2)
            if each.effect
            else random.integers(each.levels, size=rows)
            for each in setting.features
        ]
        X = np.array(drawn, dtype=np.float32)[list(columns)].T
        # The holdout, then a copy of it for each column with that column shuffled: one call predicts them all.
        copies = np.tile(X[samples:], (len(columns) + 1, 1, 1))
        for column in range(len(columns)):
            random.shuffle(copies[column + 1, :, column])
        with config_context(assume_finite=True, skip_parameter_validation=True):
            forest = RandomForestClassifier(
                trees, max_features=drawn_features, random_state=random.integers(2**32)
            )
            losses = squared_errors(forest.fit(X[:samples], y[:samples]), np.tile(y[samples:], len(copies)))
            plain, *shuffled = losses(np.concatenate(copies)).reshape(len(copies), -1).mean(axis=1)
        impurity[repetition], permutation[repetition] = forest.feature_importances_, shuffled - plain
    return impurity, permutation
