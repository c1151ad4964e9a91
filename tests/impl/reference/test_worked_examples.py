"""The catalogue's examples, on the reference models."""

from fractions import Fraction

import numpy as np
import pytest

from treelemma import models

LINE = [[0], [1], [2], [3]]
STUMP = {"n_estimators": 1, "learning_rate": 1, "max_depth": 1}


@pytest.mark.parametrize(("bins", "cut"), [(None, 0.5), (2, 1.5), (10**30, 0.5)])
def test_binning_can_move_the_last_cut_later(bins, cut):
    assert (
        models.BoostingRegressor(**STUMP, max_bins=bins).fit(LINE, [0, 1, 1, 1]).trees_[0].threshold[0] == cut
    )


def test_boosting_leaves_the_range_of_the_targets():
    model = models.BoostingRegressor(200, max_depth=1).fit([[0, 0], [1, 0], [0, 1]], [0, 1, 1])
    assert 1.95 < model.predict([[1, 1]])[0] < 2


def test_linear_leaves_jump():
    model = models.LinearLeafRegressor(max_depth=1).fit(LINE, [0, 1, 10, 11])
    assert model.predict([[1.5], [1.5 + 1e-12], [1000]]) == pytest.approx([1.5, 9.5, 1008])


def test_soft_thresholds_tend_to_the_outer_leaf():
    model = models.SoftTreeRegressor().fit([[59], [61]], [12, 47])
    assert model.predict([[60], [1e9]]).tolist() == [29.5, 47]


def test_a_trend_and_differences_rise_where_a_logarithm_is_flat():
    y, far = [1, 3, 5, 7], [[10], [11]]
    assert models.TrendRegressor().fit(LINE, y).predict(far).tolist() == [21, 23]
    assert models.DifferencedForecaster().fit(LINE, y).forecast(far).tolist() == [9, 11]
    assert models.LogTargetRegressor().fit(LINE, y).predict(far) == pytest.approx([7, 7], rel=1e-3)


def test_an_honest_leaf_can_be_empty():
    model = models.HonestTreeRegressor(min_samples_leaf=1, default=2)
    model.fit([[0], [1], [1]], [0, 1, 0], estimation=[False, False, True])
    assert model.predict([[0], [1]]).tolist() == [2, 0]
    assert model.leaf_sizes_[model.apply([[0], [1]])].tolist() == [0, 1]
    assert model.fit(LINE, [0, 1, 2, 3]).estimation_.sum() == 2


def test_masks_omit_the_first_feature_at_the_stated_rate():
    model = models.RandomPartitionRegressor(1000, max_depth=2, feature_chances=[0.1, 0.9], random_state=0)
    assert (model.fit([[0.5, 0.5]], [0]).masks_ != 0).all(axis=1).mean() == pytest.approx(0.81, abs=0.04)


def test_a_shared_mask_starves_the_whole_forest_or_none_of_it():
    X = np.random.default_rng(0).random((20, 2))
    model = models.RandomPartitionRegressor(5, max_depth=1, mask="shared", cuts="uniform")
    starved = [
        {
            models.partition_risk(tree) == Fraction(1, 12)
            for tree in model.set_params(random_state=seed).fit(X, X[:, 0]).trees_
        }
        for seed in range(8)
    ]
    assert set(map(frozenset, starved)) == {frozenset({True}), frozenset({False})}


def test_the_risk_of_one_cut():
    tree = models.TreeRegressor().fit([[0], [0.2]], [0, 1]).tree_
    assert float(models.partition_risk(tree)) == pytest.approx(243 / 4000 + 1 / 12000, abs=1e-16)
    assert float(models.integrated_risk(tree)) == pytest.approx((0.1**3 + 0.9**3) / 3, abs=1e-16)
