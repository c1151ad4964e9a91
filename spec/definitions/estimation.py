"""Partitions that are fixed before they meet the rows that estimate their leaves."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import count

from treelemma.spec.definitions.cart import Growth, Partition, Rows, grow, leaf_number, mean_target
from treelemma.spec.definitions.trees import AddTree, Leaf, NoTrees, Split, leaves
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.values import Built

# For each level of a tree: the feature that it cuts, and at what share of the way across the cell.
Plan = Sequence[tuple[int, Fraction]]


def estimated(shape: Built, rows: Rows, default: Fraction) -> Built:
    """Each numbered leaf takes the mean target of the rows that reach it, or the default if none does."""
    reached = [leaf_number(shape, row.features) for row in rows]
    held = tuple(
        [row for row, leaf in zip(rows, reached, strict=True) if leaf == number]
        for number in range(SPEC.apply(leaves, shape))
    )
    return Partition(shape, held).labelled(lambda here: mean_target(here) if here else default)


def honest_tree(construction: Rows, estimation: Rows, growth: Growth, default: Fraction) -> Built:
    return estimated(grow(construction, growth).shape, estimation, default)


def planned_shape(plan: Plan) -> Built:
    """The complete tree that cuts the unit cube by the plan, with its leaves numbered left to right."""
    numbers = count()

    def node(levels: Plan, sides: Mapping[int, tuple[Fraction, Fraction]]) -> Built:
        if not levels:
            return Built(Leaf, (next(numbers),))
        (feature, share), *later = levels
        low, high = sides.get(feature, (Fraction(0), Fraction(1)))
        cut = (1 - share) * low + share * high
        left = node(later, {**sides, feature: (low, cut)})
        return Built(Split, (feature, cut, left, node(later, {**sides, feature: (cut, high)})))

    return node(plan, {})


def planned_forest(plans: Sequence[Plan], rows: Rows, default: Fraction) -> Built:
    """The mean of one tree for each plan. With a shared mask, the plans all name the same features."""
    forest = Built(NoTrees, ())
    for plan in plans:
        forest = Built(
            AddTree, (Fraction(1, len(plans)), estimated(planned_shape(plan), rows, default), forest)
        )
    return forest
