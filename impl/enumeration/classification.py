"""From one tree's law at a point to a classification forest's."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

from flint import fmpz

from treelemma.impl.enumeration import convolution, two_classes
from treelemma.impl.enumeration.exact import ratio
from treelemma.impl.enumeration.one_tree import Vote, VoteLaw
from treelemma.impl.enumeration.results import Comparison, Limit, PointResult, RowResult


def agreement(law: VoteLaw, trees: int) -> tuple[Fraction, Fraction, Fraction]:
    """The chances that the out-of-bag prediction is undefined, agrees and differs."""
    method = two_classes if two_classes.applies(law) else convolution
    labels = range(len(next(iter(law.overall))))
    agree = sum(method.both_win(law, label, trees) for label in labels)
    undefined, every = fmpz(sum(law.in_bag.values())) ** trees, fmpz(law.ways) ** trees
    return ratio(undefined, every), ratio(agree, every), ratio(every - undefined - agree, every)


def limit(votes: Mapping[Vote, int], classes: Sequence[Hashable]) -> Limit:
    shares = [sum(vote[label] * ways for vote, ways in votes.items()) for label in range(len(classes))]
    leaders = tuple(name for name, share in zip(classes, shares, strict=True) if share == max(shares))
    mean_vote = {name: ratio(share, sum(shares)) for name, share in zip(classes, shares, strict=True)}
    return Limit(leaders[0], mean_vote, leaders if len(leaders) > 1 else ())


def at_point(law: VoteLaw, classes: Sequence[Hashable], trees: int) -> PointResult:
    method, every = two_classes if two_classes.applies(law) else convolution, fmpz(law.ways) ** trees
    wins = [method.forest_wins(law, label, trees) for label in range(1, len(classes))]
    forest = {
        name: ratio(ways, every) for name, ways in zip(classes, [every - sum(wins), *wins], strict=True)
    }
    return PointResult(forest, None, None, limit(law.overall, classes))


def at_row(row: int, law: VoteLaw, classes: Sequence[Hashable], sizes: Sequence[int]) -> RowResult:
    by_trees = tuple(Comparison(trees, *agreement(law, trees), None) for trees in sizes)
    return RowResult(
        **vars(at_point(law, classes, sizes[-1])),
        **vars(by_trees[-1]),
        row=row,
        infinite_out_of_bag=limit(law.out_of_bag, classes) if law.out_of_bag else None,
        out_of_bag_variance=None,
        by_trees=by_trees,
    )
