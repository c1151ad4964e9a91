"""Estimators with one fault each. Scripts import this module, so it knows nothing of the code under test."""

import my_forest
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


class OneLeafMore(tree.DecisionTreeRegressor):
    def fit(self, X, y):
        self.max_leaf_nodes = self.max_leaf_nodes and self.max_leaf_nodes + 1
        return super().fit(X, y)


class InnerDepthIgnored(ensemble.BaggingRegressor):
    def fit(self, X, y):
        self.estimator.max_depth = None
        return super().fit(X, y)


class ShrunkenMeans(tree.DecisionTreeRegressor):
    def predict(self, X):
        return 0.999 * super().predict(X)


class SmoothedShares(tree.DecisionTreeClassifier):
    def predict_proba(self, X):
        return 0.98 * super().predict_proba(X) + 0.02 / self.n_classes_


class RepeatsForgotten(ensemble.RandomForestRegressor):
    def fit(self, X, y):
        super().fit(X, y)
        for member, drawn in zip(self.estimators_, self.estimators_samples_, strict=True):
            member.fit(X[np.unique(drawn)], y[np.unique(drawn)])
        return self


class RateAppliedTwice(ensemble.GradientBoostingRegressor):
    def fit(self, X, y):
        self.learning_rate **= 2
        return super().fit(X, y)


class EntropyForGini(tree.DecisionTreeClassifier):
    def fit(self, X, y):
        self.criterion = "entropy"
        return super().fit(X, y)


class LastFeatureUnseen(ensemble.RandomForestRegressor):
    def fit(self, X, y):
        return super().fit(X * (np.arange(X.shape[1]) != 2), y)


class StrictComparison(tree.DecisionTreeRegressor):
    def predict(self, X):
        return super().predict(np.nextafter(X.astype("float32"), np.float32("inf")))


class Smoothed(tree.DecisionTreeRegressor):
    def predict(self, X):
        return (super().predict(X - 0.1) + super().predict(X + 0.1)) / 2


class FaintTrend(ensemble.GradientBoostingRegressor):
    def predict(self, X):
        return super().predict(X) + 1e-20 * X[:, -1]


class DriftingShares(tree.DecisionTreeClassifier):
    def predict_proba(self, X):
        return super().predict_proba(X) * (X[:, :1] > -1e5)


class LastTreeSilent(ensemble.RandomForestRegressor):
    def predict(self, X):
        return np.mean([member.predict(X) for member in self.estimators_[:-1]], axis=0)


class FirstTreeDecides(ensemble.RandomForestClassifier):
    def predict(self, X):
        return self.estimators_[0].predict(X).astype(int)


class LastRoundLost(ensemble.HistGradientBoostingClassifier):
    def predict_proba(self, X):
        return list(self.staged_predict_proba(X))[-2]


class WholeForestMean(ensemble.RandomForestRegressor):
    def fit(self, X, y):
        self.oob_prediction_ = super().fit(X, y).predict(X)
        return self


class WholeForestVote(ensemble.ExtraTreesClassifier):
    def fit(self, X, y):
        self.oob_decision_function_ = super().fit(X, y).predict_proba(X)
        return self


class TrainingScore(ensemble.RandomForestRegressor):
    def fit(self, X, y):
        self.oob_score_ = super().fit(X, y).score(X, y)
        return self


class OneDrawShort(ensemble.RandomForestRegressor):
    def fit(self, X, y):
        self.max_samples = len(y) - 1
        return super().fit(X, y)


class OneBagForAll(ensemble.RandomForestClassifier):
    def fit(self, X, y):
        self.estimators_ = super().fit(X, y).estimators_[:1] * self.n_estimators
        return self


class FirstRowFavoured(ensemble.RandomForestRegressor):
    def fit(self, X, y):
        return super().fit(X, y, sample_weight=1 + 0.5 * (np.arange(len(y)) == 0))


class FallingIgnored(tree.DecisionTreeRegressor):
    def fit(self, X, y):
        self.monotonic_cst = np.maximum(self.monotonic_cst, 0)
        return super().fit(X, y)


class RoundedFeatures(tree.DecisionTreeRegressor):
    def fit(self, X, y):
        return super().fit(X.round(), y)

    def predict(self, X):
        return super().predict(X.round())


class WeightsIgnored(tree.DecisionTreeClassifier):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, y)


class ZeroWeightsCount(tree.DecisionTreeRegressor):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, y, None if sample_weight is None else np.maximum(sample_weight, 1))


class OwnTooDeep(my_forest.Forest):
    def fit(self, X, y):
        self.depth += 1
        super().fit(X, y)


class OwnMinimumIgnored(my_forest.Forest):
    def fit(self, X, y):
        self.min_leaf = 1
        super().fit(X, y)


class OwnSquaredTargets(my_forest.Forest):
    def fit(self, X, y):
        super().fit(X, y**2)


class OwnZeroForUndefined(my_forest.Forest):
    def predict_out_of_bag(self, row, x):
        return super().predict_out_of_bag(row, x) or 0.0
