"""Boosting, with and without bins, and the remedies for flat tails that are built on it."""

import math
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies

from treelemma.impl.reference.boosting import BoostingRegressor
from treelemma.impl.reference.remedies import DifferencedForecaster, LogTargetRegressor, TrendRegressor
from treelemma.proofs_check.agreements.agreement import agreement
from treelemma.proofs_check.agreements.comparison import close, probes, same, same_predictions, same_tree
from treelemma.proofs_check.agreements.samples import PLAIN, TENTHS, Sample, exactly, samples
from treelemma.spec.definitions import remedies
from treelemma.spec.definitions.boosting import boost, output_at
from treelemma.spec.definitions.cart import Rows
from treelemma.spec.definitions.trees import NoTrees
from treelemma.spec.language.values import Built


class Schedule(NamedTuple):
    rounds: int
    rate: str
    depth: int
    min_leaf: int
    bins: int | None

    def learn(self, rows: Rows) -> Built:
        rounds, rate, depth, min_leaf, bins = self
        return boost(rows, rounds=rounds, rate=Fraction(rate), depth=depth, min_leaf=min_leaf, bins=bins)

    def fit(self, model: Any, sample: Sample) -> Any:
        model.set_params(n_estimators=self.rounds, learning_rate=float(self.rate), max_depth=self.depth)
        return model.set_params(min_samples_leaf=self.min_leaf, max_bins=self.bins).fit(*sample)


def schedules(*bins: int | None) -> strategies.SearchStrategy[Schedule]:
    options = (2, 1, 3), ("0.5", "1", "0.1"), (1, 2), (1, 1, 2), bins
    return strategies.builds(Schedule, *map(strategies.sampled_from, options))


def same_boosting(sample: Sample, schedule: Schedule) -> None:
    model, ensemble = schedule.fit(BoostingRegressor(), sample), schedule.learn(sample.rows)
    same_predictions(partial(output_at, ensemble), model, probes(sample, model.trees_), sample.scale)
    for tree in reversed(model.trees_):
        rate, grown, ensemble = ensemble.fields
        same_tree(grown, tree, values=tree.value / float(rate), scale=sample.scale)
    same("whether the base score alone is left", True, ensemble.fields[2].constructor == NoTrees)


unbinned = agreement(
    "boosting",
    "BoostingRegressor grows the spec's tree in every round, and predicts their sum.",
    sample=samples(least=2, most=6),
    schedule=schedules(None),
)(same_boosting)

binned = agreement(
    "binned-boosting",
    "With max_bins, BoostingRegressor cuts where the spec does among the quantile bin edges.",
    sample=samples(least=3, most=7),
    schedule=schedules(2, 3, 4, 9),
)(same_boosting)


@agreement(
    "trend-plus-residual",
    "TrendRegressor is the spec's least-squares line plus boosted trees on its residuals.",
    sample=samples(features=PLAIN, least=2, most=6),
    schedule=schedules(None, 3),
    examples=40,
)
def trend(sample: Sample, schedule: Schedule) -> None:
    feature = len(sample.X[0]) - 1
    model = schedule.fit(TrendRegressor(feature=feature), sample)
    spec = remedies.trend_plus_residual(sample.rows, feature, schedule.learn)
    # The line's terms reach some hundred times the targets at the outer probes.
    same_predictions(spec, model, probes(sample, model.trees_), 200 * sample.scale)


@agreement(
    "log-target",
    "LogTargetRegressor is exp of the spec's boosted trees on the rounded logarithms.",
    sample=samples([(1.0, 2.0, 4.0, 8.0), TENTHS], least=2, most=6),
    schedule=schedules(None, 3),
    examples=40,
)
def log_target(sample: Sample, schedule: Schedule) -> None:
    model = schedule.fit(LogTargetRegressor(), sample)
    spec = remedies.transformed_target(
        sample.rows, lambda y: Fraction(np.log(float(y))), lambda z: Fraction(math.exp(z)), schedule.learn
    )
    same_predictions(spec, model, probes(sample, model.trees_), 10 * sample.scale)


@agreement(
    "differenced-target",
    "DifferencedForecaster adds up the spec's predicted steps from the last target.",
    sample=samples(least=2, most=6),
    schedule=schedules(None, 3),
    examples=40,
)
def differenced(sample: Sample, schedule: Schedule) -> None:
    model = schedule.fit(DifferencedForecaster(), sample)
    future = probes(sample, model.trees_)
    spec = remedies.differenced_forecast(sample.rows, list(map(exactly, future)), schedule.learn)
    for step, (expected, forecast) in enumerate(zip(spec, model.forecast(future), strict=True)):
        close(f"step {step} of the forecast for {future}", expected, forecast, len(future) * sample.scale)
