"""From one tree's moments at a point to a regression forest's."""

from collections.abc import Sequence
from fractions import Fraction

from flint import fmpq, fmpz

from treelemma.impl.enumeration.convolution import equal_means
from treelemma.impl.enumeration.exact import ratio
from treelemma.impl.enumeration.one_tree import Moments, VoteLaw
from treelemma.impl.enumeration.results import Comparison, Limit, PointResult, RowResult


def _mean_and_variance(*parts: Moments) -> tuple[fmpq, fmpq]:
    ways = sum(part.ways for part in parts)
    mean = sum(fmpq(*part.first.as_integer_ratio()) for part in parts) / fmpq(ways)
    return mean, sum(fmpq(*part.second.as_integer_ratio()) for part in parts) / fmpq(ways) - mean**2


def at_point(inside: Moments, outside: Moments, trees: int) -> PointResult:
    mean, variance = _mean_and_variance(inside, outside)
    return PointResult(None, ratio(mean), ratio(variance, trees), Limit(ratio(mean), None, ()))


def _spread(inside: Moments, outside: Moments, trees: int) -> tuple[Fraction, Fraction]:
    """Given that some tree is out of bag: that prediction's variance, and its mean squared gap to the forest's.

    With k such trees the gap is (B − k)/B times the difference of two independent means, of k and B − k trees.
    """
    stay, either, chance = (
        fmpz(inside.ways),
        fmpz(inside.ways + outside.ways),
        fmpq(outside.ways, inside.ways + outside.ways),
    )

    def harmonic(low: int, high: int) -> fmpq:
        """Σ eitherʲ⁻ˡᵒʷ · stayʰⁱᵍʰ⁻¹⁻ʲ ÷ j over low ≤ j < high, by halves so that few products are long."""
        middle = (low + high) // 2
        if middle == low:
            return fmpq(1, low)
        return harmonic(low, middle) * stay ** (high - middle) + harmonic(middle, high) * either ** (
            middle - low
        )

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


def at_row(
    row: int, inside: Moments, outside: Moments, law: VoteLaw | None, sizes: Sequence[int], compared: int
) -> RowResult:
    """Exact equality is looked for in forests of up to `compared` trees, which needs the law."""
    by_trees, variance = [], None
    for trees in sizes:
        undefined, every = fmpz(inside.ways) ** trees, fmpz(inside.ways + outside.ways) ** trees
        agree = differ = gap = None
        if outside.ways:
            variance, gap = _spread(inside, outside, trees)
        if law and trees <= compared:
            equal = equal_means(law, trees)
            agree, differ = ratio(equal, every), ratio(every - undefined - equal, every)
        by_trees.append(Comparison(trees, ratio(undefined, every), agree, differ, gap))
    return RowResult(
        **vars(at_point(inside, outside, sizes[-1])),
        **vars(by_trees[-1]),
        row=row,
        infinite_out_of_bag=Limit(ratio(_mean_and_variance(outside)[0]), None, ()) if outside.ways else None,
        out_of_bag_variance=variance,
        by_trees=tuple(by_trees),
    )
