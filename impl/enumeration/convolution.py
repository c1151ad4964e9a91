"""Forests with any votes. A law is a polynomial whose exponents are votes, so adding trees multiplies laws."""

from collections.abc import Mapping
from fractions import Fraction
from math import comb
from typing import NamedTuple

from flint import fmpz, fmpz_mpoly, fmpz_mpoly_ctx

from treelemma.impl.enumeration.one_tree import Lattice, Vote, VoteLaw, step_of
from treelemma.impl.enumeration.problem import largest
from treelemma.impl.enumeration.results import ratio
from treelemma.impl.errors import InputError

MOST_TOTALS = 500_000
MOST_BITS = 10**9  # In all the probabilities together.

# The votes for each class or, for regression, the sum of the predictions alone.
Totals = tuple[Fraction | int, ...]


def polynomial(law: Mapping[Vote, int], dimensions: int) -> fmpz_mpoly:
    return fmpz_mpoly_ctx.get(("v", dimensions)).from_dict(dict(law))


class _Leads:
    """One tree's law of how far a class leads each other class, shifted and scaled to the least naturals."""

    def __init__(self, law: VoteLaw, label: int) -> None:
        votes = list(law.overall)
        self.rivals = [other for other in range(len(votes[0])) if other != label]
        self.label = label
        leads = [[vote[label] - vote[rival] for vote in votes] for rival in self.rivals]
        self.floors = [min(lead) for lead in leads]
        self.steps = list(map(step_of, leads))
        shifted = [
            [(value - floor) // step for value in lead]
            for lead, floor, step in zip(leads, self.floors, self.steps, strict=True)
        ]
        exponents = dict(zip(votes, zip(*shifted, strict=True), strict=True))
        self.in_bag, self.out_of_bag = (
            polynomial({exponents[vote]: ways for vote, ways in side.items()}, len(self.rivals))
            for side in (law.in_bag, law.out_of_bag)
        )

    def winning(self, sums: fmpz_mpoly, trees: int) -> fmpz_mpoly:
        """The terms of a law of so many trees in which the class wins: those that a monomial divides."""
        least = tuple(
            max(0, -((floor * trees - (rival < self.label)) // step))
            for rival, floor, step in zip(self.rivals, self.floors, self.steps, strict=True)
        )
        corner = polynomial({least: 1}, len(least))
        return sums // corner * corner


def _total(law: fmpz_mpoly) -> fmpz:
    return sum(law.coeffs(), fmpz(0))


def forest_wins(law: VoteLaw, label: int, trees: int) -> fmpz:
    """The ways to draw a forest that predicts the class."""
    leads = _Leads(law, label)
    return _total(leads.winning((leads.in_bag + leads.out_of_bag) ** trees, trees))


def both_win(law: VoteLaw, label: int, trees: int) -> fmpz:
    """The ways to draw a forest that predicts the class, and whose out-of-bag trees exist and do too."""
    leads = _Leads(law, label)
    outside, forests = leads.out_of_bag**0, leads.out_of_bag * 0
    # Horner's rule for Σ C(B,k) · winning(outsideᵏ) · insideᴮ⁻ᵏ over k ≥ 1.
    for left_out in range(1, trees + 1):
        outside = outside * leads.out_of_bag
        forests = forests * leads.in_bag + leads.winning(outside, left_out) * comb(trees, left_out)
    return _total(leads.winning(forests, trees))


def equal_means(law: VoteLaw, trees: int) -> fmpz:
    """For regression: the ways to draw a forest whose out-of-bag trees exist and have the forest's mean."""
    (floor,) = min(law.overall)
    inside, outside = (
        polynomial({(value - floor,): ways for (value,), ways in side.items()}, 1)
        for side in (law.in_bag, law.out_of_bag)
    )
    total = _total(outside) ** trees
    for left_out in range(1, trees):
        others = (inside ** (trees - left_out)).to_dict()
        for (value,), ways in (outside**left_out).terms():
            matching, remainder = divmod(value * (trees - left_out), left_out)
            if not remainder:
                total += comb(trees, left_out) * ways * others.get((matching,), 0)
    return total


def sums_of(law: Mapping[Vote, int], trees: int) -> dict[Vote, fmpz]:
    """The ways for so many trees to reach each sum of votes."""
    floors = [min(values) for values in zip(*law, strict=True)]
    shifted = {tuple(map(int.__sub__, vote, floors)): ways for vote, ways in law.items()}
    return {
        tuple(int(value) + floor * trees for value, floor in zip(total, floors, strict=True)): ways
        for total, ways in (polynomial(shifted, len(floors)) ** trees).terms()
    }


class JointVotes(NamedTuple):
    """A forest's votes at a row."""

    forest: Totals
    out_of_bag: Totals
    trees_out_of_bag: int


def _chances(law: VoteLaw, votes: Mapping[Vote, int], trees: int) -> dict[Vote, Fraction]:
    lattice = Lattice(votes)

    def fits(fewer: int) -> bool:
        count = lattice.most_sums(fewer)
        return count <= MOST_TOTALS and count * fewer * law.ways.bit_length() <= MOST_BITS

    if not fits(trees):
        raise InputError(
            f"The votes of {trees:,} trees have too long a law: the limit is {MOST_TOTALS:,} entries and "
            f"{MOST_BITS:,} bits in all. Up to {largest(fits, trees):,} trees fit."
        )
    every = fmpz(law.ways) ** trees
    return {total: ratio(ways, every) for total, ways in sorted(sums_of(votes, trees).items())}


def _totals(vote: Vote, unit: int) -> Totals:
    return tuple(Fraction(value, unit) if value % unit else value // unit for value in vote)


def forest_votes(law: VoteLaw, trees: int) -> dict[Totals, Fraction]:
    return {_totals(total, law.unit): chance for total, chance in _chances(law, law.overall, trees).items()}


def joint_votes(law: VoteLaw, trees: int) -> dict[JointVotes, Fraction]:
    width = len(next(iter(law.overall)))
    votes = {(*vote, *[0] * width, 0): ways for vote, ways in law.in_bag.items()}
    votes |= {(*vote, *vote, 1): ways for vote, ways in law.out_of_bag.items()}
    return {
        JointVotes(_totals(total[:width], law.unit), _totals(total[width:-1], law.unit), total[-1]): chance
        for total, chance in _chances(law, votes, trees).items()
    }
