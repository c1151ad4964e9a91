"""No law blames a healthy estimator, or passes a faulty one for want of looking."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from sklearn import tree


@pytest.mark.parametrize(
    "settings", [{"scale_pos_weight": 5}, {"sampling_method": "gradient_based", "subsample": 0.5}]
)
def test_a_minimum_of_hessians_is_one_of_rows_only_while_each_is_1(settings, result_of):
    assert result_of("xgboost:XGBRegressor", "min-leaf-size", **settings).outcome == "not-applicable"
    assert result_of("xgboost:XGBRegressor", "leaf-count", **settings).outcome == "holds"


def test_a_constraint_binds_a_regression_and_not_its_variance(result_of):
    class WithSpread(tree.DecisionTreeRegressor):
        def predict(self, X):
            mean = super().predict(X)
            return np.column_stack([mean, mean * (10 - mean)])

    assert result_of(WithSpread, "monotone-constraint").outcome == "holds"


def test_the_bootstrap_samples_are_as_wide_as_a_given_constraint(result_of):
    result = result_of("sklearn.ensemble:RandomForestRegressor", "bootstrap-law", monotonic_cst=[1, -1])
    assert result.outcome == "holds"


def test_weights_that_are_cut_to_whole_numbers_do_not_hide_a_fault_as_a_tie(result_of):
    class Capped(tree.DecisionTreeRegressor):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, y, None if sample_weight is None else sample_weight.astype(int).clip(0, 3))

    result = result_of(Capped, "weights-as-repeats")
    assert result.outcome == "violated", result.detail


def test_a_law_that_had_to_excuse_most_samples_does_not_hold(result_of):
    class Jumpy(tree.DecisionTreeRegressor):
        """It caps its weights, and any nudge throws it far off, as a tie might."""

        def fit(self, X, y, sample_weight=None):
            weights = np.ones(len(y)) if sample_weight is None else sample_weight
            return super().fit(X, y + 99 * (weights % 1).any(), weights.clip(0, 3))

    result = result_of(Jumpy, "weights-as-repeats")
    assert (result.outcome, "at a tie" in result.detail) == ("blocked", True), result.detail


@pytest.mark.parametrize("law", ["oob-prediction", "oob-undefined"])
def test_a_score_that_was_not_judged_is_not_said_to_hold(law, result_of):
    adapter = import_module("my_adapter").adapter
    result = result_of("my_forest:Forest", law, adapter)
    assert (result.outcome, "No OOB score was judged" in result.detail) == ("holds", True)
    wrong = replace(adapter, oob_score=lambda model: 2.0)
    assert result_of("my_forest:Forest", law, wrong).outcome == "violated"
    assert "No OOB score" not in result_of("sklearn.ensemble:RandomForestRegressor", "oob-prediction").detail
