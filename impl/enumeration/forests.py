"""Going through every forest of a small case, as the objects that users' events and statistics are given."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import Literal, NamedTuple

from treelemma.impl.enumeration.bags import combination_at, spread
from treelemma.impl.enumeration.convolution import Totals
from treelemma.impl.enumeration.encoding import SPLITS, encode, mask
from treelemma.impl.enumeration.one_tree import plan_shards, run_shard
from treelemma.impl.enumeration.problem import BaggingProblem, Point, largest
from treelemma.impl.enumeration.results import ForestOutcome, ratio
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress

MOST_FORESTS = 2_000_000
MOST_LISTED = 20_000
MOST_LISTED_UNASKED = 1000


class SplitNode(NamedTuple):
    """Values at or below the threshold go left. A leaf is the tuple of its in-bag rows."""

    feature: int
    threshold: Fraction
    left: "SplitNode | tuple[int, ...]"
    right: "SplitNode | tuple[int, ...]"


Node = SplitNode | tuple[int, ...]


@dataclass(frozen=True)
class BaggedTree:
    """One tree: how often it drew each row, and what it grew."""

    counts: tuple[int, ...]
    _problem: BaggingProblem = field(repr=False, compare=False)
    _log: Sequence[Sequence[int]] = field(repr=False, compare=False)
    _votes: dict[int, Totals] = field(repr=False, compare=False, default_factory=dict)  # By point.

    @cached_property
    def root(self) -> Node:
        cuts, features = {rows: cut for rows, *cut in self._log}, self._problem.features

        def node(rows: tuple[int, ...]) -> Node:
            cut = cuts.get(mask(rows))
            if cut is None:
                return rows
            feature, below, above = cut
            threshold = (features[below][feature] + features[above][feature]) / 2
            left = tuple(row for row in rows if features[row][feature] <= threshold)
            right = tuple(row for row in rows if row not in left)
            return SplitNode(feature, threshold, node(left), node(right))

        return node(tuple(row for row, count in enumerate(self.counts) if count))

    @cached_property
    def splits(self) -> tuple[SplitNode, ...]:
        """The root first, then its left side, then its right."""
        return tuple(node for node in _nodes(self.root) if isinstance(node, SplitNode))

    @cached_property
    def leaves(self) -> tuple[tuple[int, ...], ...]:
        """Each leaf's in-bag rows, left to right."""
        return tuple(node for node in _nodes(self.root) if not isinstance(node, SplitNode))

    def _vote(self, point: int) -> Totals:
        """A share for each class or, for regression, the prediction alone."""
        if point not in self._votes:
            self._votes[point] = self._cast(self._problem.points[point])
        return self._votes[point]

    def _cast(self, values: Point) -> Totals:
        # Thresholds and points are fractions, which the routers of fitted models would round to floats.
        problem, node = self._problem, self.root
        while isinstance(node, SplitNode):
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
    if isinstance(node, SplitNode):
        yield from _nodes(node.left)
        yield from _nodes(node.right)


@dataclass(frozen=True)
class BaggedForest:
    """One outcome of bagging. Predictions are classes or, for regression, fractions."""

    trees: tuple[BaggedTree, ...]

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


def _combine(trees: Sequence[BaggedTree], point: int) -> Hashable:
    totals = list(map(sum, zip(*[tree._vote(point) for tree in trees], strict=True)))
    problem = trees[0]._problem
    if problem.voting == "mean":
        return Fraction(totals[0], len(trees))
    return problem.classes[totals.index(max(totals))]


def every_tree(problem: BaggingProblem) -> Iterator[tuple[BaggedTree, int]]:
    """Each count vector's tree, as the kernel grows it, with the ways to draw it."""
    sample = encode(problem, SPLITS)
    for shard in plan_shards(problem, 10_000):
        counts, weights, scale = shard.bags
        logs = run_shard(sample, shard, (shard.supports * len(weights), shard.support, 4))
        for place, group in enumerate(logs.reshape(shard.supports, len(weights), -1, 4)):
            vectors = spread(problem.size, combination_at(shard.first + place, shard.support), counts)
            for vector, log, weight in zip(vectors, group.tolist(), weights.tolist(), strict=True):
                yield BaggedTree(vector, problem, log), weight * scale


def forest_count(problem: BaggingProblem, trees: int, *, ordered: bool) -> int:
    return int(problem.vectors**trees) if ordered else comb(problem.vectors + trees - 1, trees)


def fits(problem: BaggingProblem, trees: int, most: int, *, ordered: bool = True) -> bool:
    """Whether there are at most so many forests. One of over ten trees takes longer, and counts for more."""
    if problem.vectors > 1 and trees > (most.bit_length() if ordered else most):
        return False  # Without working out a huge number.
    return forest_count(problem, trees, ordered=ordered) * max(trees, 10) <= most * 10


def check_forests(problem: BaggingProblem, trees: int, most: int, *, ordered: bool = True) -> None:
    if not fits(problem, trees, most, ordered=ordered):
        fit = largest(lambda fewer: fits(problem, fewer, most, ordered=ordered), min(trees, most))
        raise InputError(
            f"With {problem.size} rows and B = {trees:,} there are too many forests to go through one by one; "
            f"the limit is {most:,}. " + (f"Up to B = {fit:,} fits." if fit else "Use fewer rows.")
        )


def every_forest(
    problem: BaggingProblem, trees: int, *, ordered: bool = True, progress: Progress
) -> Iterator[tuple[BaggedForest, int]]:
    """Each forest, with the ways to draw it. Unless `ordered`, one forest stands for all orders of its trees."""
    check_forests(problem, trees, MOST_FORESTS, ordered=ordered)
    drawn: Iterator[tuple[tuple[BaggedTree, int], ...]]
    if trees == 1:
        drawn = zip(every_tree(problem))  # Streamed, as there may be millions.
    else:
        grown = sorted(every_tree(problem), key=lambda pair: pair[0].counts, reverse=True)
        drawn = product(grown, repeat=trees) if ordered else combinations_with_replacement(grown, trees)
    total = forest_count(problem, trees, ordered=ordered)
    for done, pairs in enumerate(drawn):
        if done % 10_000 == 0:
            progress("Going through every forest", done, total)
        members, ways = zip(*pairs, strict=True)
        orders = (
            1 if ordered else factorial(trees) // prod(map(factorial, Counter(map(id, members)).values()))
        )
        yield BaggedForest(members), orders * prod(ways)


def list_outcomes(problem: BaggingProblem, trees: int, progress: Progress) -> Iterator[ForestOutcome]:
    rows = range(problem.size)
    for forest, ways in every_forest(problem, trees, progress=progress):
        whole, partial = tuple(map(forest.predict, rows)), tuple(map(forest.predict_out_of_bag, rows))
        differ = tuple(row for row in rows if partial[row] is not None and partial[row] != whole[row])
        yield ForestOutcome(forest.counts, ratio(ways, problem.ways**trees), whole, partial, differ)
