"""Growing one CART tree, in exact arithmetic."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from treelemma.spec.definitions.impurity import gain, gini, variance
from treelemma.spec.definitions.points import point_value
from treelemma.spec.definitions.trees import Leaf, Split, predict
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.values import Built


class Row(NamedTuple):
    features: tuple[Fraction, ...]
    target: Fraction  # A class is a number too.


class Cut(NamedTuple):
    feature: int
    threshold: Fraction


Rows = Sequence[Row]  # A row that was drawn twice is listed twice.


def frequency(rows: Rows, label: Fraction) -> Fraction:
    return Fraction(sum(row.target == label for row in rows), len(rows))


def classes_of(rows: Rows) -> list[Fraction]:
    return sorted({row.target for row in rows})


def class_impurity(rows: Rows) -> Fraction:
    return Fraction(gini(frequency(rows, label) for label in classes_of(rows)))


def squared_error(rows: Rows) -> Fraction:
    return variance([row.target for row in rows])


def midpoints(rows: Rows, feature: int) -> list[Fraction]:
    """The candidate thresholds: halfway between consecutive distinct values at the node."""
    values = sorted({row.features[feature] for row in rows})
    return [Fraction(below + above, 2) for below, above in pairwise(values)]


@dataclass(frozen=True)
class Growth:
    """The settings of a tree."""

    impurity: Callable[[Rows], Fraction]
    depth: int | None = None
    min_leaf: int = 1
    thresholds: Callable[[Rows, int], Sequence[Fraction]] = midpoints  # In increasing order.


@dataclass(frozen=True)
class Partition:
    """A grown tree whose leaves hold their own numbers, left to right, and the rows in each."""

    shape: Built
    leaves: tuple[Rows, ...]

    def rows_beside(self, features: Sequence[Fraction]) -> Rows:
        """The training rows in the leaf that these features reach."""
        return self.leaves[leaf_number(self.shape, features)]

    def labelled(self, estimate: Callable[[Rows], Fraction]) -> Built:
        """The tree with an estimate from each leaf's rows as that leaf's value."""

        def relabel(node: Built) -> Built:
            if node.constructor == Leaf:
                return Built(Leaf, (estimate(self.leaves[node.fields[0]]),))
            return Built(Split, (*node.fields[:2], *map(relabel, node.fields[2:])))

        return relabel(self.shape)


def leaf_number(shape: Built, features: Sequence[Fraction]) -> int:
    return int(SPEC.apply(predict, shape, point_value(features)))


def divide(rows: Rows, cut: Cut) -> tuple[Rows, Rows]:
    stump = Built(Split, (*cut, Built(Leaf, (0,)), Built(Leaf, (1,))))
    sides: tuple[list[Row], list[Row]] = [], []
    for row in rows:
        sides[leaf_number(stump, row.features)].append(row)
    return sides


def gains(rows: Rows, growth: Growth) -> Iterator[tuple[Cut, Fraction]]:
    """Each cut that leaves enough rows on both sides, with its gain: lowest feature, then threshold, first."""
    parent = growth.impurity(rows)
    for feature in range(len(rows[0].features)):
        for threshold in growth.thresholds(rows, feature):
            left, right = divide(rows, Cut(feature, threshold))
            if min(len(left), len(right)) >= max(growth.min_leaf, 1):
                share = Fraction(len(left), len(rows))
                yield (
                    Cut(feature, threshold),
                    gain(parent, growth.impurity(left), growth.impurity(right), share),
                )


def best_cut(rows: Rows, growth: Growth) -> Cut | None:
    """The first cut of greatest gain, if that gain is strictly positive."""
    cut, best = max(gains(rows, growth), key=lambda scored: scored[1], default=(None, 0))
    return cut if best > 0 else None


def grow(rows: Rows, growth: Growth) -> Partition:
    leaves: list[Rows] = []

    def node(here: Rows, level: int) -> Built:
        cut = None if level == growth.depth else best_cut(here, growth)
        if cut is None:
            leaves.append(here)
            return Built(Leaf, (len(leaves) - 1,))
        left, right = divide(here, cut)
        return Built(Split, (*cut, node(left, level + 1), node(right, level + 1)))

    shape = node(rows, 0)
    return Partition(shape, tuple(leaves))


def majority(rows: Rows) -> Fraction:
    """The commonest class; of several, the least."""
    return max(classes_of(rows), key=lambda label: frequency(rows, label))


def mean_target(rows: Rows) -> Fraction:
    return Fraction(sum(row.target for row in rows), len(rows))
