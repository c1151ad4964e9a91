"""Gains, candidate counts, luck and sampled p-values, against every split under every permutation."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from treelemma.impl.statistics.permutations import (
    GainScorer,
    PermutationBudget,
    PermutationTest,
    shuffle_into,
    stream,
)
from treelemma.impl.statistics.sample import FeatureValues, TargetValues
from treelemma.impl.statistics.significance import holm, split_tests


def sides(x, nominal, min_leaf):
    levels = np.unique(x)
    subsets = (each for size in range(1, len(levels)) for each in combinations(levels[1:], size))
    lefts = [np.isin(x, each) for each in subsets] if nominal else [x <= level for level in levels]
    return [left for left in lefts if min_leaf <= left.sum() <= len(x) - min_leaf]


def best_gains(lefts, targets, classes):
    columns = np.eye(classes)[targets] if classes else targets[:, :, None]

    def spread(rows):
        return columns[:, rows].var(axis=1).sum(axis=1) * rows.mean()

    return np.max([spread(left | ~left) - spread(left) - spread(~left) for left in lefts], axis=0)


@pytest.mark.parametrize("min_leaf", [1, 2])
@pytest.mark.parametrize("nominal", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_against_all_permutations(classes, nominal, min_leaf):
    random = np.random.default_rng(classes)
    for _ in range(3):
        x = random.permutation([0.0, 1, 2, 3, *random.integers(5, size=3)])
        y = random.permutation(7) % classes if classes else random.integers(40, size=7) / 10
        lefts = sides(x, nominal, min_leaf)
        gains = best_gains(lefts, np.array(list(permutations(y))), classes)
        feature, target = (
            FeatureValues(np.append(x, np.nan), nominal),
            TargetValues(np.append(y, y[0]), classes),
        )
        (test,) = split_tests([feature], target, min_leaf=min_leaf)
        chosen = np.isin(x, test.left_levels) if nominal else x <= test.threshold
        assert (test.rows, test.candidates) == (7, len(lefts))
        assert test.gain == pytest.approx(gains[0]) == best_gains([chosen], y[None], classes)[0]
        assert test.luck.value == pytest.approx(gains.mean(), abs=4.5 * gains.std() / 2_000**0.5 + 1e-12)
        assert test.method == ("exact" if classes == 2 and not nominal else "permutation")
        assert test.p_value == pytest.approx((gains >= gains[0] - 1e-12).mean(), abs=0.02)


def test_many_levels_are_searched_in_full_only_where_sorting_is_enough():
    random = np.random.default_rng(0)
    x, y = np.arange(52.0) % 13, random.integers(3, size=52)
    for target, is_complete in ((TargetValues(y * 0.5), True), (TargetValues(y, 3), False)):
        (test,) = split_tests([FeatureValues(x, True)], target, permutations=19)
        best = best_gains(sides(x, True, 1), target.values[None], target.classes)[0]
        assert test.is_search_complete == is_complete
        assert best * (1 if is_complete else 0.8) - 1e-12 <= test.gain <= best + 1e-12


def test_shuffles_are_uniform():
    block = np.zeros((24_000, 4))
    shuffle_into(block, np.arange(4.0), stream(0))
    counts = Counter(map(tuple, block))
    assert set(counts) == set(permutations(range(4)))
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_stopping_early_keeps_p_values_valid_and_intervals_honest():
    random, budget = np.random.default_rng(0), PermutationBudget(20, 199, 10)
    observed = random.random(4_000)
    tests = [PermutationTest(None, each, budget) for each in observed]
    for test in tests:
        for size in (50, 149):
            test.add(random.random(size))
    found = [test.p_value() for test in tests]
    for level in (0.01, 0.05, 0.3):
        assert np.mean([each.value <= level for each in found]) <= level + 3 * (level / 4_000) ** 0.5
    assert (
        np.mean([each.lower <= 1 - gain <= each.upper for each, gain in zip(found, observed, strict=True)])
        >= 0.95
    )


def test_a_feature_gets_the_same_figures_beside_others_and_in_any_row_order():
    random = np.random.default_rng(0)
    X, y = random.integers(30, size=(3, 3_000)) * 1.0, random.normal(size=3_000)
    together = split_tests(list(map(FeatureValues, X)), TargetValues(y))[1]
    (alone,) = split_tests([FeatureValues(X[1, ::-1])], TargetValues(y[::-1]))
    assert together.permutations < 9_999
    assert (alone.p_value, alone.luck.value) == pytest.approx((together.p_value, together.luck.value))
    assert split_tests([FeatureValues(X[1])], TargetValues(y), seed=1)[0].luck != alone.luck


@pytest.mark.parametrize(("scale", "shift"), [(1e140, 0), (1e-140, 0), (1, 1e15)])
def test_the_targets_units_change_only_the_gains(scale, shift):
    x, y = np.arange(12.0), np.array([1.0, 0, 2, 1, 5, 1, 4, 4, 2, 6, 3, 7])
    (plain,), (moved,) = (
        split_tests([FeatureValues(x)], TargetValues(each)) for each in (y, y * scale + shift)
    )
    assert moved.p_value == plain.p_value
    assert moved.gain / scale**2 == pytest.approx(plain.gain)
    assert moved.association.statistic == pytest.approx(plain.association.statistic)


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(("levels", "classes", "min_leaf"), [(12, 4, 1), (12, 0, 25), (13, 0, 5)])
def test_a_search_that_is_called_complete_finds_the_best_split(levels, classes, min_leaf):
    x = np.arange(5.0 * levels) % levels
    lefts = sides(x, True, min_leaf)
    targets = np.random.default_rng(0).integers(4, size=(12, len(x)))
    for y, best in zip(targets, best_gains(lefts, targets, classes), strict=True):
        (test,) = split_tests(
            [FeatureValues(x, True)], TargetValues(y, classes), min_leaf=min_leaf, permutations=19
        )
        assert (test.is_search_complete, test.candidates) == (True, len(lefts))
        assert test.gain == pytest.approx(best)


def test_among_many_classes_the_levels_are_sorted_by_those_that_vary_most():
    x = np.arange(1_400) % 14
    y = np.where(np.arange(1_400) < 140, np.arange(1_400) // 14, 10 + (x % 3 == 0))
    (test,) = split_tests([FeatureValues(x * 1.0, True)], TargetValues(y, 12), permutations=19)
    assert test.left_levels in ((0, 3, 6, 9, 12), (1, 2, 4, 5, 7, 8, 10, 11, 13))


def test_two_levels_are_tested_exactly_and_a_feature_with_no_split_is_not_adjusted_for():
    y = TargetValues(np.repeat([0, 1], 4), 2)
    two, constant = split_tests([FeatureValues(np.repeat([5.0, 7], 4), True), FeatureValues(np.ones(8))], y)
    assert (two.method, two.left_levels, two.threshold, constant.candidates) == ("exact", (5,), None, 0)
    assert two.p_value == two.adjusted_p_value == pytest.approx(2 / 70)


@pytest.mark.parametrize("min_leaf", [1, 3])
@pytest.mark.parametrize("nominal", [False, True])
@pytest.mark.parametrize("classes", [0, 2])
def test_luck_is_right_when_one_row_holds_the_variance(classes, nominal, min_leaf):
    rows = 400
    x = np.repeat(np.arange(5.0), [1, 1, 1, 97, 300]) if nominal else np.arange(rows) * 1.0
    targets = np.eye(rows, dtype=int)
    exact = best_gains(sides(x, nominal, min_leaf), targets, classes).mean()
    for seed in range(5):
        (test,) = split_tests(
            [FeatureValues(x, nominal)],
            TargetValues(targets[0], classes),
            min_leaf=min_leaf,
            permutations=19,
            seed=seed,
        )
        assert test.luck.value == pytest.approx(exact)
        assert test.luck.lower <= exact <= test.luck.upper < 1.5 * exact


@pytest.mark.parametrize(
    "target",
    [
        TargetValues(np.append(45, np.random.default_rng(0).normal(size=999))),
        TargetValues(np.random.default_rng(0).lognormal(0, 2, 1_000)),
        TargetValues(np.append([1, 2, 2], np.zeros(997, int)), 3),
    ],
    ids=["an outlier", "a long tail", "rare classes"],
)
def test_the_interval_of_luck_covers_when_few_rows_hold_the_variance(target):
    scorer, random = GainScorer.of(target), np.random.default_rng(1)
    blocks = (random.permuted(np.tile(scorer.values, (1_000, 1)), axis=1) for _ in range(30))
    truth = scorer.unit * np.mean([scorer.cut_gains(block).max(axis=1) for block in blocks])
    feature = FeatureValues(np.arange(1_000.0))
    lucks = [split_tests([feature], target, permutations=49, seed=seed)[0].luck for seed in range(100)]
    assert sum(luck.lower <= truth <= luck.upper for luck in lucks) >= 95
    assert np.median([luck.upper - luck.lower for luck in lucks]) < 0.6 * truth
