"""A million rows through 500 trees: the default audit beside each library's own predict, and the command's memory.

python benchmarks/audit.py [--keep FOLDER]

Fitting the models takes a minute or two; --keep saves them and the table for the next run.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import catboost
import joblib
import lightgbm
import polars
import xgboost
from _timing import command
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from treelemma import audit_model

ROWS, FEATURES, TREES, FITTED_ROWS = 1_000_000, 20, 500, 20_000
MODELS = {
    "RandomForest": RandomForestRegressor(
        TREES, max_samples=FITTED_ROWS, min_samples_leaf=5, max_features=5, n_jobs=-1, random_state=0
    ),
    "HistGradientBoosting": HistGradientBoostingRegressor(max_iter=TREES, early_stopping=False),
    "XGBoost": xgboost.XGBRegressor(n_estimators=TREES),
    "LightGBM": lightgbm.LGBMRegressor(n_estimators=TREES, verbose=-1),
    "CatBoost": catboost.CatBoostRegressor(iterations=TREES, silent=True, allow_writing_files=False),
}


def timed(work, *arguments, **options):
    """Seconds on the clock, and of this process's CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments, **options)
    return time.perf_counter() - wall, time.process_time() - cpu


def main(folder):
    X, y = make_friedman1(ROWS, FEATURES, noise=1, random_state=0)
    if not (folder / "table.parquet").exists():
        frame = polars.DataFrame({f"x{place}": X[:, place] for place in range(FEATURES)} | {"y": y})
        frame.write_csv(folder / "table.csv")
        frame.write_parquet(folder / "table.parquet")
    print(
        "| model | leaves | predict, s | audit, s | ratio | ratio of CPU times | command on Parquet | on CSV |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, model in MODELS.items():
        path = folder / f"{name}.joblib"
        if not path.exists():
            rows = (
                ROWS if name == "RandomForest" else FITTED_ROWS
            )  # The forest draws its bags from all of them.
            joblib.dump(model.fit(X[:rows], y[:rows]), path)
        model = joblib.load(path)
        leaves = audit_model(model, data=X[:1000], target=y[:1000]).leaves.count  # This warms it up.
        theirs, ours = timed(model.predict, X), timed(audit_model, model, data=X, target=y)
        runs = (
            command("audit", path, "--trust-pickle", "--data", folder / f"table.{form}", "--target", "y")
            for form in ("parquet", "csv")
        )
        cells = [
            f"{leaves:,}",
            f"{theirs[0]:.2f}",
            f"{ours[0]:.2f}",
            *(f"{ours[k] / theirs[k]:.2f}" for k in (0, 1)),
        ]
        cells += [f"{seconds:.1f} s, {peak:,.0f} MB" for seconds, peak in runs]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\nLoad: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--keep", type=Path)
    with TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        main(folder)
