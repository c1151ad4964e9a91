"""The agreements of the reference models: boosting, forests, then single trees and their measures."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, compress, product
from typing import Any, Literal, NamedTuple

import numpy as np
from hypothesis import strategies

from treelemma.impl.arrays import NONE
from treelemma.impl.reference import measures
from treelemma.impl.reference.boosting import BoostingRegressor
from treelemma.impl.reference.cart import HonestTreeRegressor, TreeClassifier, TreeRegressor
from treelemma.impl.reference.forest import ForestClassifier, ForestRegressor
from treelemma.impl.reference.random_partition import RandomPartitionRegressor
from treelemma.impl.reference.remedies import (
    DifferencedForecaster,
    LinearLeafRegressor,
    LogTargetRegressor,
    SoftTreeRegressor,
    TrendRegressor,
)
from treelemma.impl.reference.tree import Tree
from treelemma.proofs_check.agreements.agreement import (
    Arguments,
    agreement,
    close,
    probes,
    same,
    same_predictions,
    same_tree,
    tree_at,
)
from treelemma.proofs_check.agreements.samples import (
    CLASSES,
    PLAIN,
    TENTHS,
    Bagged,
    SmallSample,
    bagged,
    depths,
    exactly,
    min_leaves,
    samples,
)
from treelemma.spec.definitions import cart, remedies
from treelemma.spec.definitions import measures as spec_measures
from treelemma.spec.definitions.bagging import Forest, bag, ballot, bootstrap_law, in_bag
from treelemma.spec.definitions.boosting import boost, output_at
from treelemma.spec.definitions.cart import Growth, Rows, class_impurity, grow, mean_target, squared_error
from treelemma.spec.definitions.estimation import estimated, honest_tree, planned_forest, planned_shape
from treelemma.spec.definitions.trees import Leaf, NoTrees, Split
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

    def fit(self, model: Any, sample: SmallSample) -> Any:
        model.set_params(n_estimators=self.rounds, learning_rate=float(self.rate), max_depth=self.depth)
        return model.set_params(min_samples_leaf=self.min_leaf, max_bins=self.bins).fit(*sample)


def schedules(*bins: int | None) -> strategies.SearchStrategy[Schedule]:
    options = (2, 1, 3), ("0.5", "1", "0.1"), (1, 2), (1, 1, 2), bins
    return strategies.builds(Schedule, *map(strategies.sampled_from, options))


def same_boosting(sample: SmallSample, schedule: Schedule) -> None:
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
def trend(sample: SmallSample, schedule: Schedule) -> None:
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
def log_target(sample: SmallSample, schedule: Schedule) -> None:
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
def differenced(sample: SmallSample, schedule: Schedule) -> None:
    model = schedule.fit(DifferencedForecaster(), sample)
    future = probes(sample, model.trees_)
    spec = remedies.differenced_forecast(sample.rows, list(map(exactly, future)), schedule.learn)
    for step, (expected, forecast) in enumerate(zip(spec, model.forecast(future), strict=True)):
        close(f"step {step} of the forecast for {future}", expected, forecast, len(future) * sample.scale)


def small_forests(thorough: bool) -> tuple[str, list[Arguments]]:
    size = 3 if thorough else 2
    bags = combinations_with_replacement(map(list, bootstrap_law(size)), 2)
    labelled = (
        SmallSample([[float(x)] for x in range(size)], list(y)) for y in product((0.0, 1.0), repeat=size)
    )
    cases: list[Arguments] = [
        {"data": (sample, list(pair)), "depth": depth, "min_leaf": 1, "voting": voting}
        for sample, pair, depth, voting in product(labelled, bags, (0, None), ("hard", "soft"))
    ]
    return (
        f"cases of 2 bootstraps of {size} rows in 2 classes, unsplit or fully grown, under either vote",
        cases,
    )


def same_forest(spec: Forest, model: Any, sample: SmallSample, scale: float) -> None:
    same("the table of counts", list(map(list, spec.bags)), model.bootstrap_counts_.tolist())
    same_predictions(spec.predict, model, probes(sample, model.trees_), scale)
    for row, predicted in enumerate(model.oob_prediction_.tolist()):
        expected = spec.predict_out_of_bag(row)
        if expected is None or predicted is None:
            same(f"the OOB prediction of row {row}", expected, predicted)
        else:
            close(f"the OOB prediction of row {row}", expected, predicted, scale)


@agreement(
    "forest-classifier",
    "ForestClassifier's hard and soft votes, full and out of bag, and its shares are the spec's on the same counts.",
    data=bagged(samples(CLASSES, most=5), trees=4),
    depth=depths,
    min_leaf=min_leaves,
    voting=strategies.sampled_from(("hard", "soft")),
    small=small_forests,
    examples=100,
)
def forest_classifier(
    data: Bagged, depth: int | None, min_leaf: int, voting: Literal["hard", "soft"]
) -> None:
    sample, bags = data
    model = ForestClassifier(max_depth=depth, min_samples_leaf=min_leaf, voting=voting).fit(
        *sample, counts=bags
    )
    spec = bag(sample.rows, list(map(tuple, bags)), Growth(class_impurity, depth, min_leaf), voting)
    same_forest(spec, model, sample, 0)
    labels = cart.classes_of(sample.rows)
    for point, shares in zip(sample.X, model.predict_proba(sample.X), strict=True):
        cast = [ballot(tree.rows_beside(exactly(point)), labels, voting) for tree in spec.trees]
        for label, votes, share in zip(labels, zip(*cast, strict=True), shares, strict=True):
            close(f"the share of class {label} at {point}", Fraction(sum(votes), len(votes)), share, 1)


@agreement(
    "forest-regressor",
    "ForestRegressor's means, full and out of bag, are the spec's on the bootstraps that it reports.",
    sample=samples(most=6),
    trees=strategies.integers(1, 3),
    depth=depths,
    min_leaf=min_leaves,
    seed=strategies.integers(0, 99),
)
def forest_regressor(sample: SmallSample, trees: int, depth: int | None, min_leaf: int, seed: int) -> None:
    model = ForestRegressor(trees, max_depth=depth, min_samples_leaf=min_leaf, random_state=seed).fit(*sample)
    bags = list(map(tuple, model.bootstrap_counts_.tolist()))
    same("each tree's number of draws", [len(sample.y)] * trees, list(map(sum, bags)))
    same_forest(
        bag(sample.rows, bags, Growth(squared_error, depth, min_leaf), "mean"), model, sample, sample.scale
    )


@agreement(
    "random-partition",
    "RandomPartitionRegressor is the spec's forest for the masks and positions that it reports.",
    sample=samples(features=[TENTHS], most=5),
    trees=strategies.integers(1, 3),
    depth=strategies.sampled_from((2, 3, 1, 0)),
    mask=strategies.sampled_from(("shared", "independent")),
    cuts=strategies.sampled_from(("uniform", "midpoint")),
    seed=strategies.integers(0, 99),
)
def random_partition(sample: SmallSample, trees: int, depth: int, mask: Any, cuts: Any, seed: int) -> None:
    model = RandomPartitionRegressor(
        trees, max_depth=depth, mask=mask, cuts=cuts, default=2, random_state=seed
    )
    model.fit(*sample)
    masks, positions = model.masks_.tolist(), model.positions_.tolist()
    same("the number of levels in each tree", [depth] * trees, list(map(len, masks)))
    if mask == "shared":
        same("the table of masks", masks[:1] * trees, masks)
    if cuts == "midpoint":
        same("the table of positions", [[0.5] * depth] * trees, positions)
    plans = [
        list(zip(features, map(Fraction, shares), strict=True))
        for features, shares in zip(masks, positions, strict=True)
    ]
    for plan, tree in zip(plans, model.trees_, strict=True):
        same_tree(estimated(planned_shape(plan), sample.rows, Fraction(2)), tree)
    forest = planned_forest(plans, sample.rows, Fraction(2))
    same_predictions(partial(output_at, forest), model, probes(sample), sample.scale + 2)


@agreement(
    "linear-leaves",
    "LinearLeafRegressor has the spec's least-squares line in each of CART's leaves.",
    sample=samples(features=PLAIN, least=2),
    depth=depths,
    min_leaf=min_leaves,
    examples=40,
)
def linear(sample: SmallSample, depth: int | None, min_leaf: int) -> None:
    feature = len(sample.X[0]) - 1
    model = LinearLeafRegressor(feature=feature, max_depth=depth, min_samples_leaf=min_leaf).fit(*sample)
    spec = remedies.linear_leaves(sample.rows, feature, Growth(squared_error, depth, min_leaf))
    same_predictions(spec, model, probes(sample, [model.tree_]), 200 * sample.scale)


@agreement(
    "soft-thresholds",
    "SoftTreeRegressor is the spec's CART tree, read through a sigmoid gate.",
    sample=samples(features=PLAIN, least=2, most=6),
    depth=depths,
    width=strategies.sampled_from((1.0, 0.25, 3.0)),
    examples=40,
)
def soft(sample: SmallSample, depth: int | None, width: float) -> None:
    model = SoftTreeRegressor(width=width, max_depth=depth).fit(*sample)
    tree = grow(sample.rows, Growth(squared_error, depth)).labelled(mean_target)

    def sigmoid(distance: Fraction) -> Fraction:
        return 1 / (1 + Fraction(math.exp(-distance / width)))

    points = probes(sample, [model.tree_])
    same_predictions(
        lambda point: remedies.soft_prediction(tree, point, sigmoid), model, points, sample.scale
    )


def as_spec(tree: Tree, node: int = 0) -> Built:
    if tree.left[node] == NONE:
        return Built(Leaf, (Fraction(tree.value[node]),))
    children = as_spec(tree, tree.left[node]), as_spec(tree, tree.right[node])
    return Built(Split, (int(tree.feature[node]), Fraction(tree.threshold[node]), *children))


@agreement(
    "partial-dependence",
    "partial_dependence of a boosted model is the spec's mean over the rows.",
    sample=samples(features=PLAIN, least=3, most=6),
    schedule=schedules(None),
    feature=strategies.integers(0, 1),
    examples=40,
)
def dependence(sample: SmallSample, schedule: Schedule, feature: int) -> None:
    feature, values = feature % len(sample.X[0]), [-1.0, 0.25, 0.5, 2.5, 9.0]
    model, ensemble = schedule.fit(BoostingRegressor(), sample), schedule.learn(sample.rows)
    curve = measures.partial_dependence(model, sample.X, feature=feature, values=values)
    for value, height in zip(values, curve, strict=True):
        expected = spec_measures.partial_dependence(
            ensemble, list(map(exactly, sample.X)), feature, Fraction(value)
        )
        close(f"the partial dependence at {value}", expected, height, sample.scale)


@agreement(
    "integrated-risk",
    "integrated_risk and partition_risk equal the spec's integrals over the unit cube, as fractions.",
    sample=samples(features=[TENTHS, (0.5, -1.0, 0.25, 0.875, 3.0)], least=2),
)
def risk(sample: SmallSample) -> None:
    tree = TreeRegressor().fit(*sample).tree_
    same("the integrated risk", spec_measures.integrated_risk(as_spec(tree)), measures.integrated_risk(tree))
    same("the partition's risk", spec_measures.partition_risk(as_spec(tree)), measures.partition_risk(tree))


def small_samples(targets: tuple[float, ...], thorough: bool) -> tuple[str, list[Arguments]]:
    most = 6 if thorough else 4
    cases: list[Arguments] = []
    for size, min_leaf in product(range(1, most + 1), (1, 2)):
        for rows in combinations_with_replacement(product((0.0, 1.0, 2.0), targets), size):
            sample = SmallSample([[x] for x, _ in rows], [y for _, y in rows])
            cases.append({"data": (sample, [[1] * size]), "depth": None, "min_leaf": min_leaf})
    return f"cases of up to {most} rows on 3 points, with 2 targets and a minimum leaf of 1 or 2", cases


@agreement(
    "tree-classifier",
    "TreeClassifier has the cuts, classes and frequencies of the spec's Gini tree on the same counts.",
    data=bagged(samples(CLASSES), trees=1),
    depth=depths,
    min_leaf=min_leaves,
    small=partial(small_samples, (0.0, 1.0)),
    examples=100,
)
def tree_classifier(data: Bagged, depth: int | None, min_leaf: int) -> None:
    sample, (counts,) = data
    model = TreeClassifier(max_depth=depth, min_samples_leaf=min_leaf).fit(*sample, counts=counts)
    grown = grow(in_bag(sample.rows, tuple(counts)), Growth(class_impurity, depth, min_leaf))
    same_tree(grown.labelled(cart.majority), model.tree_, values=model.classes_[model.tree_.value])
    points = probes(sample, [model.tree_])
    same_predictions(lambda point: cart.majority(grown.rows_beside(point)), model, points)
    for point, shares in zip(points, model.predict_proba(points), strict=True):
        leaf = grown.rows_beside(exactly(point))
        for label, share in zip(cart.classes_of(sample.rows), shares, strict=True):
            close(f"the frequency of class {label} at {point}", cart.frequency(leaf, label), share, 0)


@agreement(
    "tree-regressor",
    "TreeRegressor has the cuts of the spec's squared-error tree, and the nearest floats to its leaf means.",
    data=bagged(samples(), trees=1),
    depth=depths,
    min_leaf=min_leaves,
    small=partial(small_samples, (0.1, 0.7)),
    examples=160,
)
def tree_regressor(data: Bagged, depth: int | None, min_leaf: int) -> None:
    sample, (counts,) = data
    model = TreeRegressor(max_depth=depth, min_samples_leaf=min_leaf).fit(*sample, counts=counts)
    grown = grow(in_bag(sample.rows, tuple(counts)), Growth(squared_error, depth, min_leaf))
    same_tree(grown.labelled(mean_target), model.tree_)
    points = probes(sample, [model.tree_])
    same_predictions(lambda point: mean_target(grown.rows_beside(point)), model, points)


@agreement(
    "honest-tree",
    "HonestTreeRegressor cuts on one sample, and fills its leaves from the other or with the default.",
    data=bagged(samples(least=3, most=10), trees=1),
    depth=depths,
    min_leaf=min_leaves,
    default=strategies.sampled_from((-5.0, 2.0)),
)
def honest(data: Bagged, depth: int | None, min_leaf: int, default: float) -> None:
    sample, (counts,) = data
    second = [count == 0 for count in counts]
    model = HonestTreeRegressor(max_depth=depth, min_samples_leaf=min_leaf, default=default)
    model.fit(*sample, estimation=second)
    construction, estimation = list(compress(sample.rows, counts)), list(compress(sample.rows, second))
    tree = honest_tree(construction, estimation, Growth(squared_error, depth, min_leaf), Fraction(default))
    same_tree(tree, model.tree_)
    same("the sum of the leaf sizes", len(estimation), model.leaf_sizes_.sum())
    same_predictions(partial(tree_at, tree), model, probes(sample, [model.tree_]))
