"""Going through every forest of a small case, one by one."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod

from treelemma.impl.enumeration import shards
from treelemma.impl.enumeration.bags import combination_at, spread
from treelemma.impl.enumeration.cost import largest
from treelemma.impl.enumeration.exact import ratio
from treelemma.impl.enumeration.kernel.encoding import encode
from treelemma.impl.enumeration.kernel.layout import SPLITS
from treelemma.impl.enumeration.problem import Problem
from treelemma.impl.enumeration.results import Outcome
from treelemma.impl.enumeration.trees import Forest, Tree
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress

MOST_FORESTS = 2_000_000
MOST_LISTED = 20_000
MOST_LISTED_UNASKED = 1000


def every_tree(problem: Problem, progress: Progress) -> Iterator[tuple[Tree, int]]:
    """Each count vector's tree, as the kernel grows it, with the ways to draw it."""
    sample, plan = encode(problem, SPLITS), shards.plan(problem, 10_000)
    shards.prepare(sample, plan[0])
    for shard in plan:
        counts, weights, scale = shard.bags
        logs = shards.run(sample, shard, (shard.supports * len(weights), shard.support, 4))
        for place, group in enumerate(logs.reshape(shard.supports, len(weights), -1, 4)):
            vectors = spread(problem.size, combination_at(shard.first + place, shard.support), counts)
            for vector, log, weight in zip(vectors, group.tolist(), weights.tolist(), strict=True):
                yield Tree(vector, problem, log), weight * scale


def forest_count(problem: Problem, trees: int, *, ordered: bool) -> int:
    return int(problem.vectors**trees) if ordered else comb(problem.vectors + trees - 1, trees)


def fits(problem: Problem, trees: int, most: int, *, ordered: bool = True) -> bool:
    """Whether there are at most so many forests. One of over ten trees takes longer, and counts for more."""
    if problem.vectors > 1 and trees > (most.bit_length() if ordered else most):
        return False  # Without working out a huge number.
    return forest_count(problem, trees, ordered=ordered) * max(trees, 10) <= most * 10


def check_forests(problem: Problem, trees: int, most: int, *, ordered: bool = True) -> None:
    if not fits(problem, trees, most, ordered=ordered):
        fit = largest(lambda fewer: fits(problem, fewer, most, ordered=ordered), min(trees, most))
        raise InputError(
            f"With {problem.size} rows and B = {trees:,} there are too many forests to go through one by one; "
            f"the limit is {most:,}. " + (f"Up to B = {fit:,} fits." if fit else "Use fewer rows.")
        )


def every_forest(
    problem: Problem, trees: int, *, ordered: bool = True, progress: Progress
) -> Iterator[tuple[Forest, int]]:
    """Each forest, with the ways to draw it. Unless `ordered`, one forest stands for all orders of its trees."""
    check_forests(problem, trees, MOST_FORESTS, ordered=ordered)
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


def list_outcomes(problem: Problem, trees: int, progress: Progress) -> tuple[Outcome, ...]:
    outcomes, rows = [], range(problem.size)
    for forest, ways in every_forest(problem, trees, progress=progress):
        whole, partial = tuple(map(forest.predict, rows)), tuple(map(forest.predict_out_of_bag, rows))
        differ = tuple(row for row in rows if partial[row] is not None and partial[row] != whole[row])
        outcomes.append(Outcome(forest.counts, ratio(ways, problem.ways**trees), whole, partial, differ))
    return tuple(outcomes)
