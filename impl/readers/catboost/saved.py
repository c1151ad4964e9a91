"""What CatBoost's two formats both hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.ensemble.assembly import offsets
from treelemma.impl.ensemble.errors import Unrepresentable, require
from treelemma.impl.ensemble.limits import limited

DEEPEST_SYMMETRIC = 30


class Column(NamedTuple):
    place: int
    rank: int  # Its place among the numeric columns of the training table, or among the categorical ones.
    name: str
    # The borders; or, for a categorical column, the hashes of the labels that it is split on.
    tests: Sequence[float]
    is_categorical: bool = False
    missing_right: bool = False


class Shapes(NamedTuple):
    """A row goes right if it passes the test: if float32(x) is above the border, or has the hash."""

    sizes: Integers
    left: Integers
    right: Integers
    test: Integers  # Its place among all the columns' tests. NONE at a leaf.
    leaf: Integers  # Its place among all the leaves. NONE at a split.


@dataclass(frozen=True, kw_only=True)
class Saved:
    columns: list[Column]  # Numeric, then categorical: the order in which tests are numbered.
    shapes: Shapes
    values: Floats  # [leaf, output]
    weights: Floats  # Empty if they were not saved.
    scale: float
    bias: Sequence[float]
    information: Mapping[str, Any]
    labels: Mapping[int, str] = field(default_factory=dict)  # By hash.


def refuse_derived(*, statistics: object, text: object) -> None:
    if statistics:
        raise Unrepresentable(
            "target statistics (CTRs) of its categories",
            "Fit it with one_hot_max_size at least the number of categories, or encode them yourself.",
        )
    if text:
        raise Unrepresentable(
            "text or embedding features", "Turn them into numeric columns, and fit it on those."
        )


def symmetric(depths: Integers, tests: Integers) -> Shapes:
    """Symmetric trees written out in full. A tree's i-th test gives bit i of the leaf's number."""
    require(
        len(depths) and 0 <= depths.min() <= depths.max() <= DEEPEST_SYMMETRIC, "a tree has no valid depth"
    )
    require(depths.sum() == len(tests), "a tree lacks a split")
    sizes = (2 << depths) - 1
    limited(int(sizes.sum()), "nodes")
    # Level by level, with the last test at the root, so that the leaves come out in their own order.
    level = np.arange(len(tests) + len(depths)) - np.repeat(offsets(depths + 1)[:-1], depths + 1)
    is_last = level == np.repeat(depths, depths + 1)
    by_level = np.append(tests, NONE)[
        np.where(is_last, NONE, np.repeat(np.cumsum(depths) - 1, depths + 1) - level)
    ]
    is_leaf = np.repeat(is_last, 1 << level)
    left = 2 * (np.arange(len(is_leaf)) - np.repeat(offsets(sizes)[:-1], sizes)) + 1
    leaf = np.cumsum(is_leaf) - 1
    left[is_leaf], leaf[~is_leaf] = NONE, NONE
    return Shapes(sizes, left, left + 1, np.repeat(by_level, 1 << level), leaf)
