"""Conditional-inference trees: a test picks the feature, and only then does a search pick the cut.

The defaults and the trees are those of `ctree` in R's partykit, with `majority = TRUE` and midpoints as thresholds.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted, validate_data

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.options import whole
from treelemma.impl.reference import inputs
from treelemma.impl.reference.cart import with_classes, with_means
from treelemma.impl.reference.exact import Rationals
from treelemma.impl.reference.tree import Tree
from treelemma.impl.statistics.conditional_inference import ConditionalSplit, choose_split
from treelemma.impl.statistics.sample import FeatureValues, TargetValues

LEAST_LEAF_SHARE = 0.01  # Of its parent's rows: partykit's `minprob`.


@dataclass(frozen=True, eq=False)
class ConditionalTree(Tree):
    """A tree that also routes levels and missing values. A split on a nominal feature has the threshold NaN."""

    rules: Mapping[int, ConditionalSplit] = field(default_factory=dict)  # By node number, parents first.

    def apply(self, X: ArrayLike) -> Integers:
        table = np.asarray(X, dtype=np.float64)
        waiting, reached = {0: np.arange(len(table))}, np.zeros(len(table), dtype=np.int64)
        for node, rule in self.rules.items():
            rows = waiting.pop(node)
            goes_left = rule.goes_left(table[rows, rule.feature])
            waiting[self.left[node]], waiting[self.right[node]] = rows[goes_left], rows[~goes_left]
        for leaf, rows in waiting.items():
            reached[rows] = leaf
        return reached


class ConditionalModel(BaseEstimator):
    """A node splits while some feature's adjusted p-value is below `alpha`.

    `nominal` lists the columns whose numbers stand for unordered levels. NaN is a missing value: it is left out of
    its feature's test, and follows the greater number of rows, as does a level that the node never saw.
    """

    tree_: ConditionalTree

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        max_depth: int | None = None,
        min_samples_split: int = 20,
        min_samples_leaf: int = 7,
        nominal: Sequence[int] = (),
    ) -> None:
        self.alpha = alpha
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.nominal = nominal

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def apply(self, X: ArrayLike) -> Integers:
        """The node number of the leaf that each row reaches."""
        check_is_fitted(self)
        return self.tree_.apply(self._table(X, reset=False))

    def _table(self, X: ArrayLike, *, reset: bool) -> Floats:
        """The shared checks refuse NaN, so they see only y and a filled copy, through a clone of the model."""
        with inputs.as_input_error():
            table: Floats = validate_data(
                self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=reset
            )
        return table

    def _partition(self, X: Floats, target: TargetValues) -> ConditionalTree:
        max_depth, min_leaf = inputs.size_limits(self)
        min_split = whole("min_samples_split", self.min_samples_split, least=2)
        if not 0 < (alpha := inputs.finite("alpha", self.alpha)) <= 1:
            raise InputError(f"alpha is {alpha}. Give a level above 0 and at most 1, such as 0.05.")
        nominal = {whole("A nominal column", k, least=0, most=X.shape[1] - 1) for k in self.nominal}
        rules: dict[int, ConditionalSplit] = {}
        waiting, made = deque([(0, 0, np.arange(len(X)))]), 1
        while waiting:
            node, depth, rows = waiting.popleft()
            if depth == max_depth or len(rows) < min_split:
                continue
            features = [FeatureValues(X[rows, k], k in nominal) for k in range(X.shape[1])]
            least = max(min_leaf, math.ceil(LEAST_LEAF_SHARE * len(rows)))
            if rule := choose_split(features, target.among(rows), alpha=alpha, min_leaf=least):
                rules[node], goes_left = rule, rule.goes_left(X[rows, rule.feature])
                waiting += [(made, depth + 1, rows[goes_left]), (made + 1, depth + 1, rows[~goes_left])]
                made += 2
        feature, threshold = np.full(made, NONE), np.full(made, np.nan)
        for node, rule in rules.items():
            feature[node], threshold[node] = rule.feature, rule.threshold
        return ConditionalTree(**vars(Tree.level_by_level(feature, threshold)), rules=rules)


class ConditionalTreeRegressor(RegressorMixin, ConditionalModel):
    """A conditional-inference tree whose leaves hold means. `tree_.rules` has each split with its test."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table = self._table(X, reset=True)
        _, targets = inputs.regression_sample(clone(self), np.nan_to_num(table), y)
        shape = self._partition(table, TargetValues(targets))
        means = with_means(shape, table, Rationals.of(targets), np.ones(len(table), dtype=np.int64))
        self.tree_ = replace(shape, value=means.value)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        leaf = self.apply(X)
        return self.tree_.value[leaf]


class ConditionalTreeClassifier(ClassifierMixin, ConditionalModel):
    """A conditional-inference tree whose leaves hold classes. `tree_.rules` has each split with its test."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table = self._table(X, reset=True)
        _, codes, self.classes_ = inputs.class_sample(clone(self), np.nan_to_num(table), y)
        shape = self._partition(table, TargetValues(codes, len(self.classes_)))
        classes, self.class_counts_ = with_classes(shape, table, codes, np.ones(len(table), dtype=np.int64))
        self.tree_ = replace(shape, value=classes.value)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The frequency of each class in the leaf."""
        leaf = self.apply(X)
        frequencies: Floats = normalize(self.class_counts_[leaf], norm="l1")
        return frequencies
