"""CART trees and honest trees."""

from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, compress, product

from hypothesis import strategies

from treelemma.impl.reference.cart import TreeClassifier, TreeRegressor
from treelemma.impl.reference.honest import HonestTreeRegressor
from treelemma.proofs_check.agreements.agreement import Case, agreement
from treelemma.proofs_check.agreements.comparison import (
    close,
    probes,
    same,
    same_predictions,
    same_tree,
    tree_at,
)
from treelemma.proofs_check.agreements.samples import (
    CLASSES,
    Bagged,
    Sample,
    bagged,
    depths,
    exactly,
    min_leaves,
    samples,
)
from treelemma.spec.definitions import cart
from treelemma.spec.definitions.bagging import in_bag
from treelemma.spec.definitions.cart import Growth
from treelemma.spec.definitions.estimation import honest_tree


def small_samples(targets: tuple[float, ...], thorough: bool) -> tuple[str, list[Case]]:
    most = 6 if thorough else 4
    cases: list[Case] = []
    for size, min_leaf in product(range(1, most + 1), (1, 2)):
        for rows in combinations_with_replacement(product((0.0, 1.0, 2.0), targets), size):
            sample = Sample([[x] for x, _ in rows], [y for _, y in rows])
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
