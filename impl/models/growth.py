"""The one tree grower. A chooser decides where, and whether, each node splits."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from treelemma.impl.models.tree import NONE, Floats, Integers, Tree


class Cut(NamedTuple):
    feature: int
    threshold: Fraction


class Node(NamedTuple):
    """What a chooser is told: the rows that reach the node, and the cell that its ancestors cut out."""

    rows: Integers
    depth: int
    above: Mapping[int, Fraction]  # By feature: the cell lies above this threshold,
    at_most: Mapping[int, Fraction]  # and at or below this one.


Chooser: TypeAlias = Callable[[Node], Cut | None]


def float_at_most(number: Fraction) -> float:
    """The greatest float that is not above the number: a float is <= the one just when it is <= the other."""
    nearest = float(number)
    return nearest if nearest <= number else math.nextafter(nearest, -math.inf)


def grow(X: Floats, rows: Integers, choose: Chooser, *, max_depth: int | None) -> Tree:
    """The partition that the chooser makes of these rows of X. Its leaves are yet to be given values."""
    records: list[tuple[int, float, int, int]] = []
    waiting = [Node(rows, 0, {}, {})]
    # Nodes are numbered level by level, so a child's number is known when it joins the queue.
    while waiting:
        level, waiting = waiting, []
        first_child = len(records) + len(level)
        for node in level:
            cut = None if node.depth == max_depth else choose(node)
            if cut is None:
                records.append((NONE, math.nan, NONE, NONE))
                continue
            threshold, child = float_at_most(cut.threshold), first_child + len(waiting)
            records.append((cut.feature, threshold, child, child + 1))
            goes_left, side = X[node.rows, cut.feature] <= threshold, {cut.feature: cut.threshold}
            assert max_depth is not None or 0 < goes_left.sum() < len(goes_left), "growth would never end"
            waiting += [
                Node(node.rows[goes_left], node.depth + 1, node.above, {**node.at_most, **side}),
                Node(node.rows[~goes_left], node.depth + 1, {**node.above, **side}, node.at_most),
            ]
    features, thresholds, lefts, rights = map(np.array, zip(*records, strict=True))
    return Tree(features, thresholds, lefts, rights, np.full(len(records), np.nan))
