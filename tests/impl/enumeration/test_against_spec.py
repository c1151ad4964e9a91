"""The kernel and the convolutions against the spec's brute force, on generated samples."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from math import comb

import pytest

from treelemma.impl.enumeration import analysis, count_vectors, one_tree, oob_chances
from treelemma.impl.enumeration.analysis import analyse
from treelemma.impl.enumeration.encoding import LANES
from treelemma.impl.enumeration.forests import every_forest, every_tree
from treelemma.impl.enumeration.problem import BaggingProblem
from treelemma.impl.progress import silent
from treelemma.spec.definitions import bagging, cart


@pytest.fixture(params=["interpreted", "compiled"])
def kernel(request, monkeypatch):
    monkeypatch.setattr(one_tree, "INTERPRETED_WORK", 10**9 if request.param == "interpreted" else 0)
    return request.param


def generated(seed, size, voting):
    """Few distinct values, so that ties, repeats and points on thresholds are common."""
    chance = random.Random(f"{seed} {size} {voting}")
    width, spread = chance.randint(1, 3), chance.choice([2, 3, 6])

    def point(unit):
        return tuple(Fraction(chance.randrange(spread * unit), 10 * unit) for _ in range(width))

    if voting == "mean":
        scale = chance.choice([1, Fraction(1, 7), 10**30])
        # The small terms make gains that differ only far beyond a float's precision.
        targets = [chance.randrange(-1, 3) * scale + chance.randrange(2) * (scale > 1) for _ in range(size)]
    else:
        classes = chance.choice([2, 2, 3, 4])
        targets = [chance.randrange(classes) for _ in range(size)]
    return BaggingProblem(
        features=tuple(point(1) for _ in range(size)),
        targets=tuple(map(Fraction, targets)),
        voting=voting,
        depth=chance.choice([0, 1, 1, 2, 2, None]),
        min_leaf=chance.choice([1, 1, 1, 2, 3]),
        subsample=chance.choice([None, None, None, chance.randint(1, size)]),
        queries=(point(2), point(2)),
    )


def in_spec_terms(problem):
    sample = [cart.Row(*row) for row in zip(problem.features, problem.targets, strict=True)]
    impurity = cart.squared_error if problem.voting == "mean" else cart.class_impurity
    if problem.subsample:
        chance = Fraction(1, comb(problem.size, problem.subsample))
        subsets = combinations(range(problem.size), problem.subsample)
        law = {tuple(int(row in subset) for row in range(problem.size)): chance for subset in subsets}
    else:
        law = bagging.bootstrap_law(problem.size)
    return sample, cart.Growth(impurity, problem.depth, problem.min_leaf), law


def law_of(pairs):
    law = Counter()
    for value, chance in pairs:
        law[value] += chance
    return law


def mean(pairs):
    law = law_of(pairs)
    return sum(value * chance for value, chance in law.items()) / law.total()


def variance(pairs):
    pairs = list(pairs)
    return mean((value**2, chance) for value, chance in pairs) - mean(pairs) ** 2


def assert_matches(problem, trees):
    sample, growth, law = in_spec_terms(problem)
    forests = list(bagging.all_forests(sample, trees, growth, problem.voting, law))
    found = analyse(problem, trees, jobs=1)
    whole = [[(forest.predict(point), chance) for forest, chance in forests] for point in problem.points]
    for predictions, result in zip(whole, found.rows + found.queries, strict=True):
        if problem.voting == "mean":
            assert (result.mean, result.variance) == (mean(predictions), variance(predictions))
        else:
            assert +Counter(result.forest) == law_of(predictions)
    for row in found.rows:
        partial = [forest.predict_out_of_bag(row.row) for forest, _ in forests]
        both = [(own, *full) for own, full in zip(partial, whole[row.row], strict=True) if own is not None]
        assert row.undefined == 1 - sum(chance for *_, chance in both)
        if found.laws:
            assert row.agree == sum(chance for own, full, chance in both if own == full)
            assert row.differ == sum(chance for own, full, chance in both if own != full)
        if problem.voting == "mean" and both:
            assert row.infinite_out_of_bag.prediction == mean((own, chance) for own, _, chance in both)
            assert row.out_of_bag_variance == variance((own, chance) for own, _, chance in both)
            assert row.squared_gap == mean(((own - full) ** 2, chance) for own, full, chance in both)


@pytest.mark.parametrize("size", range(1, 6))
def test_count_vectors_are_the_bootstrap_law(size):
    vectors = list(count_vectors(size))
    assert dict(vectors) == bagging.bootstrap_law(size)
    assert len(vectors) == comb(2 * size - 1, size)


def test_two_rows():
    first, second = oob_chances([[0], [1]], [0, 1], trees=2, depth=0, voting="hard")
    assert (first.differ, first.agree, first.undefined) == (Fraction(3, 8), Fraction(1, 16), Fraction(9, 16))
    assert second.differ == 0
    assert oob_chances([[0], [1]], [0, 1], trees=2, depth=0, voting="soft")[0].differ == Fraction(1, 8)


@pytest.mark.parametrize("voting", ["hard", "soft", "mean"])
@pytest.mark.parametrize("seed", range(8))
def test_one_tree(seed, voting, kernel):
    assert_matches(generated(seed + 100 * (kernel == "compiled"), 4 + seed % 2, voting), 1)


@pytest.mark.parametrize("voting", ["hard", "soft", "mean"])
@pytest.mark.parametrize(("size", "trees"), [(1, 2), (2, 4), (2, 5), (3, 2), (3, 3)])
def test_forests(size, trees, voting):
    for seed in range(1 if trees * size > 8 else 3):
        assert_matches(generated(seed, size, voting), trees)


@pytest.mark.parametrize("seed", range(8))
def test_regression_by_moments_alone(seed, kernel, monkeypatch):
    monkeypatch.setattr(analysis, "REGRESSION_HISTOGRAMS", 0)
    assert_matches(generated(seed, 5 if seed % 2 else 3, "mean"), 1 if seed % 2 else 2)


@pytest.mark.parametrize("voting", ["hard", "soft", "mean", "moments"])
@pytest.mark.parametrize(("size", "drawn", "slots"), [(8, 4, 3), (8, 5, 101), (40, 1, 7), (13, 12, 1)])
def test_subsamples_whose_nodes_are_merged(size, drawn, slots, voting, kernel, monkeypatch):
    """With few slots, nodes are put out of the table before all their equals have come."""
    monkeypatch.setattr(one_tree, "MOST_WAITING", slots)
    if voting == "moments":
        monkeypatch.setattr(analysis, "REGRESSION_HISTOGRAMS", 0)
    problem = generated(drawn, size, "mean" if voting == "moments" else voting)
    assert_matches(replace(problem, subsample=drawn, depth=None if size > 8 else 2), 1)


def test_a_shard_of_subsamples_is_as_long_as_asked():
    plan = one_tree.plan_shards(replace(generated(0, 20, "hard"), subsample=10), 50_000)
    assert [shard.supports for shard in plan] == [50_000] * 3 + [comb(20, 10) - 150_000]


def test_gains_closer_than_floats_can_tell(kernel):
    # The cuts at 1/2 and 3/2 would tie but for the last target's final digit.
    big = 10**40
    problem = BaggingProblem(((Fraction(0),), (Fraction(1),), (Fraction(2),)), (-big, 0, big + 1), "mean", 1)
    tree = next(tree for tree, _ in every_tree(problem) if tree.counts == (1, 1, 1))
    assert tree.root.threshold == Fraction(3, 2)


@pytest.mark.parametrize("voting", ["hard", "mean"])
def test_groups_of_many_tiles(voting):
    """At eleven rows a support has more vectors than are scored at once; the spec checks a sample of the trees."""
    chance, size = random.Random(voting), 11
    assert comb(size - 1, size // 2) > LANES
    points = tuple((Fraction(chance.randrange(8)), Fraction(chance.randrange(8))) for _ in range(size))
    wide = voting == "mean"
    targets = tuple(
        Fraction(chance.randrange(3) * 10 ** (20 * wide) + wide * (row % 2)) for row in range(size)
    )
    problem = BaggingProblem(points, targets, voting, 3)
    sample = [cart.Row(*row) for row in zip(points, targets, strict=True)]
    growth = cart.Growth(cart.squared_error if wide else cart.class_impurity, 3)
    checked = [tree for tree, _ in every_tree(problem) if chance.random() < 1 / 3000]
    assert len(checked) > 80
    for tree in checked:
        leaves = [[sample[row] for row in leaf for _ in range(tree.counts[row])] for leaf in tree.leaves]
        assert leaves == list(cart.grow(bagging.in_bag(sample, tree.counts), growth).leaves)


@pytest.mark.parametrize("voting", ["hard", "soft", "mean"])
@pytest.mark.parametrize("seed", range(3))
def test_listed_forests(seed, voting):
    problem = generated(seed, 3, voting)
    sample, growth, law = in_spec_terms(problem)
    expected = {
        tuple(forest.bags): (
            chance,
            [forest.compare(row) for row in range(3)],
            forest.predict(problem.queries[1]),
        )
        for forest, chance in bagging.all_forests(sample, 2, growth, voting, law)
    }
    assert expected == {
        forest.counts: (
            Fraction(ways, problem.ways**2),
            list(map(forest.compare, range(3))),
            forest.predict(query=1),
        )
        for forest, ways in every_forest(problem, 2, progress=silent)
    }
