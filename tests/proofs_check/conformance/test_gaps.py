"""Samples with missing values."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from sklearn import ensemble, tree

from treelemma import Adapter, InputError, conform
from treelemma.proofs_check.conformance.runner import LAWS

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


def test_every_law_that_tries_gaps_has_a_planted_fault():
    assert set(PLANTED) == {law.id for law in LAWS.values() if law.tries_gaps}


@pytest.mark.parametrize("law", PLANTED)
def test_a_fault_that_needs_a_missing_value_is_caught(law, result_of, replay, monkeypatch):
    faulty = getattr(import_module("planted"), PLANTED[law])

    class OnlyWithGaps(faulty.__base__):
        def fit(self, X, y):
            self.__class__ = faulty if np.isnan(X).any() else faulty.__base__
            return self.fit(X, y)

    OnlyWithGaps.__module__ = "planted"
    monkeypatch.setattr(import_module("planted"), "OnlyWithGaps", OnlyWithGaps, raising=False)
    result = result_of(OnlyWithGaps, law)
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
def test_a_law_that_saw_no_gaps_says_so(estimator, law, result_of):
    result = result_of(estimator, law)
    assert (result.outcome, "Not tested with missing values" in result.detail) == ("holds", True)


def test_a_model_that_fits_gaps_and_cannot_predict_them_is_not_said_to_be_tested_on_them(result_of):
    class Fussy(tree.DecisionTreeRegressor):
        def predict(self, X):
            return super().predict(np.asarray_chkfinite(X))

    assert "With missing values, reading a fitted model raised" in result_of(Fussy, "leaf-value").detail


def test_an_adapter_vouches_for_gaps():
    class Wrapped:
        def fit(self, X, y):
            self.inner = tree.DecisionTreeRegressor(random_state=0).fit(X, y)

        def predict(self, X):
            return self.inner.predict(X)

    report = conform(Wrapped, adapter=Adapter(missing_values=True), laws=["saturation", "piecewise-constant"])
    assert all("more with missing values" in law.detail for law in report.laws)
    with pytest.raises(InputError, match="which way a missing value goes"):
        replace(import_module("my_adapter").adapter, missing_values=True)
