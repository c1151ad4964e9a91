"""Time the reference models beside scikit-learn's, then their agreements with the spec."""

import time
from functools import partial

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


def seconds(work):
    """The best of three runs, or one run if it is long."""
    times = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def beside(ours, theirs):
    return f"{ours * 1000:,.1f} | {theirs * 1000:,.1f} | {ours / theirs:.1f}×"


def time_models():
    print(
        "| model | rows | fit, ms | scikit-learn | ours / theirs | predict, ms | scikit-learn | ours / theirs |"
    )
    print("|---|" + "--:|" * 7)
    for rows in (500, 5000):
        X, y = make_friedman1(rows, n_features=10, noise=1, random_state=0)
        for name, pair in PAIRS.items():
            target = y > y.mean() if name.startswith("classification") else y
            fits = [seconds(partial(model.fit, X, target)) for model in pair]
            predictions = [seconds(partial(model.predict, X)) for model in pair]
            print(f"| {name} | {rows:,} | {beside(*fits)} | {beside(*predictions)} |", flush=True)


def time_agreements():
    taken = seconds(lambda: list(map(check_agreement, AGREEMENTS)))
    print(
        f"\n| check | seconds |\n|---|--:|\n| all {len(AGREEMENTS)} agreements with the spec | {taken:.1f} |"
    )


if __name__ == "__main__":
    time_models()
    time_agreements()
