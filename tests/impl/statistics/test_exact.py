"""The exact p-value, against brute force and against path counts in whole numbers."""

from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np
import pytest

from treelemma import InputError, split_p_value
from treelemma.impl.statistics import exact


def gini(labels):
    return 1 - sum(Fraction(labels.count(label), len(labels)) ** 2 for label in set(labels))


def best_gain(x, y, min_leaf):
    gains = [Fraction(0)]
    for threshold in set(x):
        left = [label for value, label in zip(x, y, strict=True) if value <= threshold]
        right = [label for value, label in zip(x, y, strict=True) if value > threshold]
        if min(len(left), len(right)) >= min_leaf:
            gains.append(gini(y) - (len(left) * gini(left) + len(right) * gini(right)) / len(y))
    return max(gains)


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_brute_force_with_ties_and_a_minimum_leaf(seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        rows, min_leaf = random.integers(2, 10), int(random.integers(1, 4))
        x, y = (
            random.integers(random.integers(2, 14), size=rows).tolist(),
            random.integers(2, size=rows).tolist(),
        )
        observed = best_gain(x, y, min_leaf)
        orders = [[int(row in ones) for row in range(rows)] for ones in combinations(range(rows), sum(y))]
        expected = sum(best_gain(x, order, min_leaf) >= observed for order in orders) / len(orders)
        assert split_p_value(x, y, min_leaf=min_leaf) == pytest.approx(expected, rel=1e-13), (x, y, min_leaf)


def test_the_gain_and_its_first_cut_are_exact():
    labels = [1, 1, 0, 1, 0, 0, 1, 0, 1, 1]
    found = exact.exact_test(np.array(labels), np.arange(1, 10))
    assert (found.gain, found.left_rows) == (best_gain(range(10), labels, 1), 2)


def counted_p_value(labels, cuts):
    rows, positives = len(labels), sum(labels)

    def score(left, held):
        return Fraction((rows * held - left * positives) ** 2, left * (rows - left))

    observed, paths = max(score(cut, sum(labels[:cut])) for cut in cuts), {0: 1}
    for left in range(1, rows + 1):
        reached = {*paths, *(held + 1 for held in paths)}
        paths = {
            held: paths.get(held, 0) + paths.get(held - 1, 0)
            for held in reached
            if held <= positives and (left not in cuts or score(left, held) < observed)
        }
    return 1 - Fraction(paths.get(positives, 0), comb(rows, positives))


@pytest.mark.parametrize(
    ("slope", "rate", "cut_share"), [(0, 0.5, 1), (0.3, 0.05, 1), (1, 0, 0.02), (0.9, 0.1, 0.5)]
)
def test_it_equals_a_count_of_paths_on_longer_samples(slope, rate, cut_share, monkeypatch):
    monkeypatch.setattr(exact, "STEPS_AT_ONCE", 77)
    random = np.random.default_rng(1)
    labels = (random.random(400) < rate + slope * np.linspace(0, 1, 400)).astype(np.int64)
    cuts = np.flatnonzero(random.random(399) < cut_share) + 1
    expected = counted_p_value(labels.tolist(), set(cuts.tolist()))
    assert exact.exact_test(labels, cuts).p_value == pytest.approx(float(expected), rel=1e-12, abs=0)


def test_tiny_p_values_keep_their_digits_and_are_never_zero():
    assert split_p_value(np.arange(1000), np.arange(1000) < 500) == pytest.approx(
        2 / comb(1000, 500), 1e-12, abs=0
    )
    assert split_p_value(np.arange(10**5), np.arange(10**5) < 40_000) == 5e-324


def test_the_chance_of_a_point_is_hypergeometric():
    left, held = np.array([(left, held) for left in range(10) for held in range(-1, 7)]).T
    expected = [
        comb(4, k) * comb(5, m - k) / comb(9, m) if 0 <= k <= m else 0
        for m, k in zip(left, held, strict=True)
    ]
    assert np.exp(exact._log_chance(9, 4, left, held)) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_p_value_is_called_too_small_for_floats_just_where_the_union_bound_says_so(side):
    rows, half = 4_000, 2_000

    def is_below(step):
        """The band's nearer edge is `step` from the centre, and paths cannot pass its other edge."""
        least, most = sorted((1_000 + side * (step - 1), 1_000 - side * 1_000))
        return exact._is_below_floats(rows, half, np.array([half]), np.array([least]), np.array([most]))

    first = next(
        k for k in range(550, 1_000) if comb(half, 1_000 + k) ** 2 * rows**2 << 1_074 < comb(rows, half)
    )
    assert (is_below(first - 1), is_below(first)) == (False, True)


def test_rows_past_the_limit_are_refused():
    assert exact.check_rows(10**7) == 10**7
    with pytest.raises(InputError, match="10,000,001 rows"):
        exact.exact_test(np.broadcast_to(0, 10**7 + 1), np.array([1]))


def test_a_single_cut_on_many_rows_is_a_hypergeometric_tail():
    from scipy.stats import hypergeom

    x, y = np.repeat([0, 1, 0, 1], [25_400, 24_600, 24_600, 25_400]), np.repeat([1, 0], 50_000)
    assert split_p_value(x, y) == pytest.approx(
        2 * hypergeom.sf(25_399, 10**5, 50_000, 50_000), rel=1e-9, abs=0
    )


def test_the_band_is_settled_in_integers_where_floats_cannot_tell():
    rows, positives, left = 10**7, 4_999_999, 3_333_331
    held = 2_000_000
    score = Fraction((rows * held - left * positives) ** 2, left * (rows - left))
    for nudge, most in ((0, held - 1), (Fraction(1, 10**15), held)):
        assert float(score + nudge) == float(score)
        assert exact._band(rows, positives, np.array([left]), score + nudge)[1] == [most]


def test_missing_values_are_left_out_and_bad_input_is_named():
    assert split_p_value([1, None, 2, 3, 4, 9], ["a", "b", "a", "b", "b", None]) == pytest.approx(1 / 3)
    with pytest.raises(InputError, match="needs two"):
        split_p_value([1, 2, 3], [0, 1, 2])
    with pytest.raises(InputError, match="every row"):
        split_p_value([1, 2, 3], [0, 1])
