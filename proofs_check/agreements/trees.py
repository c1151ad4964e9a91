"""Linear leaves and soft thresholds; partial dependence and integrated risk; CART and honest trees."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, compress, product

from hypothesis import strategies

from treelemma.impl.arrays import NONE
from treelemma.impl.reference import measures
from treelemma.impl.reference.boosting import BoostingRegressor
from treelemma.impl.reference.cart import HonestTreeRegressor, TreeClassifier, TreeRegressor
from treelemma.impl.reference.remedies import LinearLeafRegressor, SoftTreeRegressor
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
from treelemma.proofs_check.agreements.ensembles import Schedule, schedules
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
from treelemma.spec.definitions import cart
from treelemma.spec.definitions import measures as spec
from treelemma.spec.definitions.bagging import in_bag
from treelemma.spec.definitions.cart import Growth, grow, mean_target, squared_error
from treelemma.spec.definitions.estimation import honest_tree
from treelemma.spec.definitions.remedies import linear_leaves, soft_prediction
from treelemma.spec.definitions.trees import Leaf, Split
from treelemma.spec.language.values import Built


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
    spec = linear_leaves(sample.rows, feature, Growth(squared_error, depth, min_leaf))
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
    same_predictions(lambda point: soft_prediction(tree, point, sigmoid), model, points, sample.scale)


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
        expected = spec.partial_dependence(ensemble, list(map(exactly, sample.X)), feature, Fraction(value))
        close(f"the partial dependence at {value}", expected, height, sample.scale)


@agreement(
    "integrated-risk",
    "integrated_risk and partition_risk equal the spec's integrals over the unit cube, as fractions.",
    sample=samples(features=[TENTHS, (0.5, -1.0, 0.25, 0.875, 3.0)], least=2),
)
def risk(sample: SmallSample) -> None:
    tree = TreeRegressor().fit(*sample).tree_
    same("the integrated risk", spec.integrated_risk(as_spec(tree)), measures.integrated_risk(tree))
    same("the partition's risk", spec.partition_risk(as_spec(tree)), measures.partition_risk(tree))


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
    grown = cart.grow(in_bag(sample.rows, tuple(counts)), Growth(cart.class_impurity, depth, min_leaf))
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
    grown = cart.grow(in_bag(sample.rows, tuple(counts)), Growth(cart.squared_error, depth, min_leaf))
    same_tree(grown.labelled(cart.mean_target), model.tree_)
    points = probes(sample, [model.tree_])
    same_predictions(lambda point: cart.mean_target(grown.rows_beside(point)), model, points)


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
    tree = honest_tree(
        construction, estimation, Growth(cart.squared_error, depth, min_leaf), Fraction(default)
    )
    same_tree(tree, model.tree_)
    same("the sum of the leaf sizes", len(estimation), model.leaf_sizes_.sum())
    same_predictions(partial(tree_at, tree), model, probes(sample, [model.tree_]))
