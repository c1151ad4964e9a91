"""Loading beside Treelite, and routing beside each library's own leaf lookup: 500 trees, about a million nodes.

python benchmarks/readers.py [--keep FOLDER]

Fitting the models takes a few minutes; --keep saves them for the next run.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from treelite import frontend
from treelite.sklearn import import_model

from treelemma import read_model

TREES, LEAVES, FEATURES = 500, 1000, 20
MODELS = {
    "RandomForest": RandomForestRegressor(
        TREES, max_leaf_nodes=LEAVES, max_features=5, n_jobs=-1, random_state=0
    ),
    "HistGradientBoosting": HistGradientBoostingRegressor(
        max_iter=TREES, max_leaf_nodes=LEAVES, min_samples_leaf=5, learning_rate=0.01, early_stopping=False
    ),
    "XGBoost": xgboost.XGBRegressor(
        n_estimators=TREES, max_depth=12, max_leaves=LEAVES, learning_rate=0.005, reg_lambda=0
    ),
    "LightGBM": lightgbm.LGBMRegressor(
        n_estimators=TREES, num_leaves=LEAVES, min_child_samples=5, learning_rate=0.01, verbose=-1
    ),
    "CatBoost": catboost.CatBoostRegressor(
        iterations=TREES, depth=10, border_count=32, silent=True, allow_writing_files=False
    ),
}
ONE_HOT = "CatBoost, one-hot"  # Its first four features are cut into eight categories each.
MODELS[ONE_HOT] = MODELS["CatBoost"].copy().set_params(cat_features=[0, 1, 2, 3], one_hot_max_size=8)


def table(name, rows, seed):
    X, y = make_friedman1(rows, FEATURES, noise=1, random_state=seed)
    if name == ONE_HOT:
        labels = np.array(list("abcdefgh"))[(8 * X[:, :4]).astype(int)]
        X = pd.DataFrame(X).rename(columns="x{}".format)
        X[X.columns[:4]] = pd.DataFrame(labels, dtype="category")
    return X, y


def race(ours, theirs, repeats=3):
    """The least seconds of each, taking turns so that both meet the same load."""
    best = [np.inf, np.inf]
    for _ in range(repeats):
        for side, work in enumerate((ours, theirs)):
            if work is not None:
                start = time.perf_counter()
                work()
                best[side] = min(best[side], time.perf_counter() - start)
    return best


def show(*cells, times):
    ours, theirs = times
    digits = 2 if ours < 0.001 else 1
    peer = ["none", ""] if theirs == np.inf else [f"{theirs * 1000:,.{digits}f} ms", f"{theirs / ours:.1f}"]
    print("|", " | ".join([*cells, f"{ours * 1000:,.{digits}f} ms", *peer]), "|", flush=True)


def fitted(name, folder):
    path = folder / f"{name}.joblib"
    if not path.exists():
        joblib.dump(MODELS[name].fit(*table(name, 12_000, 0)), path)
    return joblib.load(path)


def sources(models, folder):
    """What is read, and Treelite's way of reading it."""
    xgb, lgb, cat = models["XGBoost"], models["LightGBM"].booster_, models["CatBoost"]
    files = {name: str(folder / name) for name in ("xgb.json", "xgb.ubj", "lgb.txt", "cat.cbm", "cat.json")}
    xgb.save_model(files["xgb.json"])
    xgb.save_model(files["xgb.ubj"])
    lgb.save_model(files["lgb.txt"])
    cat.save_model(files["cat.cbm"])
    cat.save_model(files["cat.json"], format="json")
    return {
        "RandomForest, live": (models["RandomForest"], import_model),
        "HistGradientBoosting, live": (models["HistGradientBoosting"], import_model),
        "XGBoost, live": (xgb.get_booster(), frontend.from_xgboost),
        "XGBoost JSON": (files["xgb.json"], frontend.load_xgboost_model),
        "XGBoost UBJSON": (files["xgb.ubj"], frontend.load_xgboost_model),
        "LightGBM, live": (lgb, frontend.from_lightgbm),
        "LightGBM text": (files["lgb.txt"], frontend.load_lightgbm_model),
        "CatBoost, live": (cat, None),
        "CatBoost cbm": (files["cat.cbm"], None),
        "CatBoost JSON": (files["cat.json"], None),
    }


def lookup(name, model, threads):
    """The library's own leaf lookup, on so many threads. HistGradientBoosting has none."""
    if name in {"RandomForest", "XGBoost"}:
        return model.set_params(n_jobs=threads).apply
    if name == "LightGBM":
        return lambda X: model.booster_.predict(X, pred_leaf=True, num_threads=threads)
    return (lambda X: model.calc_leaf_indexes(X, thread_count=threads)) if "CatBoost" in name else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the fitted models")
    kept = parser.parse_args().keep
    with TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        folder.mkdir(exist_ok=True)
        models = {name: fitted(name, folder) for name in MODELS}
        print("| loading | nodes | treelemma | Treelite | ratio |\n|---|--:|--:|--:|--:|")
        for name, (source, peer) in sources(models, Path(scratch)).items():
            times = race(partial(read_model, source), peer and partial(peer, source))
            show(name, f"{len(read_model(source).nodes):,}", times=times)

    print("\n| routing | rows | threads | treelemma | library | ratio |\n|---|--:|--:|--:|--:|--:|")
    for name, model in models.items():
        ensemble, (X, _) = read_model(model), table(name, 20_000, 1)
        for rows, threads in [(100, 1), (len(X), 1), (len(X), joblib.cpu_count())]:
            ours, theirs = partial(ensemble.apply, X[:rows], threads=threads), lookup(name, model, threads)
            if theirs is not None:
                np.testing.assert_array_equal(ours(), theirs(X[:rows]))
                show(name, f"{rows:,}", str(threads), times=race(ours, partial(theirs, X[:rows])))

    print("\n| laying out the trees, at the first routing | treelemma |\n|---|--:|")
    for name, model in models.items():
        seconds, _ = race(partial(read_model(model).leaves, np.zeros((1, FEATURES))), None, repeats=1)
        print(f"| {name} | {seconds * 1000:,.1f} ms |")


if __name__ == "__main__":
    main()
