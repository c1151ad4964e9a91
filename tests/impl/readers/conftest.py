"""Real models of every library, each with the library's own answers."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn import ensemble, tree
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

from treelemma import models


def table():
    """Columns: normal, whole numbers about zero, huge, tiny, and one whose gaps tell."""
    random = np.random.default_rng(0)
    X = random.normal(size=(240, 5)) * [1, 3, 1e30, 1e-35, 1]
    X[:, 1] = X[:, 1].round()
    gaps = X.copy()
    gaps[::4, 4] = gaps[::9, 0] = np.nan
    y = (
        X[:, 0]
        + (X[:, 1] == 0)
        + (X[:, 1] > 0)
        + (X[:, 2] > 0)
        + (X[:, 3] > 0)
        + 2 * np.isnan(gaps[:, 4])
        + 5
    )
    frame = pd.DataFrame(
        {
            "size": gaps[:, 0],
            "town": pd.Categorical(random.choice(["b", "d", "f", "h", "j", "l"], 240)),
            "the count": X[:, 1],
            "zone": pd.Categorical(random.choice([10, 20, 30], 240)),
        }
    )
    effect = X[:, 0] + 3 * frame.town.isin(["d", "j"]) + 2 * (frame.zone == 20)
    return SimpleNamespace(
        X=X,
        gaps=gaps,
        frame=frame,
        y=y,
        effect=effect.to_numpy(),
        two=(y > 6.5).astype(int),
        three=np.digitize(y, [6, 7.5]),
        words=np.array(["low", "mid", "top"])[np.digitize(y, [6, 7.5])],
        pair=np.column_stack([y, X[:, 0]]),
    )


@dataclass
class Case:
    model: object
    X: object
    leaves: Callable
    scores: Callable
    save: dict[str, Callable] = field(default_factory=dict)


def scikit(model, X, y, **options):
    model.fit(X, y, **options)

    def leaves(rows):
        if hasattr(model, "estimators_features_"):
            members = zip(model.estimators_, model.estimators_features_, strict=True)
            return np.column_stack([member.apply(rows[:, kept]) for member, kept in members])
        return model.apply(rows) if hasattr(model, "apply") else None

    scores = getattr(model, "_raw_predict", model.predict_proba if is_classifier(model) else model.predict)
    if type(model).__name__.startswith("Gradient"):
        scores = lambda rows: model._raw_predict(np.ascontiguousarray(rows, np.float32))  # noqa: E731
    return Case(model, X, leaves, scores, {"skops": lambda path: skops.io.dump(model, path)})


def reference(model, X, y):
    case = scikit(model, X, y)
    is_log = isinstance(model, models.LogTargetRegressor)
    return Case(model, X, case.leaves, model._output if is_log else case.scores)


def xgb(kind, X, y, fit=None, **options):
    model = getattr(xgboost, kind)(**{"n_estimators": 6, "max_depth": 4, "n_jobs": 1, **options})
    model.fit(X, y, **fit or {})

    def leaves(rows):
        finite = not (pd.DataFrame(rows).select_dtypes(float).abs() > 3.4e38).any(axis=None)
        return model.apply(rows) if finite else None  # DMatrix rejects what `predict` takes.

    save = {} if "missing" in options else dict.fromkeys(["json", "ubj"], model.save_model)
    return Case(model, X, leaves, lambda rows: model.predict(rows, output_margin=True), save)


def lgb(kind, X, y, fit=None, **options):
    usual = {"n_estimators": 6, "min_child_samples": 4, "min_data_per_group": 4, "verbose": -1, "n_jobs": 1}
    model = getattr(lightgbm, kind)(**usual | options).fit(X, y, **fit or {})
    rounds = 6 if options.get("boosting_type") == "rf" else 1  # Its raw scores are sums, not means.
    # A file does not say that a classifier saved it.
    is_lost = kind == "LGBMClassifier" and options.get("objective") in {"cross_entropy", "regression"}
    return Case(
        model,
        X,
        lambda rows: model.predict(rows, pred_leaf=True),
        lambda rows: model.predict(rows, raw_score=True) / rounds,
        {} if is_lost else {"txt": model.booster_.save_model},
    )


def cat(kind, X, y, fit=None, then=lambda model: None, **options):
    usual = {"iterations": 6, "depth": 4, "silent": True, "thread_count": 1, "allow_writing_files": False}
    model = getattr(catboost, kind)(**usual | options).fit(X, y, **fit or {})
    then(model)
    return Case(
        model,
        X,
        lambda rows: model.calc_leaf_indexes(rows, thread_count=1),
        lambda rows: model.predict(rows, prediction_type="RawFormulaVal", thread_count=1),
        {"cbm": model.save_model, "json": lambda path: model.save_model(path, format="json")},
    )


d = table()
few = {"n_estimators": 5, "random_state": 0}
hist = {"max_iter": 5, "min_samples_leaf": 4}
noise = np.random.default_rng(1).normal(6.5, 1, 240)
ordered = d.frame.assign(zone=d.frame.zone.cat.as_ordered())
one_hot = {"cat_features": ["town", "zone"], "one_hot_max_size": 9}
RECIPES = {
    "sklearn-tree": lambda: scikit(tree.DecisionTreeRegressor(random_state=0), d.gaps, d.y),
    "sklearn-tree-no-gaps": lambda: scikit(tree.DecisionTreeClassifier(random_state=0), d.X, d.words),
    "sklearn-one-leaf": lambda: scikit(tree.ExtraTreeClassifier(), d.X, np.ones(240)),
    "sklearn-forest": lambda: scikit(ensemble.RandomForestClassifier(6, random_state=0), d.gaps, d.words),
    "sklearn-two-outputs": lambda: scikit(
        ensemble.RandomForestRegressor(**few, max_leaf_nodes=9), d.X, d.pair
    ),
    "sklearn-extra": lambda: scikit(ensemble.ExtraTreesRegressor(**few), d.gaps, d.y),
    "sklearn-bagging": lambda: scikit(ensemble.BaggingRegressor(**few, max_features=3), d.gaps, d.y),
    "sklearn-small-bags": lambda: scikit(ensemble.BaggingClassifier(**few, max_samples=4), d.X, d.words),
    "sklearn-boosting": lambda: scikit(ensemble.GradientBoostingRegressor(**few, loss="huber"), d.X, d.y),
    "sklearn-boosting-three": lambda: scikit(ensemble.GradientBoostingClassifier(**few), d.X, d.words),
    "sklearn-adaboost-loss": lambda: scikit(
        ensemble.GradientBoostingClassifier(**few, loss="exponential"), d.X, d.two
    ),
    "sklearn-hist": lambda: scikit(
        ensemble.HistGradientBoostingRegressor(**hist, loss="poisson"), d.gaps, d.y
    ),
    "sklearn-hist-three": lambda: scikit(ensemble.HistGradientBoostingClassifier(**hist), d.X, d.words),
    "sklearn-hist-frame": lambda: scikit(ensemble.HistGradientBoostingRegressor(**hist), d.frame, d.effect),
    "xgboost": lambda: xgb("XGBRegressor", d.gaps, d.y),
    "xgboost-pruned": lambda: xgb("XGBRegressor", d.X, d.y, tree_method="exact", gamma=5, max_depth=8),
    "xgboost-two": lambda: xgb("XGBClassifier", d.gaps, d.two),
    "xgboost-chances": lambda: xgb("XGBRegressor", d.gaps, d.two, objective="binary:logistic"),
    "xgboost-hinge": lambda: xgb("XGBClassifier", d.gaps, d.two, objective="binary:hinge"),
    "xgboost-logitraw": lambda: xgb("XGBClassifier", d.gaps, d.two, objective="binary:logitraw"),
    "xgboost-logistic-classes": lambda: xgb("XGBClassifier", d.gaps, d.two, objective="reg:logistic"),
    "xgboost-squared-classes": lambda: xgb("XGBClassifier", d.gaps, d.two, objective="reg:squarederror"),
    "xgboost-three": lambda: xgb("XGBClassifier", d.gaps, d.three, num_parallel_tree=2, subsample=0.7),
    "xgboost-vectors": lambda: xgb("XGBClassifier", d.gaps, d.three, multi_strategy="multi_output_tree"),
    "xgboost-two-outputs": lambda: xgb("XGBRegressor", d.X, d.pair),
    "xgboost-poisson": lambda: xgb("XGBRegressor", d.X, d.y, objective="count:poisson"),
    "xgboost-quantile": lambda: xgb(
        "XGBRegressor", d.X, d.y, objective="reg:quantileerror", quantile_alpha=0.2
    ),
    "xgboost-dart": lambda: xgb("XGBRegressor", d.gaps, d.y, booster="dart", rate_drop=0.5),
    "xgboost-zero-missing": lambda: xgb("XGBRegressor", d.X, d.y, missing=0),
    "xgboost-stopped": lambda: xgb(
        "XGBRegressor", d.X, d.y, {"eval_set": [(d.X, noise)], "verbose": False}, early_stopping_rounds=2
    ),
    "xgboost-frame": lambda: xgb("XGBRegressor", d.frame, d.effect, enable_categorical=True),
    "lightgbm": lambda: lgb("LGBMRegressor", d.gaps, d.y),
    "lightgbm-no-gaps": lambda: lgb("LGBMRegressor", d.X, d.y, objective="tweedie"),
    "lightgbm-one-leaf": lambda: lgb("LGBMRegressor", d.X, d.y, min_child_samples=200),
    "lightgbm-zero-missing": lambda: lgb("LGBMRegressor", d.gaps, d.y, zero_as_missing=True),
    "lightgbm-sqrt": lambda: lgb("LGBMRegressor", d.X, d.y - 6, reg_sqrt=True),
    "lightgbm-softplus": lambda: lgb("LGBMRegressor", d.X, d.two, objective="cross_entropy_lambda"),
    "lightgbm-two": lambda: lgb("LGBMClassifier", d.gaps, d.two, sigmoid=0.7),
    "lightgbm-entropy-classes": lambda: lgb("LGBMClassifier", d.gaps, d.two, objective="cross_entropy"),
    "lightgbm-squared-classes": lambda: lgb("LGBMClassifier", d.gaps, d.two, objective="regression"),
    "lightgbm-three": lambda: lgb("LGBMClassifier", d.gaps, d.three),
    "lightgbm-one-versus-all": lambda: lgb("LGBMClassifier", d.gaps, d.three, objective="multiclassova"),
    "lightgbm-dart": lambda: lgb("LGBMRegressor", d.X, d.y, boosting_type="dart", skip_drop=0, drop_rate=0.5),
    "lightgbm-forest": lambda: lgb(
        "LGBMClassifier", d.X, d.two, boosting_type="rf", subsample=0.6, subsample_freq=1
    ),
    "lightgbm-stopped": lambda: lgb(
        "LGBMRegressor", d.X, d.y, {"eval_set": [(d.X, noise)]}, early_stopping_round=2
    ),
    "lightgbm-frame": lambda: lgb("LGBMRegressor", d.frame, d.effect),
    "lightgbm-ordered": lambda: lgb("LGBMRegressor", ordered, d.effect),
    "catboost": lambda: cat(
        "CatBoostRegressor", d.gaps, d.y, then=lambda model: model.set_scale_and_bias(0.7, [3])
    ),
    "catboost-gaps-high": lambda: cat(
        "CatBoostRegressor", d.gaps, d.y, nan_mode="Max", depth=5, loss_function="Poisson"
    ),
    "catboost-two": lambda: cat(
        "CatBoostClassifier", d.X, d.two, then=lambda model: model.set_probability_threshold(0.6)
    ),
    "catboost-three": lambda: cat(
        "CatBoostClassifier", d.gaps, d.words, grow_policy="Lossguide", max_leaves=7
    ),
    "catboost-named-classes": lambda: cat(
        "CatBoostClassifier", d.X, 2 * d.three + 1, loss_function="MultiClass", class_names=[5, 3, 1]
    ),
    "catboost-depthwise": lambda: cat(
        "CatBoostRegressor", d.gaps, d.pair, grow_policy="Depthwise", loss_function="MultiRMSE"
    ),
    "catboost-stopped": lambda: cat("CatBoostRegressor", d.X, d.y, {"eval_set": (d.X, noise)}),
    "catboost-frame": lambda: cat("CatBoostRegressor", d.frame, d.effect, **one_hot),
    "reference-tree": lambda: reference(models.TreeClassifier(max_depth=4), d.X, d.words),
    "reference-forest": lambda: reference(
        models.ForestClassifier(4, max_depth=3, random_state=0), d.X, d.words
    ),
    "reference-soft": lambda: reference(
        models.ForestClassifier(**few, max_depth=3, voting="soft"), d.X, d.two
    ),
    "reference-means": lambda: reference(models.ForestRegressor(**few, max_depth=3), d.X, d.y),
    "reference-boosting": lambda: reference(models.BoostingRegressor(4), d.X, d.y),
    "reference-log": lambda: reference(models.LogTargetRegressor(3), d.X, d.y),
    "reference-honest": lambda: reference(models.HonestTreeRegressor(random_state=0), d.X, d.y),
    "reference-random": lambda: reference(models.RandomPartitionRegressor(**few), d.X, d.y),
}


@cache
def build(name):
    with warnings.catch_warnings(action="ignore"):
        return RECIPES[name]()


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On such small tables, OpenMP's threads only wait for one another."""
    with threadpool_limits(1):
        yield


@pytest.fixture(params=RECIPES)
def case(request):
    return build(request.param)


@pytest.fixture(scope="session")
def named_case():
    return build


@pytest.fixture(scope="session")
def data():
    return d
