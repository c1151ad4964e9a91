"""Forests with any votes. A law is a polynomial whose exponents are votes, so adding trees multiplies laws."""

from collections.abc import Mapping
from math import comb

from flint import fmpz, fmpz_mpoly, fmpz_mpoly_ctx

from treelemma.impl.enumeration.lattice import step_of
from treelemma.impl.enumeration.one_tree import Vote, VoteLaw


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
