"""Bagged forests, as operators that a statement can mention."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb, factorial, prod

from treelemma.spec.definitions import bagging, cart
from treelemma.spec.definitions.fitted import is_sample, rows, sample_of, targets
from treelemma.spec.definitions.lists import NUMBERS, entries, list_value, write_as_list
from treelemma.spec.definitions.points import size
from treelemma.spec.definitions.trees import TREE
from treelemma.spec.language import REAL, TRUTH, Expression, computed, law_of, naturals, variable
from treelemma.spec.language.operators import Computed, inductive
from treelemma.spec.language.sorts import Sort
from treelemma.spec.language.syntax import And
from treelemma.spec.language.values import Built, Law, Unsettled

BAGS = Sort("list of count vectors")
n, row, B, D = naturals("n row B D")
counts, bags = variable("counts", NUMBERS), variable("bags", BAGS)
has_row = And(is_sample, row < size(rows))

NoBags, AddBag = inductive(BAGS, NoBags=(), AddBag=(counts, bags))
write_as_list(NoBags, AddBag)

MOST_ROWS = 6  # The brute force goes through n^n sequences of draws.
MOST_BALLOTS = 500_000


def bags_of(*vectors: Expression) -> Expression:
    return AddBag(vectors[0], bags_of(*vectors[1:])) if vectors else NoBags()


def _bootstrap_law(size: int) -> dict[bagging.Counts, Fraction]:
    if size > MOST_ROWS:
        raise Unsettled(f"the spec lists the bootstraps of at most {MOST_ROWS} rows")
    return bagging.bootstrap_law(size)


@computed(n, returns=law_of(NUMBERS))
def Bootstrap(size: int) -> Law:
    """How often each of n rows comes up in n uniform draws with replacement."""
    law = _bootstrap_law(size)
    return Law(len(law), lambda: ((list_value(vector), chance) for vector, chance in law.items()))


@computed(counts, n, returns=TRUTH)
def is_count_vector(counts: Built, size: int) -> bool:
    """The list has a natural number for each of n rows, and they are not all 0."""
    vector = entries(counts)
    return (
        len(vector) == size and any(vector) and all(times >= 0 and times.denominator == 1 for times in vector)
    )


@computed(bags, n, returns=TRUTH)
def are_bags(bags: Built, size: int) -> bool:
    """There is at least one list, and each is a count vector for n rows."""
    return bool(bags.fields) and all(is_count_vector.compute(counts, size) for counts in entries(bags))


@computed(bags, row, returns=TRUTH)
def all_have_row(bags: Built, row: int) -> bool:
    """Each count vector has an entry for the row."""
    return all(len(entries(counts)) > row for counts in entries(bags))


is_forest = And(has_row, are_bags(bags, size(rows)))


def count_vector(counts: Built) -> bagging.Counts:
    return tuple(map(int, entries(counts)))


@computed(
    rows, targets, D, counts, returns=TREE, requires=And(is_sample, is_count_vector(counts, size(rows)))
)
def bagged_regression_tree(rows: Built, targets: Built, depth: int, counts: Built) -> Built:
    """The CART regression tree of depth at most D on the rows, each repeated as often as it was drawn."""
    sample = sample_of(rows, targets)
    drawn = bagging.in_bag(sample, count_vector(counts))
    return cart.grow(drawn, cart.Growth(cart.squared_error, depth)).labelled(cart.mean_target)


def _forest(rows: Built, targets: Built, depth: int, bags: Built) -> bagging.Forest:
    sample = sample_of(rows, targets)
    vectors = [count_vector(counts) for counts in entries(bags)]
    return bagging.bag(sample, vectors, cart.Growth(cart.class_impurity, depth), "hard")


@computed(rows, targets, D, bags, row, returns=REAL, requires=is_forest)
def forest_vote(rows: Built, targets: Built, depth: int, bags: Built, row: int) -> Fraction:
    """The class that the whole forest predicts for a row of the sample, by hard voting. Ties go to the least class."""
    forest = _forest(rows, targets, depth, bags)
    return forest.predict(forest.sample[row].features)


@computed(rows, targets, D, bags, row, returns=NUMBERS, requires=is_forest)
def oob_vote(rows: Built, targets: Built, depth: int, bags: Built, row: int) -> Built:
    """A list of the class that the row's OOB trees predict, by hard voting; empty if there is no such tree.
    Ties go to the least class."""
    predicted = _forest(rows, targets, depth, bags).predict_out_of_bag(row)
    return list_value([] if predicted is None else [predicted])


@computed(bags, row, returns=NUMBERS, requires=all_have_row(bags, row))
def oob_trees(bags: Built, row: int) -> Built:
    """The numbers of the trees that drew the row zero times."""
    vectors = [tuple(entries(counts)) for counts in entries(bags)]
    return list_value(bagging.out_of_bag(vectors, row))


def comparison_chances(
    sample: cart.Rows, trees: int, depth: int, voting: bagging.Voting, row: int
) -> dict[bagging.Comparison, Fraction]:
    """All that matters of a tree is its ballot and whether the row is OOB, and the trees' order does not."""
    kinds: dict[tuple[bagging.Ballot, bool], Fraction] = defaultdict(Fraction)
    for vector, chance in _bootstrap_law(len(sample)).items():
        tree = cart.grow(bagging.in_bag(sample, vector), cart.Growth(cart.class_impurity, depth))
        cast = bagging.ballot(tree.rows_beside(sample[row].features), cart.classes_of(sample), voting)
        kinds[cast, vector[row] == 0] += chance
    if comb(len(kinds) + trees - 1, trees) * trees > MOST_BALLOTS:
        raise Unsettled("there are too many forests for the spec to list")
    chances: dict[bagging.Comparison, Fraction] = defaultdict(Fraction)
    for forest in combinations_with_replacement(kinds, trees):
        partial, whole = [cast for cast, is_oob in forest if is_oob], [cast for cast, _ in forest]
        agrees = bool(partial) and bagging.winner(partial) == bagging.winner(whole)
        ways = (kinds[kind] ** times / factorial(times) for kind, times in Counter(forest).items())
        chances["agree" if agrees else "differ" if partial else "undefined"] += factorial(trees) * prod(ways)
    return chances


def _chance_operator(comparison: bagging.Comparison, voting: bagging.Voting) -> Computed:
    def chance(rows: Built, targets: Built, depth: int, trees: int, row: int) -> Fraction:
        return comparison_chances(sample_of(rows, targets), trees, depth, voting, row)[comparison]

    chance.__name__ = f"{comparison}_{voting}"
    chance.__doc__ = f"""The chance that a row's OOB prediction, beside the whole forest's, is “{comparison}”:
        B trees of depth at most D on independent bootstraps, with {voting} voting. Ties go to the least class."""
    return computed(rows, targets, D, B, row, returns=REAL, requires=And(has_row, B >= 1))(chance)


_COMPARISONS: tuple[bagging.Comparison, ...] = ("undefined", "agree", "differ")
_VOTINGS: tuple[bagging.Voting, ...] = ("hard", "soft")
CHANCE_OF = {
    (comparison, voting): _chance_operator(comparison, voting)
    for comparison in _COMPARISONS
    for voting in _VOTINGS
}
