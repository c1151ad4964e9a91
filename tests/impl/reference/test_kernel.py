"""The grower where floating point cannot be trusted, both interpreted and compiled."""

import math
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from treelemma import InputError
from treelemma.impl import thresholds
from treelemma.impl.reference import dispatch, growth, kernel
from treelemma.impl.reference.boosting import Residuals
from treelemma.impl.reference.exact import Rationals
from treelemma.models import BoostingRegressor, ForestRegressor, TreeClassifier, TreeRegressor
from treelemma.proofs_check.agreements.models import Schedule
from treelemma.proofs_check.agreements.samples import SmallSample
from treelemma.proofs_check.reference import AGREEMENTS

STEP, TINY, LARGEST = sys.float_info.epsilon, math.ulp(0.0), sys.float_info.max
TARGETS = {
    "whole": [0, 1, 2, 5],
    "two values": [0.1, 0.7],
    "tenths": [0.1, 0.2, 0.3],
    "adjacent": [1, 1 + STEP, 1 + 2 * STEP],
    "lopsided": [0, 1, -1, 2.0**-70, 1 + STEP],
    "subnormal": [0, TINY, 2 * TINY, -TINY],
    "huge beside tiny": [1e150, -1e150, 0, 1e-300, 1],
    "whole and wide": [0, 1, 10**8, 10**8 + 1],
    "whole past 2^53": [-1, 0, 2.0**53, 2.0**53 + 2],
}


@pytest.fixture(params=[math.inf, -1], ids=["interpreted", "compiled"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(dispatch, "_allowance", request.param)


def drawn(random, targets, rows):
    X = random.integers(4, size=(rows, 2)).astype(float)
    return SmallSample(
        np.column_stack([X, -X[:, 0]]).tolist(), random.choice(targets, rows).astype(float).tolist()
    )


@pytest.mark.parametrize("targets", TARGETS.values(), ids=TARGETS)
def test_near_ties_fall_as_in_the_spec(either_way, targets):
    random = np.random.default_rng(0)
    for rows in (4, 5, 6, 8, 10, 16):
        data = drawn(random, targets, rows), [[1, *random.integers(3, size=rows - 1).tolist()]]
        AGREEMENTS["tree-regressor"].compare(data, None, 1)
        AGREEMENTS["tree-classifier"].compare((drawn(random, [0, 1, 2], rows), data[1]), None, 1)


@pytest.mark.parametrize("targets", TARGETS.values(), ids=TARGETS)
def test_late_rounds_of_boosting_cut_as_in_the_spec(either_way, targets):
    if targets == TARGETS["subnormal"]:  # The leaves' floats have too few digits to compare.
        targets = [each * 2.0**60 for each in targets]
    random = np.random.default_rng(1)
    for rate in ("0.1", "1", "2"):
        AGREEMENTS["boosting"].compare(drawn(random, targets, 7), Schedule(6, rate, 2, 1, None))


@pytest.mark.parametrize("scale", [1, 2.0**-1070, 2.0**490])
@pytest.mark.parametrize("rate", [Fraction(1, 10), Fraction(2)])
def test_the_residuals_stay_within_their_error_bound(scale, rate):
    random = np.random.default_rng(2)
    X = random.random((20, 1))
    residuals = Residuals(X, Rationals.of(random.normal(size=20) * scale), rate)
    for _ in range(30):
        residuals.subtract(TreeRegressor(max_depth=2).fit(X, random.random(20)).tree_)
        values, _, exact, bound = residuals.targets
        errors = [
            Fraction(v) - Fraction(n, exact().denominator)
            for v, n in zip(values, exact().numerators, strict=True)
        ]
        assert sum(error**2 for error in errors) <= Fraction(bound) ** 2


@pytest.mark.parametrize("many", [10, 10**3, 10**4, 10**5, 10**6, 10**8, 10**11])
@pytest.mark.parametrize("height", [1, 10**4, 10**15])
def test_great_counts_and_targets_do_not_overflow_the_kernels_integers(either_way, many, height):
    def cut(y, counts):
        return TreeRegressor(max_depth=1).fit([[0], [1], [2], [3]], y, counts=counts).tree_.threshold[0]

    assert cut([0, height, height, 0], [many] * 4) == 0.5
    assert cut([0, height, height, 0], [many, many, many, many + 1]) == 2.5
    assert cut([0, height, height, -1], [many] * 4) == 2.5


def test_common_ties_need_no_unbounded_integers(monkeypatch):
    monkeypatch.delattr(growth._ExactSplitter, "decide")
    random = np.random.default_rng(3)
    X = random.random((2_000, 4))
    ForestRegressor(2, random_state=0).fit(X, random.normal(size=2_000))
    BoostingRegressor(20).fit(X, random.normal(size=2_000))
    for y in (random.integers(2, size=2_000) * 0.3, random.integers(9, size=2_000)):
        assert TreeRegressor().fit(X, y).score(X, y) == 1
    assert TreeClassifier().fit(X, y).score(X, y) == 1


def test_growth_goes_on_where_it_paused(monkeypatch):
    monkeypatch.setattr(dispatch, "_allowance", math.inf)
    sample = drawn(np.random.default_rng(4), TARGETS["tenths"], 12)
    monkeypatch.setattr(kernel, "CELLS_AT_ONCE", 1)
    AGREEMENTS["tree-regressor"].compare((sample, [[1] * 12]), None, 1)


def test_limits_past_any_integer_are_taken(either_way):
    assert TreeRegressor(max_depth=10**30).fit([[0], [1], [2]], [0, 1, 3]).tree_.leaf_count == 3
    assert TreeRegressor(min_samples_leaf=10**30).fit([[0], [1]], [0, 1]).tree_.leaf_count == 1


@pytest.mark.filterwarnings("error")
def test_midpoints_are_the_greatest_floats_not_above_the_exact_ones():
    seeds = [
        TINY,
        4 * TINY,
        sys.float_info.min,
        2 * sys.float_info.min,
        0.1,
        1,
        2,
        3,
        1e17,
        LARGEST / 2,
        LARGEST,
    ]
    near = {math.nextafter(seed, towards) for seed in seeds for towards in (0, seed, LARGEST)}
    pairs = list(combinations(sorted(near | {-each for each in near}), 2))
    expected = [thresholds.float_at_most((Fraction(low) + Fraction(high)) / 2) for low, high in pairs]
    assert thresholds.midpoints(*np.array(pairs).T).tolist() == expected


def test_a_tree_refuses_rows_and_children_that_it_lacks(either_way):
    tree = TreeRegressor().fit([[0, 0], [0, 1]], [0, 1]).tree_
    for broken, X in [
        (tree, [[0]]),
        (tree, [0, 1]),
        (replace(tree, right=np.array([3, -1, -1])), [[0, 1]]),
        (replace(tree, threshold=np.zeros(0)), [[0, 1]]),
    ]:
        with pytest.raises(InputError, match="does not fit X"):
            broken.apply(X)


def test_a_few_tiny_fits_do_not_load_numba():
    code = (
        "import sys, treelemma.models as m; m.ForestRegressor(20).fit([[0], [1], [2]], [0, 1, 3]).predict([[1]]);"
        "print('numba' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "False\n"
    )


def test_residuals_that_round_to_one_float_are_still_parted(either_way):
    (tree,) = BoostingRegressor(1).fit([[0], [1], [2]], [0, 2.0**-70, 1]).trees_
    assert tree.leaf_count == 3


def test_whole_targets_whose_differences_round_make_no_false_gain(either_way):
    assert TreeRegressor().fit([[0], [0], [1], [1]], [-1, 2**53 + 2, 1, 2**53]).tree_.leaf_count == 1
