"""Forests whose trees each cast a whole vote for one of two classes, in time linear in the number of trees.

The coefficients of high powers of short polynomials come one at a time, and in constant memory.
"""

from collections import deque
from collections.abc import Iterator
from itertools import chain, count, islice, repeat
from math import comb, prod

from flint import fmpz, fmpz_poly

from treelemma.impl.enumeration.one_tree import VoteLaw


def applies(law: VoteLaw) -> bool:
    return all(len(vote) <= 2 and law.unit in vote for vote in law.overall)


def _ways(law: VoteLaw, label: int) -> tuple[int, int]:
    """In bag and out of bag, the ways to vote for the class."""
    inside, outside = (
        sum(ways for vote, ways in side.items() if vote.index(law.unit) == label)
        for side in (law.in_bag, law.out_of_bag)
    )
    return inside, outside


def _needed(label: int, trees: int) -> int:
    return trees // 2 + 1 if label else (trees + 1) // 2


def _tail(against: int, behind: int, trees: int, needed: int) -> fmpz:
    """The ways for at least `needed` of the trees to be behind the class."""
    return sum(islice(power_product((fmpz_poly([against, behind]), trees)), needed, trees + 1), fmpz(0))


def forest_wins(law: VoteLaw, label: int, trees: int) -> fmpz:
    """The ways to draw a forest that predicts the class."""
    return _tail(sum(_ways(law, 1 - label)), sum(_ways(law, label)), trees, _needed(label, trees))


def both_win(law: VoteLaw, label: int, trees: int) -> fmpz:
    """The ways to draw a forest that predicts the class, and whose out-of-bag trees exist and do too.

    Let z's power be 1 plus what a tree adds to the class's out-of-bag lead, and U and V the polynomials of the
    trees for and against it. The forests that it wins make H = Σ C(B,t) Uᵗ Vᴮ⁻ᵗ over t ≥ h. That is Wᴮ times
    an incomplete beta function of U/W, where W = U + V, so W·H′ = B·W′·H + h·C(B,h)·Uʰ⁻¹·Vᴮ⁻ʰ·(U′V − UV′).
    """
    (own_in, own_out), (other_in, other_out) = _ways(law, label), _ways(law, 1 - label)
    needed, wins = _needed(label, trees), forest_wins(law, label, trees)
    undefined = _tail(other_in, own_in, trees, needed)
    if not other_out:
        return wins - undefined
    behind, against = fmpz_poly([0, own_in, own_out]), fmpz_poly([other_out, other_in])
    either = behind + against
    turn = behind.derivative() * against - behind * against.derivative()
    forcing = power_product(
        (behind, needed - 1), (against, trees - needed), (turn, 1), scale=needed * comb(trees, needed)
    )
    leads = solution(either, trees * either.derivative(), fmpz(0), forcing)
    # Class 1 loses with a lead of 0, which takes in the forests with no out-of-bag tree; class 0 does not.
    return wins - sum(islice(leads, trees + label), fmpz(0)) - (0 if label else undefined)


def solution(slope: fmpz_poly, factor: fmpz_poly, first: fmpz, forcing: Iterator[fmpz]) -> Iterator[fmpz]:
    """The coefficients of the integer series y with slope·y′ = factor·y + forcing, given y(0); slope(0) ≠ 0."""
    reach = max(slope.degree(), factor.degree() + 1, 1)
    terms = [(factor[back], slope[back + 1]) for back in range(reach)]
    recent = deque([first], maxlen=reach)
    for power in count():
        yield recent[0]
        total = next(forcing)
        for back, (coefficient, (plain, differentiated)) in enumerate(zip(recent, terms, strict=False)):
            total += coefficient * (plain - (power - back) * differentiated)
        recent.appendleft(total // (slope[0] * (power + 1)))


def power_product(*factors: tuple[fmpz_poly, int], scale: int = 1) -> Iterator[fmpz]:
    """The coefficients of `scale` times each polynomial to its power, then zeros for ever."""
    zeros, shift, parts = repeat(fmpz(0)), 0, []
    for polynomial, power in factors:
        if power and polynomial.is_zero():
            return zeros
        if power:
            low = next(place for place in count() if polynomial[place])
            shift += low * power
            parts.append((polynomial.right_shift(low), power))
    # The product y has y′/y = Σ power · part′/part.
    slope = prod((part for part, _ in parts), start=fmpz_poly([1]))
    factor = sum((power * part.derivative() * (slope // part) for part, power in parts), fmpz_poly())
    first = prod((part[0] ** power for part, power in parts), start=fmpz(scale))
    return chain(islice(zeros, shift), solution(slope, factor, first, zeros))
