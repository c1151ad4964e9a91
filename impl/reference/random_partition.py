"""Trees and forests that cut the unit cube at random, without looking at the data."""

from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.options import whole
from treelemma.impl.reference import inputs
from treelemma.impl.reference.cart import with_means
from treelemma.impl.reference.exact import Rationals
from treelemma.impl.reference.tree import Tree
from treelemma.impl.thresholds import float_at_most

DEEPEST = 16  # Every node splits, so a tree has 2^depth leaves.


def planned_partition(mask: Integers, positions: Floats) -> Tree:
    """Level k cuts feature mask[k], at the share positions[k] of the way across the cell."""
    cells: list[dict[int, tuple[Fraction, Fraction]]] = [{}]  # The sides that have been cut.
    features, thresholds = [], []
    for feature, position in zip(mask.tolist(), map(Fraction, positions), strict=True):
        level, cells = cells, []
        for cell in level:
            low, high = cell.get(feature, (Fraction(0), Fraction(1)))
            cut = low + position * (high - low)
            features.append(feature)
            thresholds.append(float_at_most(cut))
            cells += [cell | {feature: (low, cut)}, cell | {feature: (cut, high)}]
    return Tree.level_by_level(
        np.array(features + [NONE] * len(cells)), np.array(thresholds + [np.nan] * len(cells))
    )


class RandomPartitionRegressor(RegressorMixin, BaseEstimator):
    """The mean of complete random trees on [0, 1]^d; one tree by default. An empty leaf gives `default`.

    A tree's mask is one feature for each level, drawn with `feature_chances` (equal unless given). The trees
    share one mask or each draw their own. `masks_` and `positions_` hold the draws, a row for each tree.
    """

    def __init__(
        self,
        n_estimators: int = 1,
        *,
        max_depth: int = 3,
        feature_chances: ArrayLike | None = None,
        mask: Literal["independent", "shared"] = "independent",
        cuts: Literal["midpoint", "uniform"] = "midpoint",
        default: float = 0.0,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.feature_chances = feature_chances
        self.mask = mask
        self.cuts = cuts
        self.default = default
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = inputs.regression_sample(self, X, y)
        default = inputs.finite("default", self.default)
        self.masks_, self.positions_ = self._draw(table.shape[1])
        exact, once = Rationals.of(targets), np.ones(len(table), dtype=np.int64)
        self.trees_ = [
            with_means(planned_partition(mask, positions), table, exact, once, default=default)
            for mask, positions in zip(self.masks_, self.positions_, strict=True)
        ]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        table = inputs.queries(self, X)
        return sum((tree.predict(table) for tree in self.trees_), np.zeros(len(table))) / len(self.trees_)

    def _draw(self, features: int) -> tuple[Integers, Floats]:
        trees = whole("n_estimators", self.n_estimators, least=1)
        depth = whole("max_depth", self.max_depth, least=0, most=DEEPEST)
        inputs.one_of("mask", self.mask, "independent", "shared")
        inputs.one_of("cuts", self.cuts, "midpoint", "uniform")
        random, shape = inputs.generator(self.random_state), (trees, depth)
        chances: Any = self.feature_chances
        try:
            masks = random.choice(features, size=depth if self.mask == "shared" else shape, p=chances)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"feature_chances is {chances!r}. Give {features} chances that sum to 1."
            ) from error
        positions = random.random_sample(shape) if self.cuts == "uniform" else np.full(shape, 0.5)
        return np.broadcast_to(masks, shape).copy(), positions

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # The cuts ignore the data.
        return tags
