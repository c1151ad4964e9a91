"""From one tree's law at a point to the forest's prediction there, and how the out-of-bag one stands to it."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

from flint import fmpq, fmpz

from treelemma.impl.enumeration import convolution, two_classes
from treelemma.impl.enumeration.one_tree import Moments, Vote, VoteLaw
from treelemma.impl.enumeration.results import (
    InfiniteForest,
    OutOfBagComparison,
    PointResult,
    RowResult,
    ratio,
)


def agreement(law: VoteLaw, trees: int) -> tuple[Fraction, Fraction, Fraction]:
    """The chances that the out-of-bag prediction is undefined, agrees and differs."""
    method = two_classes if two_classes.applies(law) else convolution
    labels = range(len(next(iter(law.overall))))
    agree = sum(method.both_win(law, label, trees) for label in labels)
    undefined, every = fmpz(sum(law.in_bag.values())) ** trees, fmpz(law.ways) ** trees
    return ratio(undefined, every), ratio(agree, every), ratio(every - undefined - agree, every)


def limit(votes: Mapping[Vote, int], classes: Sequence[Hashable]) -> InfiniteForest:
    shares = [sum(vote[label] * ways for vote, ways in votes.items()) for label in range(len(classes))]
    leaders = tuple(name for name, share in zip(classes, shares, strict=True) if share == max(shares))
    mean_vote = {name: ratio(share, sum(shares)) for name, share in zip(classes, shares, strict=True)}
    return InfiniteForest(leaders[0], mean_vote, leaders if len(leaders) > 1 else ())


def classification_at_point(law: VoteLaw, classes: Sequence[Hashable], trees: int) -> PointResult:
    method, every = two_classes if two_classes.applies(law) else convolution, fmpz(law.ways) ** trees
    wins = [method.forest_wins(law, label, trees) for label in range(1, len(classes))]
    forest = {
        name: ratio(ways, every) for name, ways in zip(classes, [every - sum(wins), *wins], strict=True)
    }
    return PointResult(forest, None, None, limit(law.overall, classes))


def classification_at_row(
    row: int, law: VoteLaw, classes: Sequence[Hashable], sizes: Sequence[int]
) -> RowResult:
    by_trees = tuple(OutOfBagComparison(trees, *agreement(law, trees), None) for trees in sizes)
    return RowResult(
        **vars(classification_at_point(law, classes, sizes[-1])),
        **vars(by_trees[-1]),
        row=row,
        infinite_out_of_bag=limit(law.out_of_bag, classes) if law.out_of_bag else None,
        out_of_bag_variance=None,
        by_trees=by_trees,
    )


def _mean_and_variance(*parts: Moments) -> tuple[fmpq, fmpq]:
    ways = fmpq(sum(part.ways for part in parts))
    mean = sum(part.first for part in parts) / ways
    return mean, sum(part.second for part in parts) / ways - mean**2


def regression_at_point(inside: Moments, outside: Moments, trees: int) -> PointResult:
    mean, variance = _mean_and_variance(inside, outside)
    return PointResult(None, ratio(mean), ratio(variance, trees), InfiniteForest(ratio(mean), None, ()))


def _variance_and_gap(inside: Moments, outside: Moments, trees: int) -> tuple[Fraction, Fraction]:
    """Given that some tree is out of bag: that prediction's variance, and its mean squared gap to the forest's.

    With k such trees the gap is (B − k)/B times the difference of two independent means, of k and B − k trees.
    """
    stay, either = fmpz(inside.ways), fmpz(inside.ways + outside.ways)
    chance = fmpq(outside.ways, either)

    def harmonic(low: int, high: int) -> fmpq:
        """Σ eitherʲ⁻ˡᵒʷ · stayʰⁱᵍʰ⁻¹⁻ʲ ÷ j over low ≤ j < high, by halves so that few products are long."""
        middle = (low + high) // 2
        if middle == low:
            return fmpq(1, low)
        lower, upper = harmonic(low, middle), harmonic(middle, high)
        return lower * stay ** (high - middle) + upper * either ** (middle - low)

    # The means of 1/k, k and k², given k > 0. The first uses Σ C(B,k) qᵏ pᴮ⁻ᵏ ÷ k = Σ pᴮ⁻ʲ ((p + q)ʲ − pʲ) ÷ j.
    defined = either**trees - stay**trees
    mean_inverse = (either * harmonic(1, trees + 1) - stay**trees * fmpq.harmonic(trees)) / defined
    mean = trees * chance * fmpq(either**trees, defined)
    mean_square = mean * (1 + (trees - 1) * chance)
    (mean_in, variance_in), (mean_out, variance_out) = _mean_and_variance(inside), _mean_and_variance(outside)
    gap = (
        variance_out * (trees**2 * mean_inverse - 2 * trees + mean)
        + variance_in * (trees - mean)
        + (mean_out - mean_in) ** 2 * (trees**2 - 2 * trees * mean + mean_square)
    )
    return ratio(variance_out * mean_inverse), ratio(gap, trees**2)


def regression_at_row(
    row: int, inside: Moments, outside: Moments, law: VoteLaw | None, sizes: Sequence[int], compared: int
) -> RowResult:
    """Exact equality is looked for in forests of up to `compared` trees, which needs the law."""
    by_trees, variance = [], None
    settled = InfiniteForest(ratio(outside.first, outside.ways), None, ()) if outside.ways else None
    for trees in sizes:
        undefined, every = fmpz(inside.ways) ** trees, fmpz(inside.ways + outside.ways) ** trees
        agree = differ = gap = None
        if outside.ways:
            variance, gap = _variance_and_gap(inside, outside, trees)
        if law and trees <= compared:
            equal = convolution.equal_means(law, trees)
            agree, differ = ratio(equal, every), ratio(every - undefined - equal, every)
        by_trees.append(OutOfBagComparison(trees, ratio(undefined, every), agree, differ, gap))
    return RowResult(
        **vars(regression_at_point(inside, outside, sizes[-1])),
        **vars(by_trees[-1]),
        row=row,
        infinite_out_of_bag=settled,
        out_of_bag_variance=variance,
        by_trees=tuple(by_trees),
    )
