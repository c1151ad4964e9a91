"""The public functions, each at a usual size and at ten times that, on objects in memory.

Each call has a process of its own, and follows a small call that loads the libraries and kernels.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from _timing import MEGABYTE, table

import treelemma

EXAMPLES = Path(__file__).parents[1] / "examples"
Call = Callable[[], object]


def frame(rows: int):
    import pandas as pd
    from sklearn.datasets import make_friedman1

    X, y = make_friedman1(rows, 10, noise=1, random_state=1)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def model(trees: int):
    from lightgbm import LGBMRegressor

    data = frame(20_000)
    return LGBMRegressor(n_estimators=trees, max_depth=4, verbose=-1).fit(data.drop(columns="y"), data["y"])


def checking(size: int) -> Call:
    from treelemma.claims import TREE, depth, leaves, lemma, variable

    T = variable("T", TREE)
    return partial(
        treelemma.check, *(lemma(f"c{i}", then=(i + 1) * leaves(T) > depth(T)) for i in range(size))
    )


def showing(size: int) -> Call:
    from treelemma.claims import have, lemma, reals

    (x,) = reals("x")
    steps = [have(x**2 >= -step) for step in range(1, size)]
    return partial(treelemma.show, lemma("long", then=x**2 >= -size, proof=steps))


def tracing(size: int) -> Call:
    labels = {"kind": "lemma", "statement_origin": "original", "proof_origin": "original"}
    claims = [
        {"id": f"c{i}", **labels, "depends_on": [f"c{i - 1}", f"c{i // 2}"] if i else []} for i in range(size)
    ]
    return partial(treelemma.provenance, {"claims": claims})


def testing_a_split(size: int) -> Call:
    data = frame(size)
    return partial(treelemma.split_p_value, data["x9"], data["y"] > 14)


def conforming(size: int) -> Call:
    from sklearn.tree import DecisionTreeRegressor

    return partial(treelemma.conform, DecisionTreeRegressor(min_samples_leaf=size))


def fitting(size: int) -> Call:
    data = frame(size)
    return partial(treelemma.models.ForestRegressor(n_estimators=10).fit, data.drop(columns="y"), data["y"])


def verifying(trees: int, *query: str, **options: object) -> Call:
    return partial(treelemma.verify, model(trees), *query, **options)


# Each function with what grows, its usual size, and what prepares a call of some size.
JOBS: dict[str, tuple[int, Callable[[int], Call]]] = {
    "`check`, claims": (10, checking),
    "`show`, steps of a proof": (10, showing),
    "`bound`, n": (10**8, lambda size: partial(treelemma.bound, "occupancy-tail", n=size, p="1e-4")),
    "`bound`, digits": (
        100,
        lambda size: partial(treelemma.bound, "occupancy-tail", n=10**8, p="1e-4", digits=size),
    ),
    "`provenance`, claims": (10_000, tracing),
    "`enumerate_bagging`, trees": (
        100,
        lambda size: partial(
            treelemma.enumerate_bagging, EXAMPLES / "eight_students.csv", "result", trees=size
        ),
    ),
    "`splits`, rows": (20_000, lambda size: partial(treelemma.splits, frame(size), "y")),
    "`split_p_value`, rows": (20_000, testing_a_split),
    "`lab`, repetitions": (20_000, lambda size: partial(treelemma.lab, repetitions=size)),
    "`conform`, minimum leaf": (5, conforming),
    "`read_model`, trees": (100, lambda size: partial(treelemma.read_model, model(size))),
    "`Ensemble.predict`, rows": (
        20_000,
        lambda size: partial(treelemma.read_model(model(100)).predict, frame(size)),
    ),
    "`audit_model`, rows": (
        20_000,
        lambda size: partial(treelemma.audit_model, model(100), data=frame(size), target="y"),
    ),
    "`audit_model`, trees": (
        100,
        lambda size: partial(treelemma.audit_model, model(size), data=frame(20_000), target="y"),
    ),
    "`verify` max, trees": (20, lambda size: verifying(size, "max")),
    "`verify` increasing, trees": (100, lambda size: verifying(size, "increasing", "x3")),
    "`verify` robust, rows": (100, lambda size: verifying(100, "robust", data=frame(size), threshold=14)),
    "`ForestRegressor.fit`, rows": (2_000, fitting),
}


def measure(label: str, size: int) -> str:
    usual, prepare = JOBS[label]
    prepare(max(usual // 5, 1))()
    call = prepare(size)
    start = time.perf_counter()
    call()
    seconds = time.perf_counter() - start
    return f"{1000 * seconds:,.0f} ms, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE:.0f} MB"


def measured_apart(label: str, size: int) -> str:
    return subprocess.check_output([sys.executable, __file__, label, str(size)], text=True).strip()


if __name__ == "__main__":
    if sys.argv[1:]:
        print(measure(sys.argv[1], int(sys.argv[2])))
    else:
        for label, (usual, _) in JOBS.items():
            measured_apart(label, usual)  # Fills the compiler's cache.
        rows = (
            [label, f"{usual:,}", measured_apart(label, usual), measured_apart(label, 10 * usual)]
            for label, (usual, _) in JOBS.items()
        )
        table(["function, and what grows", "usual size", "at that size", "at ten times that"], rows)
