"""What a law counts as a test. None blames a healthy estimator, or passes a faulty one for want of looking."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from sklearn import ensemble, tree

from treelemma import Adapter, InputError, conform
from treelemma.proofs_check.conformance.runner import LAWS

LINEAR = {"linear_tree": True, "min_child_samples": 5}


class Opaque:
    """A tree that shows only its leaves, and takes any argument in silence."""

    def __init__(self, max_depth=None):
        self.max_depth = max_depth

    def fit(self, X, y, **ignored):
        self.inner = tree.DecisionTreeRegressor(max_depth=self.max_depth, random_state=0).fit(X, y)

    def predict(self, X):
        return self.inner.predict(X)

    def apply(self, X):
        return self.inner.apply(X)


@pytest.mark.parametrize(
    ("estimator", "settings", "law", "reason"),
    [
        ("lightgbm:LGBMRegressor", LINEAR, "vote-rule", "not a sum of constant leaves"),
        ("lightgbm:LGBMRegressor", LINEAR, "monotone-recoding", "more than its partitions"),
        (Opaque, {}, "weights-as-repeats", "fit has no argument"),
        (Opaque, {}, "leaf-value", "`criterion`"),
        (Opaque, {}, "max-depth", "`trees`"),
    ],
)
def test_a_law_declines(estimator, settings, law, reason, result_of):
    result = result_of(estimator, law, **settings)
    assert (result.outcome, reason in result.detail) == ("not-applicable", True), result.detail


def test_a_leaf_lookup_shows_a_split_only_if_it_saw_every_feature(result_of):
    for all_features, outcome in (True, "holds"), (False, "not-applicable"):
        adapter = Adapter(criterion="squared_error", all_features=all_features)
        assert result_of(Opaque, "best-split", adapter).outcome == outcome
    assert result_of(ensemble.RandomForestRegressor, "best-split", max_features=1).outcome == "holds"


def test_a_penalty_on_leaves_changes_which_split_is_best(result_of):
    assert result_of("xgboost:XGBRegressor", "best-split", reg_lambda=30).outcome == "holds"


def test_a_rival_cut_that_just_keeps_the_minimum_is_open(result_of):
    class OneRowMore(tree.DecisionTreeRegressor):
        def fit(self, X, y):
            self.min_samples_leaf += 1
            return super().fit(X, y)

    assert result_of(OneRowMore, "best-split", min_samples_leaf=1).outcome == "violated"


@pytest.mark.parametrize(
    ("estimator", "settings", "law"),
    [
        (tree.DecisionTreeRegressor, {"min_samples_leaf": 1}, "min-leaf-size"),
        (ensemble.GradientBoostingRegressor, {"n_estimators": 1}, "vote-rule"),
    ],
)
def test_a_setting_under_which_nothing_could_fail_is_no_test(estimator, settings, law, result_of):
    assert f"chose its own {next(iter(settings))}" in result_of(estimator, law, **settings).detail


def test_a_score_of_classes_is_their_accuracy(result_of):
    def accuracy(model):
        return np.ma.mean(np.ma.masked_invalid(model.oob_prediction_) == model.y)

    class Scored(ensemble.RandomForestClassifier):
        def fit(self, X, y):
            shares = super().fit(X, y).oob_decision_function_
            self.y, self.oob_prediction_ = y, np.where(shares.any(axis=1), shares.argmax(axis=1), np.nan)

    for score, outcome in (accuracy, "holds"), (lambda model: 1 - accuracy(model), "violated"):
        adapter = Adapter(oob=lambda model: model.oob_prediction_, oob_score=score)
        assert result_of(Scored, "oob-undefined", adapter).outcome == outcome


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


PLANTED = {
    "min-leaf-size": "OneRowFewer",
    "leaf-count": "OneLevelMore",
    "leaf-value": "ShrunkenMeans",
    "piecewise-constant": "Smoothed",
    "saturation": "StrictComparison",
    "vote-rule": "LastTreeSilent",
    "oob-prediction": "WholeForestMean",
    "monotone-constraint": "FallingIgnored",
}


def test_every_law_that_tries_them_has_a_planted_fault():
    assert set(PLANTED) == {law.id for law in LAWS.values() if law.tries_missing}


@pytest.mark.parametrize("law", PLANTED)
def test_a_fault_that_needs_a_missing_value_is_caught(law, result_of, replay, monkeypatch):
    faulty = getattr(import_module("planted"), PLANTED[law])

    class OnlyWithNaN(faulty.__base__):
        def fit(self, X, y):
            self.__class__ = faulty if np.isnan(X).any() else faulty.__base__
            return self.fit(X, y)

    OnlyWithNaN.__module__ = "planted"
    monkeypatch.setattr(import_module("planted"), "OnlyWithNaN", OnlyWithNaN, raising=False)
    result = result_of(OnlyWithNaN, law)
    assert result.outcome == "violated", result.detail
    assert 1 <= np.isnan(result.witness.X).sum() <= 4
    assert replay(result.reproduction)
    assert "more with missing values" in result_of(faulty.__base__, law).detail


def test_lightgbms_advanced_constraints_break_on_missing_values(result_of, replay):
    result = result_of(
        "lightgbm:LGBMRegressor", "monotone-constraint", monotone_constraints_method="advanced"
    )
    assert result.causes == ("monotone_constraints_method",)
    assert replay(result.reproduction)


@pytest.mark.parametrize(
    ("estimator", "law"),
    [
        (ensemble.GradientBoostingRegressor, "leaf-value"),
        ("treelemma.models:TreeRegressor", "leaf-value"),
        ("my_forest:Forest", "saturation"),
        (tree.DecisionTreeRegressor, "best-split"),
    ],
)
def test_a_law_that_saw_none_says_so(estimator, law, result_of):
    result = result_of(estimator, law)
    assert (result.outcome, "Not tested with missing values" in result.detail) == ("holds", True)


def test_a_model_that_fits_them_and_cannot_predict_them_is_not_said_to_be_tested_on_them(result_of):
    class Fussy(tree.DecisionTreeRegressor):
        def predict(self, X):
            return super().predict(np.asarray_chkfinite(X))

    assert "With missing values, reading a fitted model raised" in result_of(Fussy, "leaf-value").detail


def test_an_adapter_vouches_for_them():
    report = conform(Opaque, adapter=Adapter(missing_values=True), laws=["saturation", "piecewise-constant"])
    assert all("more with missing values" in law.detail for law in report.laws)
    with pytest.raises(InputError, match="which way a missing value goes"):
        replace(import_module("my_adapter").adapter, missing_values=True)
