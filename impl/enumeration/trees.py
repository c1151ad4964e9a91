"""One tree and one forest as objects, which users' events and statistics are given."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

from treelemma.impl.enumeration.problem import Point, Problem


class Split(NamedTuple):
    """Values at or below the threshold go left. A leaf is the tuple of its in-bag rows."""

    feature: int
    threshold: Fraction
    left: "Split | tuple[int, ...]"
    right: "Split | tuple[int, ...]"


Node = Split | tuple[int, ...]


@dataclass(frozen=True)
class Tree:
    """One tree: how often it drew each row, and what it grew."""

    counts: tuple[int, ...]
    _problem: Problem = field(repr=False, compare=False)
    _log: Sequence[Sequence[int]] = field(repr=False, compare=False)

    @cached_property
    def root(self) -> Node:
        cuts, features = {rows: cut for rows, *cut in self._log}, self._problem.features

        def node(rows: tuple[int, ...]) -> Node:
            cut = cuts.get(sum(1 << row for row in rows))
            if cut is None:
                return rows
            feature, below, above = cut
            threshold = (features[below][feature] + features[above][feature]) / 2
            left = tuple(row for row in rows if features[row][feature] <= threshold)
            return Split(feature, threshold, node(left), node(tuple(row for row in rows if row not in left)))

        return node(tuple(row for row, count in enumerate(self.counts) if count))

    @cached_property
    def splits(self) -> tuple[Split, ...]:
        """The root first, then its left side, then its right."""
        return tuple(node for node in _nodes(self.root) if isinstance(node, Split))

    @cached_property
    def leaves(self) -> tuple[tuple[int, ...], ...]:
        """Each leaf's in-bag rows, left to right."""
        return tuple(node for node in _nodes(self.root) if not isinstance(node, Split))

    @cached_property
    def _votes(self) -> dict[int, tuple[Fraction | int, ...]]:
        return {}

    def _vote(self, point: int) -> tuple[Fraction | int, ...]:
        """A share for each class or, for regression, the prediction alone."""
        if point not in self._votes:
            self._votes[point] = self._cast(self._problem.points[point])
        return self._votes[point]

    def _cast(self, values: Point) -> tuple[Fraction | int, ...]:
        problem, node = self._problem, self.root
        while isinstance(node, Split):
            node = node.left if values[node.feature] <= node.threshold else node.right
        drawn = [0] * len(problem.levels)
        for row in node:
            drawn[problem.labels[row]] += self.counts[row]
        if problem.voting == "hard":
            return tuple(int(label == drawn.index(max(drawn))) for label in range(len(drawn)))
        shares = tuple(Fraction(count, sum(drawn)) for count in drawn)
        return shares if problem.voting == "soft" else (sum(map(Fraction.__mul__, shares, problem.levels)),)


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Split):
        yield from _nodes(node.left)
        yield from _nodes(node.right)


@dataclass(frozen=True)
class Forest:
    """One outcome of bagging. Predictions are classes or, for regression, fractions."""

    trees: tuple[Tree, ...]

    @property
    def counts(self) -> tuple[tuple[int, ...], ...]:
        """Each tree's count vector."""
        return tuple(tree.counts for tree in self.trees)

    def predict(self, row: int | None = None, *, query: int | None = None) -> Hashable:
        """The prediction of all the trees, at a row or at a query point."""
        return _combine(self.trees, self.trees[0]._problem.point(row, query))

    def predict_out_of_bag(self, row: int) -> Hashable | None:
        """The prediction of the trees that did not draw the row; None if there are none."""
        point = self.trees[0]._problem.point(row, None)
        trees = [tree for tree in self.trees if not tree.counts[point]]
        return _combine(trees, point) if trees else None

    def compare(self, row: int) -> Literal["undefined", "agree", "differ"]:
        """How the row's out-of-bag prediction stands to the whole forest's."""
        partial = self.predict_out_of_bag(row)
        return "undefined" if partial is None else "agree" if partial == self.predict(row) else "differ"


def _combine(trees: Sequence[Tree], point: int) -> Hashable:
    totals = list(map(sum, zip(*[tree._vote(point) for tree in trees], strict=True)))
    problem = trees[0]._problem
    return (
        Fraction(totals[0], len(trees))
        if problem.voting == "mean"
        else problem.classes[totals.index(max(totals))]
    )
