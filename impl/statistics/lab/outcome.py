"""The stump experiment at one setting, summed up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.lab.stumps import NAMES, four_features, run_stumps, shares_of


class Setting(NamedTuple):
    samples: int
    effect: float
    cuts: int
    levels: int


@dataclass(frozen=True)
class Scores:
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
    scores: Scores


@dataclass(frozen=True)
class Outcome:
    repetitions: int
    wins: dict[str, Estimate]  # By the best gain. They sum to under 1 if in some samples no cut gains.
    fair_wins: dict[str, Estimate]  # By the conditional test.
    mean_scores: dict[str, Scores]  # Over the stumps that each feature won, if it won any.
    stump: Stump | None  # The first one fitted.


def outcome_at(
    setting: Setting, *, repetitions: int, seed: int, tell: Callable[[int, int], None] = lambda *_: None
) -> Outcome:
    sources = four_features(effect=setting.effect, levels=setting.levels, cuts=setting.cuts)
    stumps = run_stumps(sources, samples=setting.samples, repetitions=repetitions, seed=seed, tell=tell)
    winners, scores = stumps.winners, np.hstack([stumps.split_gains(), stumps.accuracies()])
    wins, fair = (
        dict(zip(NAMES, shares_of(each, 4), strict=True)) for each in (winners, stumps.fair_winners)
    )
    means = {
        name: Scores(*scores[winners == k].mean(axis=0).tolist())
        for k, name in enumerate(NAMES)
        if wins[name].value
    }
    stump = None
    for first in np.flatnonzero(winners >= 0)[:1]:
        gains = dict(zip(NAMES, stumps.gains[first].tolist(), strict=True))
        (training, holdout), scored = stumps.tables[first].tolist(), Scores(*scores[first].tolist())
        stump = Stump(NAMES[winners[first]], int(stumps.cuts[first]), gains, training, holdout, scored)
    return Outcome(repetitions, wins, fair, means, stump)
