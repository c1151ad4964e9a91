"""The full law of a forest's votes at one point."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from flint import fmpz

from treelemma.impl.enumeration.convolution import sums_of
from treelemma.impl.enumeration.cost import largest
from treelemma.impl.enumeration.exact import ratio
from treelemma.impl.enumeration.lattice import Lattice
from treelemma.impl.enumeration.one_tree import Vote, VoteLaw
from treelemma.impl.errors import InputError

MOST_TOTALS = 500_000
MOST_BITS = 10**9  # In all the probabilities together.

# The votes for each class or, for regression, the sum of the predictions alone.
Totals = tuple[Fraction | int, ...]


class Votes(NamedTuple):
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


def joint_votes(law: VoteLaw, trees: int) -> dict[Votes, Fraction]:
    width = len(next(iter(law.overall)))
    votes = {(*vote, *[0] * width, 0): ways for vote, ways in law.in_bag.items()}
    votes |= {(*vote, *vote, 1): ways for vote, ways in law.out_of_bag.items()}
    return {
        Votes(_totals(total[:width], law.unit), _totals(total[width:-1], law.unit), total[-1]): chance
        for total, chance in _chances(law, votes, trees).items()
    }
