"""Impurity and gain. These work alike on fractions and on terms."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from treelemma.spec.language.terms import Expression


def gini(frequencies: Iterable[Expression]) -> Expression:
    """The chance that two independent draws differ in class."""
    return 1 - sum(frequency**2 for frequency in frequencies)


def mean(values: Sequence[Fraction]) -> Fraction:
    return Fraction(sum(values), len(values))


def variance(values: Sequence[Fraction]) -> Fraction:
    centre = mean(values)
    return mean([(value - centre) ** 2 for value in values])


def gain(parent: Expression, left: Expression, right: Expression, left_share: Expression) -> Expression:
    """How far a split lowers the impurity, given the impurities of the parent and its children."""
    return parent - left_share * left - (1 - left_share) * right
