"""Quantities of a fitted model: partial dependence, and the exact risk against the first feature."""

from collections.abc import Iterator
from fractions import Fraction
from math import prod
from typing import Any

import narwhals
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from treelemma.impl.arrays import NONE, Floats
from treelemma.impl.options import whole
from treelemma.impl.reference import inputs
from treelemma.impl.reference.tree import Tree

Box = dict[int, tuple[Fraction, Fraction]]  # The sides that have been cut; every other is [0, 1].
WHOLE_SIDE = Fraction(0), Fraction(1)


def partial_dependence(model: Any, X: ArrayLike, *, feature: int, values: ArrayLike) -> Floats:
    """For each value, the model's mean prediction over the rows of X with the feature set to that value."""
    with inputs.as_input_error():
        table, grid = check_array(X, dtype=np.float64), np.asarray(values, dtype=np.float64).ravel()
    whole("feature", feature, least=0, most=table.shape[1] - 1)
    frame: Any = narwhals.from_native(X, eager_only=True, pass_through=True)

    def moved(value: float) -> Any:
        if isinstance(frame, narwhals.DataFrame):  # A model that was fitted on a frame expects its names.
            return frame.with_columns(narwhals.lit(value).alias(frame.columns[feature])).to_native()
        return np.where(np.arange(table.shape[1]) == feature, value, table)

    return np.array([np.mean(model.predict(moved(value))) for value in grid.tolist()])


def integrated_risk(tree: Tree) -> Fraction:
    """The mean of (x₁ − prediction)² for x uniform on the unit cube. x₁ is feature 0."""
    return sum(
        (
            volume * ((high - low) ** 2 / 12 + (Fraction(tree.value[leaf].item()) - (low + high) / 2) ** 2)
            for leaf, volume, low, high in _cells(tree)
        ),
        Fraction(0),
    )


def partition_risk(tree: Tree) -> Fraction:
    """The least integrated risk that any leaf values could give on this tree's cells."""
    return sum((volume * (high - low) ** 2 / 12 for _, volume, low, high in _cells(tree)), Fraction(0))


def _cells(tree: Tree) -> Iterator[tuple[int, Fraction, Fraction, Fraction]]:
    """Each leaf, with its volume within the cube and the ends of its first side."""
    waiting: list[tuple[int, Box]] = [(0, {})]
    while waiting:
        node, box = waiting.pop()
        if tree.left[node] == NONE:
            yield node, Fraction(prod(high - low for low, high in box.values())), *box.get(0, WHOLE_SIDE)
            continue
        feature = int(tree.feature[node])
        low, high = box.get(feature, WHOLE_SIDE)
        cut = Fraction(min(max(tree.threshold[node].item(), low), high))
        waiting += [
            (tree.left[node], box | {feature: (low, cut)}),
            (tree.right[node], box | {feature: (cut, high)}),
        ]
