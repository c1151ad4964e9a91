"""Partial dependence, and the risk of a tree against the first feature."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, product
from math import prod

from treelemma.spec.definitions.boosting import output_at
from treelemma.spec.definitions.impurity import mean
from treelemma.spec.definitions.points import point_value
from treelemma.spec.definitions.trees import Leaf, Split, predict
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.values import Built


def partial_dependence(
    ensemble: Built, points: Sequence[Sequence[Fraction]], feature: int, value: Fraction
) -> Fraction:
    """The mean output over the points, once the feature is set to the value in each."""
    return mean([output_at(ensemble, [*point[:feature], value, *point[feature + 1 :]]) for point in points])


def cuts_of(tree: Built) -> list[tuple[int, Fraction]]:
    if tree.constructor == Leaf:
        return []
    feature, threshold, left, right = tree.fields
    return [(feature, threshold), *cuts_of(left), *cuts_of(right)]


def boxes(tree: Built) -> Iterator[tuple[Fraction, Fraction, Fraction, Fraction]]:
    """The thresholds cut the unit cube into a grid. For each box: the tree's value, and ∫1, ∫x₁ and ∫x₁²."""
    cuts = cuts_of(tree)
    marks = [
        sorted({Fraction(0), Fraction(1), *(t for i, t in cuts if i == feature and 0 < t < 1)})
        for feature in range(1 + max((i for i, _ in cuts), default=0))
    ]
    for box in product(*map(pairwise, marks)):
        (a, b), across = box[0], prod(high - low for low, high in box[1:])
        value = SPEC.apply(predict, tree, point_value((low + high) / 2 for low, high in box))
        yield value, across * (b - a), across * (b**2 - a**2) / 2, across * (b**3 - a**3) / 3


def integrated_risk(tree: Built) -> Fraction:
    """The integral of (x₁ − prediction)² over the unit cube."""
    return Fraction(sum(second - 2 * c * first + c**2 * volume for c, volume, first, second in boxes(tree)))


def partition_risk(tree: Built) -> Fraction:
    """The integrated risk once each leaf holds the mean of x₁ over its cell: 1/3 − Σ (∫x₁)² / ∫1."""

    def named(node: Built, path: int) -> Built:
        if node.constructor == Leaf:
            return Built(Leaf, (path,))
        feature, threshold, left, right = node.fields
        return Built(Split, (feature, threshold, named(left, 2 * path), named(right, 2 * path + 1)))

    cells: dict[Fraction, tuple[Fraction, Fraction]] = {}
    for leaf, volume, first, _ in boxes(named(tree, 1)):
        volume_so_far, first_so_far = cells.get(leaf, (0, 0))
        cells[leaf] = volume_so_far + volume, first_so_far + first
    return Fraction(1, 3) - sum(first**2 / volume for volume, first in cells.values())
