"""What a law counts as a test, and where it declines to judge."""

import numpy as np
import pytest
from sklearn import ensemble, tree

from treelemma import Adapter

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
