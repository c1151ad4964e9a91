"""Fits models with random options of each installed library, and compares our reading of each with the model itself.

python benchmarks/differential.py [MODELS_FOR_EACH_LIBRARY [LIBRARY...]]

Run it in an environment for each version of interest. It exits with 1 if a model is misread or cannot be read.
"""

import random
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from treelemma import InputError, Unrepresentable, read_model
from treelemma.impl.ensemble.comparison import LibraryComparison

ROWS = 200
Fitted = tuple[Any, dict[str, Callable[[str], Any]]]  # A model, and a way to save it for each format.


def table(draw: random.Random) -> tuple[Any, dict[str, Any]]:
    """A frame or an array, and a target of each kind."""
    numbers = np.random.default_rng(draw.randrange(10**9))
    X = numbers.normal(size=(ROWS, 3)) * [1, 3, draw.choice([1, 1e-30, 1e20])]
    X[:, 1] = X[:, 1].round()
    score = X[:, 0] + (X[:, 1] == 0) + (X[:, 2] > 0)
    if draw.random() < 0.5:
        X[::5, 0], score[::5] = np.nan, 3
    data: Any = X
    if draw.random() < 0.6:
        data = pd.DataFrame(X, columns=["size", "count", "scale"])
        if draw.random() < 0.7:
            labels, codes = draw.choice([list("pqrst"), [50, 10, 30, 20, 40]]), numbers.integers(0, 4, ROWS)
            data["kind"] = pd.Categorical.from_codes(codes, labels)
            score = score + 2 * (codes % 2)
    classes = np.digitize(score, np.quantile(score, [0.3, 0.7]))
    return data, {"number": score - score.min() + 0.1, "two": classes // 2, "three": classes}


def some(draw: random.Random, **options: list[Any]) -> dict[str, Any]:
    """About a third of these options, each at one of its values."""
    return {name: draw.choice(values) for name, values in options.items() if draw.random() < 0.35}


def has_categories(X: Any) -> bool:
    return "kind" in getattr(X, "columns", ())


def fit_sklearn(draw: random.Random, X: Any, y: Any, target: str) -> Fitted:
    family = draw.choice(
        [
            "DecisionTree",
            "ExtraTree",
            "RandomForest",
            "ExtraTrees",
            "Bagging",
            "GradientBoosting",
            "HistGradientBoosting",
        ]
    )
    module = import_module("sklearn.tree" if family.endswith("Tree") else "sklearn.ensemble")
    model = getattr(module, family + ("Regressor" if target == "number" else "Classifier"))()
    losses = (
        ["absolute_error", "poisson", "gamma", "huber", "quantile"] if target == "number" else ["exponential"]
    )
    options = {"n_estimators": 4, "max_iter": 4, "random_state": 0, "quantile": 0.3} | some(
        draw, max_depth=[1, 3], max_leaf_nodes=[6], bootstrap=[True, False], max_features=[0.7], loss=losses,
        class_weight=["balanced"], ccp_alpha=[0.01], subsample=[0.6], init=["zero"], max_bins=[8],
    )  # fmt: skip
    options["categorical_features"] = "from_dtype" if has_categories(X) else None
    model.set_params(**{name: value for name, value in options.items() if name in model.get_params()}).fit(
        X, y
    )
    return model, {"skops": lambda path: import_module("skops.io").dump(model, path)}


def fit_xgboost(draw: random.Random, X: Any, y: Any, target: str) -> Fitted:
    objectives = {
        "number": [
            "reg:gamma",
            "count:poisson",
            "reg:tweedie",
            "reg:absoluteerror",
            "reg:pseudohubererror",
            "survival:cox",
        ],
        "two": ["binary:hinge", "binary:logitraw", "reg:logistic"],
        "three": ["multi:softmax"],
    }
    options = {"tree_method": "hist", "enable_categorical": has_categories(X)} | some(
        draw, objective=objectives[target], booster=["dart"], rate_drop=[0.4], missing=[0, -1], gamma=[2],
        num_parallel_tree=[2], grow_policy=["lossguide"], max_cat_to_onehot=[1, 9], base_score=[0.3],
        tree_method=["exact", "approx"], early_stopping_rounds=[1], max_delta_step=[0.5],
    )  # fmt: skip
    model = getattr(import_module("xgboost"), "XGBRegressor" if target == "number" else "XGBClassifier")
    model = model(n_estimators=5, max_depth=3, n_jobs=1, **options).fit(
        X, y, eval_set=[(X, y[::-1])], verbose=False
    )
    return draw.choice([model, model.get_booster()]), dict.fromkeys(["json", "ubj"], model.save_model)


def fit_lightgbm(draw: random.Random, X: Any, y: Any, target: str) -> Fitted:
    objectives = {
        "number": ["poisson", "gamma", "tweedie", "huber", "mape", "quantile", "fair", "regression_l1"],
        "two": ["cross_entropy"],
        "three": ["multiclassova"],
    }
    options = {"subsample": 0.7, "subsample_freq": 1, "min_child_samples": 5, "min_data_per_group": 5} | some(
        draw, objective=objectives[target], boosting_type=["dart", "rf"], zero_as_missing=[True], use_missing=[False],
        reg_sqrt=[True], sigmoid=[1 / 3, 2], max_cat_to_onehot=[1], extra_trees=[True], path_smooth=[2],
        boost_from_average=[False], min_child_samples=[80, 150], max_bin=[7],
    )  # fmt: skip
    model = getattr(import_module("lightgbm"), "LGBMRegressor" if target == "number" else "LGBMClassifier")
    model = model(n_estimators=5, num_leaves=6, n_jobs=1, verbose=-1, **options).fit(X, y)
    return draw.choice([model, model.booster_]), {"txt": model.booster_.save_model}


def fit_catboost(draw: random.Random, X: Any, y: Any, target: str) -> Fitted:
    losses = {
        "number": [
            "Poisson",
            "Tweedie:variance_power=1.5",
            "MAE",
            "Expectile:alpha=0.3",
            "LogLinQuantile",
            "MAPE",
            "LogCosh",
        ],
        "two": ["CrossEntropy", "Focal:focal_alpha=0.4;focal_gamma=2", "MultiClass"],
        "three": ["MultiClassOneVsAll"],
    }
    options = some(
        draw, loss_function=losses[target], grow_policy=["Depthwise", "Lossguide"], nan_mode=["Max"], border_count=[4],
        boost_from_average=[False], model_shrink_rate=[0.1],
    )  # fmt: skip
    options |= {"iterations": 4, "depth": 3, "silent": True, "thread_count": 1, "allow_writing_files": False}
    model = getattr(
        import_module("catboost"), "CatBoostRegressor" if target == "number" else "CatBoostClassifier"
    )
    model = model(**options, one_hot_max_size=9, cat_features=["kind"] if has_categories(X) else None).fit(
        X, y
    )
    if draw.random() < 0.2:
        model.drop_unused_features()
    return model, {"cbm": model.save_model, "json": lambda path: model.save_model(path, format="json")}


FITS = {"sklearn": fit_sklearn, "xgboost": fit_xgboost, "lightgbm": fit_lightgbm, "catboost": fit_catboost}


def outcomes(library: str, seed: int, folder: Path) -> Iterator[str]:
    """One for the live model, and one for each file. A finding starts with an exclamation mark."""
    draw = random.Random(seed)
    (X, targets), target = table(draw), draw.choice(["number", "number", "two", "three"])
    try:
        model, savers = FITS[library](draw, X, targets[target], target)
    except Exception:  # Each library raises its own kinds.
        yield "options that the library refuses"
        return
    for form, save in {"live": None, **savers}.items():
        source = model if save is None else folder / f"model.{form}"
        try:
            if save:
                save(str(source))
            ensemble = read_model(source, data=X, rounds="best" if library == "xgboost" and save else None)
            comparison = LibraryComparison(ensemble, {3: X["kind"]} if has_categories(X) else None)
            yield "agreeing" if isinstance(comparison.facts().compared, int) else "not compared"
            # The whole way from the user's own table, which the probes do not go.
            is_regressor = save is None and hasattr(model, "get_params") and target == "number"
            if is_regressor and not np.allclose(ensemble.predict(X), model.predict(X), rtol=1e-4, atol=1e-5):
                yield f"!{library}, seed {seed}: predictions differ on the training table"
        except Unrepresentable as refusal:
            yield f"refused: {refusal.construct}"
        except InputError as error:
            yield (
                "refused: labels that it does not keep"
                if "keeps no labels" in str(error)
                else f"!{library}, seed {seed}, {form}: {error}"
            )


def main() -> int:
    count, findings = int(sys.argv[1]) if sys.argv[1:] else 200, 0
    for library in sys.argv[2:] or FITS:
        version, tally = import_module(library).__version__, Counter[str]()
        with (
            tempfile.TemporaryDirectory() as folder,
            warnings.catch_warnings(action="ignore"),
            threadpool_limits(1),
        ):
            for seed in track(range(count), library, console=Console(stderr=True), transient=True):
                tally.update(outcomes(library, seed, Path(folder)))
        print(f"{library} {version}, {count} seeds")
        for outcome, number in sorted(tally.items()):
            print(f"{number:7,} {outcome}")
        findings += sum(outcome.startswith("!") for outcome in tally)
    return int(findings > 0)


if __name__ == "__main__":
    sys.exit(main())
