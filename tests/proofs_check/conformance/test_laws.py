import runpy
import sys

import numpy as np
import pytest
from sklearn import ensemble, tree
from sklearn.linear_model import LinearRegression

from treelemma import InputError, conform, models
from treelemma.proofs_check.conformance.runner import LAWS

BAGGED = [
    ensemble.RandomForestClassifier(),
    ensemble.ExtraTreesRegressor(),
    ensemble.BaggingClassifier(bootstrap_features=True),
    models.ForestClassifier(voting="soft"),
]
UNBAGGED = [
    tree.DecisionTreeClassifier(min_samples_leaf=0.2),
    tree.ExtraTreeRegressor(min_samples_leaf=40, max_depth=10),
    ensemble.GradientBoostingClassifier(),
    ensemble.HistGradientBoostingRegressor(max_iter=2),
    ensemble.AdaBoostRegressor(n_estimators=1),
    models.TreeClassifier(),
    models.BoostingRegressor(max_bins=4),
    models.RandomPartitionRegressor(),
]

FAULTY = """
import numpy as np
from sklearn import ensemble, tree

class OneLevelMore(ensemble.RandomForestClassifier):
    def fit(self, X, y):
        self.max_depth += 1
        return super().fit(X, y)

class OneRowFewer(ensemble.RandomForestClassifier):
    def fit(self, X, y):
        self.min_samples_leaf = max(1, self.min_samples_leaf - 1)
        return super().fit(X, y)

class InnerDepthIgnored(ensemble.BaggingRegressor):
    def fit(self, X, y):
        self.estimator.max_depth = None
        return super().fit(X, y)

class FaintTrend(ensemble.GradientBoostingRegressor):
    def predict(self, X):
        return super().predict(X) + 1e-20 * X[:, -1]

class StrictComparison(tree.DecisionTreeRegressor):
    def predict(self, X):
        return super().predict(np.nextafter(X.astype("float32"), np.float32("inf")))

class DriftingShares(tree.DecisionTreeClassifier):
    def predict_proba(self, X):
        return super().predict_proba(X) * (X[:, :1] > -1e5)

class WholeForestMean(ensemble.RandomForestRegressor):
    def fit(self, X, y):
        self.oob_prediction_ = super().fit(X, y).predict(X)
        return self

class WholeForestVote(ensemble.ExtraTreesClassifier):
    def fit(self, X, y):
        self.oob_decision_function_ = super().fit(X, y).predict_proba(X)
        return self
"""
CAUGHT_BY = {
    "OneLevelMore": "leaf-count",
    "OneRowFewer": "leaf-count",
    "InnerDepthIgnored": "leaf-count",
    "FaintTrend": "saturation",
    "StrictComparison": "saturation",
    "DriftingShares": "saturation",
    "WholeForestMean": "oob-prediction",
    "WholeForestVote": "oob-prediction",
}


def result_of(estimator, law, **settings):
    return conform(estimator, settings=settings, laws=[law])[law]


@pytest.mark.parametrize("estimator", BAGGED + UNBAGGED, ids=repr)
def test_real_estimators_keep_the_laws(estimator):
    outcomes = {law.id: law.outcome for law in conform(estimator).laws}
    bagged = "holds" if estimator in BAGGED else "not-applicable"
    assert outcomes == {"leaf-count": "holds", "saturation": "holds", "oob-prediction": bagged}
    assert not hasattr(estimator, "n_features_in_")


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")
@pytest.mark.parametrize(("name", "law"), CAUGHT_BY.items())
def test_a_planted_fault_is_caught_shrunk_and_reproduced(name, law, tmp_path, monkeypatch):
    (tmp_path / f"faulty_{name}.py").write_text(FAULTY)
    monkeypatch.syspath_prepend(tmp_path)
    result = result_of(f"faulty_{name}:{name}", law)
    assert result.outcome == "violated"
    assert len(result.witness.y) <= 6
    assert "treelemma" not in result.reproduction
    (tmp_path / "script.py").write_text(result.reproduction, encoding="utf-8")
    with pytest.raises(AssertionError) as raised:
        runpy.run_path(str(tmp_path / "script.py"))
    assert str(raised.value).startswith(result.witness.what)
    del sys.modules[f"faulty_{name}"]


def test_every_law_has_a_planted_fault():
    assert set(CAUGHT_BY.values()) == set(LAWS)


def test_a_wrong_oob_class_is_caught_where_only_classes_are_reported():
    class WholeForestClass(models.ForestClassifier):
        def fit(self, X, y):
            self.oob_prediction_ = super().fit(X, y).predict(X)

    assert result_of(WholeForestClass, "oob-prediction").outcome == "violated"


def test_hard_oob_votes_are_a_valid_convention():
    class HardVotes(ensemble.RandomForestClassifier):
        @staticmethod
        def _get_oob_predictions(member, X):
            shares = member.predict_proba(X, check_input=False)
            return np.eye(shares.shape[1])[shares.argmax(axis=1)][..., None]

    assert result_of(HardVotes, "oob-prediction").outcome == "holds"


class Nearest:
    """Nothing but fit and predict."""

    def __init__(self, feature=0):
        self.feature = feature

    def fit(self, X, y):
        self.values, self.y = X[:, self.feature], y

    def predict(self, X):
        return self.y[abs(X[:, [self.feature]].clip(-99, 99) - self.values).argmin(axis=1)]


def test_a_black_box_gets_saturation_with_its_assumption_stated():
    report = conform(Nearest(feature=-1))
    assert [law.id for law in report.laws if law.outcome != "not-applicable"] == ["saturation"]
    assert report["saturation"].outcome == "holds"
    assert "Thresholds could not be read" in report["saturation"].detail
    assert result_of(LinearRegression, "saturation").outcome == "violated"


@pytest.mark.parametrize(
    ("estimator", "law", "settings", "reason"),
    [
        (ensemble.RandomForestRegressor, "oob-prediction", {"bootstrap": False}, "bootstrap is off"),
        (ensemble.BaggingRegressor(LinearRegression()), "leaf-count", {}, "no known way"),
        (ensemble.GradientBoostingRegressor(init=LinearRegression()), "saturation", {}, "init"),
        (models.LinearLeafRegressor, "saturation", {}, "leaves are lines"),
    ],
)
def test_a_law_outside_its_hypotheses_does_not_apply(estimator, law, settings, reason):
    report = conform(estimator, settings=settings, laws=[law])
    assert (report[law].outcome, report.exit_code) == ("not-applicable", 3)
    assert reason in report[law].detail


@pytest.mark.parametrize(
    ("law", "settings"),
    [
        ("leaf-count", {"ccp_alpha": 1e9}),
        ("saturation", {"ccp_alpha": 1e9}),
        ("oob-prediction", {"n_estimators": 1}),
    ],
)
def test_a_law_that_was_never_exercised_does_not_hold(law, settings):
    result = result_of(ensemble.RandomForestRegressor, law, **settings)
    assert result.outcome == "blocked"
    assert "never put to the test" in result.detail


@pytest.mark.parametrize("method", ["fit", "predict"])
def test_an_estimator_that_raises_blocks_the_law(method):
    def broken(*_):
        raise RuntimeError("out of order")

    report = conform(type("Broken", (Nearest,), {method: broken}))
    assert (report["saturation"].outcome, report.exit_code) == ("blocked", 3)
    assert "RuntimeError: out of order" in report["saturation"].detail


def test_the_users_settings_are_kept_even_inside_an_inner_estimator():
    seen = set()

    class Watched(ensemble.BaggingRegressor):
        def fit(self, X, y):
            seen.add((self.n_estimators, self.estimator.max_depth))
            return super().fit(X, y)

    assert result_of(Watched, "leaf-count", n_estimators=1, estimator__max_depth=2).outcome == "holds"
    assert seen == {(1, 2)}


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        ("sklearn.ensemble:Forest", {}, "Cannot load"),
        ("no_such_module:Forest", {}, "No module named"),
        ("json:JSONDecoder", {}, "lacks fit or predict"),
        (tree.DecisionTreeRegressor, {"settings": {"depth": 3}}, "unexpected keyword argument 'depth'"),
        (tree.DecisionTreeRegressor, {"settings": {"max_depth": "deep"}}, "Change max_depth"),
        (tree.DecisionTreeRegressor, {"laws": ["leaves"]}, "Choose from: leaf-count"),
    ],
)
def test_bad_input_is_named(estimator, options, message):
    with pytest.raises(InputError, match=message):
        conform(estimator, **options)
