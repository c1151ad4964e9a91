"""Bootstrap counts, votes and the out-of-bag (OOB) set."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Literal

from treelemma.spec.definitions.cart import (
    Growth,
    Partition,
    Rows,
    classes_of,
    frequency,
    grow,
    majority,
    mean_target,
)
from treelemma.spec.definitions.impurity import mean

Counts = tuple[int, ...]  # How often each row was drawn for one tree.
Ballot = tuple[Fraction, ...]
Voting = Literal["hard", "soft", "mean"]  # The last is for regression.
Comparison = Literal["undefined", "agree", "differ"]


def bootstrap_law(size: int) -> dict[Counts, Fraction]:
    """Each count vector's chance, found by going through all size^size sequences of draws."""
    tally = Counter(tuple(map(draws.count, range(size))) for draws in product(range(size), repeat=size))
    return {counts: Fraction(ways, size**size) for counts, ways in tally.items()}


def in_bag(sample: Rows, counts: Counts) -> Rows:
    return [row for row, times in zip(sample, counts, strict=True) for _ in range(times)]


def out_of_bag(bags: Sequence[Counts], row: int) -> list[int]:
    """The trees that drew the row zero times."""
    return [tree for tree, counts in enumerate(bags) if counts[row] == 0]


def ballot(leaf: Rows, labels: Sequence[Fraction], voting: Voting) -> Ballot:
    """What one tree gives each class: all to its leaf's majority, or the leaf's frequencies."""
    if voting == "hard":
        return tuple(Fraction(label == majority(leaf)) for label in labels)
    return tuple(frequency(leaf, label) for label in labels)


def winner(ballots: Sequence[Ballot]) -> int:
    """The position of the class with the greatest total. Ties go to the least class."""
    totals = [sum(shares) for shares in zip(*ballots, strict=True)]
    return totals.index(max(totals))


def vote(leaves: Sequence[Rows], voting: Voting) -> Fraction:
    """The prediction made from one leaf of each tree."""
    if voting == "mean":
        return mean([mean_target(leaf) for leaf in leaves])
    labels = classes_of([row for leaf in leaves for row in leaf])
    return labels[winner([ballot(leaf, labels, voting) for leaf in leaves])]


@dataclass(frozen=True)
class Forest:
    sample: Rows
    bags: Sequence[Counts]
    trees: Sequence[Partition]
    voting: Voting

    def predict(self, features: Sequence[Fraction]) -> Fraction:
        return vote([tree.rows_beside(features) for tree in self.trees], self.voting)

    def predict_out_of_bag(self, row: int) -> Fraction | None:
        """The vote of just the trees that did not draw the row; undefined when there is none."""
        leaves = [
            self.trees[tree].rows_beside(self.sample[row].features) for tree in out_of_bag(self.bags, row)
        ]
        return vote(leaves, self.voting) if leaves else None

    def compare(self, row: int) -> Comparison:
        """How the row's OOB prediction stands to the whole forest's."""
        partial = self.predict_out_of_bag(row)
        if partial is None:
            return "undefined"
        return "agree" if partial == self.predict(self.sample[row].features) else "differ"


def bag(sample: Rows, bags: Sequence[Counts], growth: Growth, voting: Voting) -> Forest:
    return Forest(sample, bags, [grow(in_bag(sample, counts), growth) for counts in bags], voting)


def all_forests(
    sample: Rows, trees: int, growth: Growth, voting: Voting, law: dict[Counts, Fraction] | None = None
) -> Iterator[tuple[Forest, Fraction]]:
    """Every forest of independently drawn trees, with its chance. Bags are bootstraps unless a law is given."""
    law = law or bootstrap_law(len(sample))
    grown = {counts: grow(in_bag(sample, counts), growth) for counts in law}
    for bags in product(law, repeat=trees):
        chance = Fraction(1)
        for counts in bags:
            chance *= law[counts]
        yield Forest(sample, bags, [grown[counts] for counts in bags], voting), chance
