"""Each law catches a planted fault, and lets valid conventions be."""

import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom
from sklearn import ensemble, tree

from treelemma import Adapter, conform, models
from treelemma.proofs_check.conformance import samples
from treelemma.proofs_check.conformance.laws.ensembles import usual_counts
from treelemma.proofs_check.conformance.runner import LAWS
from treelemma.spec.catalogue import catalogue

PLANTED = {
    "max-depth": "OneLevelMore InnerDepthIgnored OwnTooDeep",
    "min-leaf-size": "OneRowFewer OwnMinimumIgnored",
    "leaf-count": "OneLevelMore OneRowFewer OneLeafMore OwnTooDeep",
    "leaf-value": "ShrunkenMeans SmoothedShares RepeatsForgotten RateAppliedTwice OwnSquaredTargets",
    "best-split": "EntropyForGini LastFeatureUnseen OwnSquaredTargets",
    "piecewise-constant": "StrictComparison Smoothed",
    "saturation": "FaintTrend StrictComparison DriftingShares",
    "vote-rule": "LastTreeSilent FirstTreeDecides LastRoundLost",
    "oob-prediction": "WholeForestMean WholeForestVote TrainingScore",
    "oob-undefined": "OwnZeroForUndefined",
    "bootstrap-law": "OneDrawShort OneBagForAll FirstRowFavoured RepeatsForgotten",
    "monotone-constraint": "FallingIgnored",
    "monotone-recoding": "RoundedFeatures",
    "weights-as-repeats": "WeightsIgnored ZeroWeightsCount",
}


def test_every_law_has_a_planted_fault_and_a_claim():
    assert set(PLANTED) == set(LAWS)
    assert {law.claim for law in LAWS.values()} <= set(catalogue())
    page = (Path(__file__).parents[3] / "docs" / "conform.md").read_text(encoding="utf-8")
    assert all(f"| `{law.id}` | `{law.claim}` | {law.claim_relation}" in page for law in LAWS.values())


@pytest.mark.parametrize(("law", "name"), [(law, name) for law in PLANTED for name in PLANTED[law].split()])
def test_a_planted_fault_is_caught_shrunk_and_reproduced(law, name, result_of, replay):
    is_own = name.startswith("Own")
    result = result_of(f"planted:{name}", law, "my_adapter:adapter" if is_own else None)
    assert result.outcome == "violated", result.detail
    assert len(result.witness.y) <= 16
    assert len(result.reproduction.splitlines()) <= (32 if is_own else 18)
    assert replay(result.reproduction)
    # The same script passes once the fault is mended.
    parent = getattr(import_module("planted"), name).__base__
    mended = f"from {parent.__module__} import {parent.__name__} as {name}"
    assert not replay(result.reproduction.replace(f"from planted import {name}", mended))


@pytest.mark.parametrize(
    ("parent", "depth", "settings"),
    [
        ("sklearn.ensemble:HistGradientBoostingRegressor", "max_depth", {}),
        ("xgboost:XGBRegressor", "max_depth", {}),
        ("lightgbm:LGBMRegressor", "max_depth", {}),
        ("catboost:CatBoostRegressor", "depth", {}),
        ("catboost:CatBoostRegressor", "depth", {"grow_policy": "Depthwise"}),
    ],
)
def test_each_booster_shows_its_faults_in_its_own_terms(parent, depth, settings, replay, monkeypatch):
    module, name = parent.split(":")
    sound = getattr(import_module(module), name)

    class Faulty(sound):
        def fit(self, X, y):
            if law in {"leaf-value", "best-split"}:
                return super().fit(X, y**2)
            self.set_params(**{depth: self.get_params()[depth] + 1})
            return super().fit(X, y)

    Faulty.__module__ = "planted"
    monkeypatch.setattr(import_module("planted"), "Faulty", Faulty, raising=False)
    laws = ["max-depth", "leaf-value"] + ([] if module == "catboost" else ["leaf-count", "best-split"])
    for law in laws:
        result = conform(Faulty, settings=settings, laws=[law])[law]
        assert result.outcome == "violated", result
        assert replay(result.reproduction)
        assert not replay(result.reproduction.replace("planted import", f"{module} import {name} as"))


def test_a_wrong_oob_class_is_caught_where_only_classes_are_reported(result_of):
    class WholeForestClass(models.ForestClassifier):
        def fit(self, X, y):
            self.oob_prediction_ = super().fit(X, y).predict(X)

    assert result_of(WholeForestClass, "oob-prediction").outcome == "violated"
    assert result_of(WholeForestClass, "oob-undefined").outcome == "violated"


class HardVotesLastOnTies(ensemble.RandomForestClassifier):
    """Its shares stay soft."""

    def predict(self, X):
        votes = sum(
            self._get_oob_predictions(member, X.astype("float32"))[..., 0] for member in self.estimators_
        )
        return votes.shape[1] - 1 - votes[:, ::-1].argmax(axis=1)

    @staticmethod
    def _get_oob_predictions(member, X):
        shares = member.predict_proba(X)
        return np.eye(shares.shape[1])[::-1][shares[:, ::-1].argmax(axis=1)][..., None]


@pytest.mark.parametrize("law", ["vote-rule", "oob-prediction", "leaf-value"])
def test_hard_votes_and_another_tie_rule_are_valid(law, result_of):
    assert result_of(HardVotesLastOnTies, law).outcome == "holds"


def test_a_tie_that_rounding_breaks_is_no_violation_of_the_weights_law(result_of):
    class Rounding(tree.DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            weights = np.ones(len(y)) if sample_weight is None else sample_weight
            return super().fit(X, y, weights * (1 + 1e-9 * np.sin(np.arange(len(y)))))

    result = result_of(Rounding, "weights-as-repeats")
    assert result.outcome == "holds"
    assert "differed at a tie" in result.detail


@pytest.mark.parametrize(
    ("estimator", "law", "reason"),
    [
        (ensemble.RandomForestRegressor(bootstrap=False), "oob-prediction", "bootstrap is off"),
        (ensemble.RandomForestRegressor(max_samples=0.5), "bootstrap-law", "max_samples"),
        (ensemble.RandomForestRegressor(max_samples=0.5), "weights-as-repeats", "refuses the law's settings"),
        (ensemble.GradientBoostingRegressor(subsample=0.6), "monotone-recoding", "depends on the seed"),
        (ensemble.GradientBoostingRegressor(subsample=0.6), "weights-as-repeats", "only in distribution"),
        ("planted:OneLeafMore", "weights-as-repeats", "fit has no argument"),
        (tree.ExtraTreeRegressor(), "best-split", "at random"),
        (tree.DecisionTreeClassifier(class_weight="balanced"), "leaf-value", "class_weight"),
        (models.LinearLeafRegressor(), "saturation", "leaves are lines"),
    ],
)
def test_a_law_outside_its_hypotheses_does_not_apply(estimator, law, reason):
    report = conform(estimator, laws=[law])
    assert (report[law].outcome, report.exit_code) == ("not-applicable", 3)
    assert reason in report[law].detail


def test_a_tree_that_never_splits_puts_no_law_on_splits_to_the_test():
    report = conform(tree.DecisionTreeRegressor(ccp_alpha=1e9))
    assert [law.id for law in report.laws if law.outcome == "holds"] == ["leaf-value", "weights-as-repeats"]
    assert all("never put to the test" in law.detail for law in report.laws if law.outcome == "blocked")
    assert report.exit_code == 3


def test_given_settings_are_kept_even_inside_an_inner_estimator(result_of):
    seen = set()

    class Watched(ensemble.BaggingRegressor):
        def fit(self, X, y):
            seen.add((self.n_estimators, self.estimator.max_depth))
            return super().fit(X, y)

    assert result_of(Watched, "max-depth", n_estimators=1, estimator__max_depth=2).outcome == "holds"
    assert seen == {(1, 2)}


def test_a_limit_that_never_binds_is_replaced_and_the_report_says_so(result_of):
    result = result_of(tree.DecisionTreeRegressor, "max-depth", max_depth=40)
    assert result.outcome == "holds"
    assert "the law chose its own max_depth" in result.detail


def test_the_bootstrap_law_states_its_false_alarm_rate(result_of):
    result = result_of(models.ForestRegressor, "bootstrap-law")
    assert re.search(r"900 bags.*at most 1e-06", result.detail)


@pytest.mark.parametrize(("tries", "chance"), [(100, 0.344), (800, 1 / 27), (800, 1.0), (200, 0.5)])
def test_the_bootstrap_laws_ranges_are_the_binomial_quantiles(tries, chance):
    law = binom(tries, chance)
    assert usual_counts(tries, chance, 1e-8) == (law.ppf(1e-8), law.isf(1e-8))


def test_samples_grow_to_suit_a_minimum_leaf_up_to_the_limit(result_of):
    def outcome(least):
        result = result_of(tree.DecisionTreeRegressor, "min-leaf-size", min_samples_leaf=least)
        rows = re.search(r"up to (\d+) rows", result.detail)[1]
        return result.outcome, "chose its own" in result.detail, rows

    assert outcome(625)[:2] == ("holds", False)
    assert outcome(626) == outcome(625)
    assert outcome(6250)[:2] == ("holds", True)
    assert result_of(tree.DecisionTreeRegressor(min_samples_leaf=6250), "saturation").outcome == "blocked"


def test_shrinking_stops_at_its_limit_with_the_smallest_failure_so_far():
    tried = []

    def attempt(case):
        tried.append(case)
        return case if len(case.rows) == 200 else None

    start = samples.LawCase(tuple(samples.CaseRow((float(row),), row) for row in range(400)))
    assert len(samples.shrink(start, start, attempt, grid={}, classes=False, fixed_width=False).rows) == 200
    assert len(tried) == 250


def test_an_adapter_adds_to_a_parents(result_of):
    adapter = Adapter(documented={"leaf-value": "Its means are shrunken."})
    assert result_of("planted:ShrunkenMeans", "leaf-value", adapter).documented == "Its means are shrunken."
