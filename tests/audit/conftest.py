import warnings
from functools import cache
from types import SimpleNamespace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, tree
from threadpoolctl import threadpool_limits

from treelemma import audit_model

QUIET_CATBOOST = {"silent": True, "allow_writing_files": False, "thread_count": 1}


@pytest.fixture(autouse=True)
def quiet_and_on_one_thread():
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture
def make():
    """An estimator with its library's defaults, but for these options."""

    def estimator(family, task="Regressor", **options):
        if family == "CatBoost":
            return getattr(catboost, family + task)(**{"iterations": 30} | QUIET_CATBOOST | options)
        if family == "LGBM":
            return getattr(lightgbm, family + task)(verbose=-1, n_jobs=1, **options)
        if family == "XGB":
            return getattr(xgboost, family + task)(n_jobs=1, **options)
        return getattr(tree if family == "DecisionTree" else ensemble, family + task)(
            random_state=0, **options
        )

    return estimator


@cache
def tables():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4)) * [1, 3, 1e6, 1]
    X[:, 1], X[:, 3] = X[:, 1].round(), 7
    y = X[:, 0] + (X[:, 1] == 0) + X[:, 1] / 3 + (X[:, 2] > 0) * X[:, 0] + random.normal(size=300) / 4
    gaps, coded = X.copy(), X.copy()
    gaps[::5, 0], coded[::5, 0] = np.nan, -999
    towns = pd.Categorical(random.choice(list("bdfhj"), 300))
    frame = pd.DataFrame({"size": gaps[:, 0], "town": towns, "count": X[:, 1]})
    gappy = y + 5 * np.isnan(gaps[:, 0])
    return {
        "plain": (X, y),
        "gaps": (gaps, gappy),
        "coded": (coded, gappy),
        "towns": (frame, y + 3 * (towns == "d")),
    }


ZOO = {
    "forest": ("RandomForest", "plain", {"n_estimators": 10}),
    "forest with gaps": ("RandomForest", "gaps", {"n_estimators": 10, "max_depth": 5}),
    "boosting": ("GradientBoosting", "plain", {"n_estimators": 20}),
    "histograms": ("HistGradientBoosting", "gaps", {"max_iter": 20}),
    "histograms with towns": ("HistGradientBoosting", "towns", {"max_iter": 20}),
    "XGBoost": ("XGB", "gaps", {"n_estimators": 10}),
    "XGBoost with -999": ("XGB", "coded", {"n_estimators": 10, "missing": -999}),
    "XGBoost with towns": ("XGB", "towns", {"n_estimators": 10, "enable_categorical": True}),
    "LightGBM": ("LGBM", "gaps", {"n_estimators": 20}),
    "LightGBM with missing zeros": ("LGBM", "plain", {"n_estimators": 20, "zero_as_missing": True}),
    "LightGBM with towns": ("LGBM", "towns", {"n_estimators": 20}),
    "CatBoost": ("CatBoost", "plain", {"depth": 4}),
    "CatBoost with gaps": ("CatBoost", "gaps", {"depth": 4}),
}
FITTED = {}


@pytest.fixture(params=ZOO)
def audited(request, make):
    """A real regressor, its data, its audit, and its library's own `leaves` and `predict`."""
    if request.param not in FITTED:
        family, table, options = ZOO[request.param]
        X, y = tables()[table]
        model = make(family, **options).fit(X, y)

        def leaves(rows):
            if family == "HistGradientBoosting":  # It has no leaf lookup; its stages tell as much.
                return np.array(list(model.staged_predict(rows))).T
            if family == "LGBM":
                return model.predict(rows, pred_leaf=True)
            return model.calc_leaf_indexes(rows) if family == "CatBoost" else model.apply(rows)

        def given(rows, place, value):
            rows = rows.copy()
            if table == "towns":
                return rows.assign(**{rows.columns[place]: value})
            rows[:, place] = value
            return rows

        report = audit_model(model, data=X, target=y)
        FITTED[request.param] = SimpleNamespace(
            family=family, model=model, X=X, y=y, report=report, leaves=leaves, given=given
        )
    return FITTED[request.param]
