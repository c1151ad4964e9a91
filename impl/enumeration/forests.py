"""Every forest of a small case as an object, for listing and for events that users write."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import Literal, NamedTuple

from treelemma.impl.enumeration import shards
from treelemma.impl.enumeration.bags import combination_at, spread
from treelemma.impl.enumeration.cost import largest
from treelemma.impl.enumeration.kernel.encoding import encode
from treelemma.impl.enumeration.kernel.layout import SPLITS
from treelemma.impl.enumeration.problem import Point, Problem
from treelemma.impl.errors import InputError

MOST_FORESTS = 2_000_000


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


def every_tree(problem: Problem, progress: shards.Progress) -> Iterator[tuple[Tree, int]]:
    """Each count vector's tree, as the kernel grows it, with the ways to draw it."""
    sample, plan = encode(problem, SPLITS), shards.plan(problem, 10_000)
    shards.prepare(sample, plan[0], progress)
    for shard in plan:
        counts, weights, scale = shard.bags
        logs = shards.run(sample, shard, (shard.supports * len(weights), shard.support, 4))
        for place, group in enumerate(logs.reshape(shard.supports, len(weights), -1, 4)):
            vectors = spread(problem.size, combination_at(shard.first + place, shard.support), counts)
            for vector, log, weight in zip(vectors, group.tolist(), weights.tolist(), strict=True):
                yield Tree(vector, problem, log), weight * scale


def forest_count(problem: Problem, trees: int, *, ordered: bool) -> int:
    return int(problem.vectors**trees) if ordered else comb(problem.vectors + trees - 1, trees)


def every_forest(
    problem: Problem, trees: int, *, ordered: bool = True, most: int = MOST_FORESTS, progress: shards.Progress
) -> Iterator[tuple[Forest, int]]:
    """Each forest, with the ways to draw it. Unless `ordered`, one forest stands for all orders of its trees."""

    def fits(fewer: int) -> bool:
        # A forest takes time in proportion to its trees; the limit is meant for forests of up to ten.
        return forest_count(problem, fewer, ordered=ordered) * max(fewer, 10) <= most * 10

    if not fits(trees):
        fit = largest(fits, trees)
        remedy = (
            f"Forests of up to {fit:,} trees fit." if fit else "Even one tree is too much: use fewer rows."
        )
        raise InputError(
            f"{trees:,} trees on {problem.size} rows make too many forests to go through one by one; "
            f"the limit is {most:,}. {remedy}"
        )
    drawn: Iterator[tuple[tuple[Tree, int], ...]]
    if trees == 1:
        drawn = zip(every_tree(problem, progress))  # Streamed, as there may be millions.
    else:
        grown = sorted(every_tree(problem, progress), key=lambda pair: pair[0].counts, reverse=True)
        drawn = product(grown, repeat=trees) if ordered else combinations_with_replacement(grown, trees)
    total = forest_count(problem, trees, ordered=ordered)
    for done, pairs in enumerate(drawn):
        if done % 10_000 == 0:
            progress("Going through every forest", done, total)
        members, ways = zip(*pairs, strict=True)
        orders = (
            1 if ordered else factorial(trees) // prod(map(factorial, Counter(map(id, members)).values()))
        )
        yield Forest(members), orders * prod(ways)
