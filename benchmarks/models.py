"""Time the reference models beside scikit-learn's, then a process's first fit, and the agreements with the spec."""

import os
import subprocess
import sys
import time
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
from sklearn import ensemble, tree
from sklearn.datasets import make_friedman1

from treelemma import models
from treelemma.proofs_check.reference import AGREEMENTS, check_agreement

FOREST = {"n_estimators": 10, "random_state": 0}
THEIR_FOREST = {**FOREST, "max_features": None}
PAIRS = {
    "classification tree": (models.TreeClassifier(), tree.DecisionTreeClassifier(random_state=0)),
    "regression tree": (models.TreeRegressor(), tree.DecisionTreeRegressor(random_state=0)),
    "classification forest, 10 trees": (
        models.ForestClassifier(**FOREST, voting="soft"),
        ensemble.RandomForestClassifier(**THEIR_FOREST),
    ),
    "regression forest, 10 trees": (
        models.ForestRegressor(**FOREST),
        ensemble.RandomForestRegressor(**THEIR_FOREST),
    ),
    "boosting, 100 rounds": (models.BoostingRegressor(), ensemble.GradientBoostingRegressor(random_state=0)),
}
FIRST_FIT = """
import time, numpy, treelemma.models
X = numpy.random.default_rng(0).random(({}, 2))
start = time.perf_counter()
treelemma.models.TreeRegressor().fit(X, X[:, 0])
print(time.perf_counter() - start)
"""


def seconds(work):
    """The best of three runs, or one run if it is long."""
    times = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def beside(ours, theirs):
    return f"{ours * 1000:,.2f} | {theirs * 1000:,.2f} | {ours / theirs:.2f}×"


def time_models():
    print(
        "| model | rows | fit, ms | scikit-learn | ours / theirs | predict, ms | scikit-learn | ours / theirs |"
    )
    print("|---|" + "--:|" * 7)
    for rows in (500, 5000, 50_000):
        X, y = make_friedman1(rows, n_features=10, noise=1, random_state=0)
        for name, pair in PAIRS.items():
            target = y > y.mean() if name.startswith("classification") else y
            fits = [seconds(partial(model.fit, X, target)) for model in pair]
            predictions = [seconds(partial(model.predict, X)) for model in pair]
            print(f"| {name} | {rows:,} | {beside(*fits)} | {beside(*predictions)} |", flush=True)


def time_near_ties():
    """Tables on which floating point often cannot decide."""
    random = np.random.default_rng(0)
    X = random.random((5000, 10))
    tables = {
        "5 levels to a feature, 4 targets in tenths": ((5 * X) // 1, random.integers(4, size=5000) / 10),
        "one target of 10³⁰ among noise": (X, np.append(random.normal(size=4999), 1e30)),
    }
    print("\n| 5,000 rows with | model | fit, ms | scikit-learn | ours / theirs |\n|---|---|--:|--:|--:|")
    for table, sample in tables.items():
        for name in ("regression tree", "boosting, 100 rounds"):
            fits = [seconds(partial(model.fit, *sample)) for model in PAIRS[name]]
            print(f"| {table} | {name} | {beside(*fits)} |", flush=True)


def time_first_fits():
    print("\n| a process's first fit | seconds |\n|---|--:|")
    with TemporaryDirectory() as cache:
        for label, rows in (
            ("8 rows, interpreted", 8),
            ("500 rows, compiling", 500),
            ("500 rows, loading the cache", 500),
        ):
            command = [sys.executable, "-c", FIRST_FIT.format(rows)]
            done = subprocess.run(
                command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, capture_output=True, check=True
            )
            print(f"| {label} | {float(done.stdout):.3f} |", flush=True)


def time_agreements():
    taken = seconds(lambda: list(map(check_agreement, AGREEMENTS)))
    print(
        f"\n| check | seconds |\n|---|--:|\n| all {len(AGREEMENTS)} agreements with the spec | {taken:.1f} |"
    )


if __name__ == "__main__":
    time_models()
    time_near_ties()
    time_first_fits()
    time_agreements()
