"""Time `treelemma enumerate`, start to finish, beside a loop that fits scikit-learn's tree on each count vector.

Usage: python benchmarks/enumeration.py [SEED]
"""

import os
import sys
import tempfile
import time
from math import comb
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _timing import command, table
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

PEER_FITS = 2000


class Shape(NamedTuple):
    rows: int = 15
    features: int = 2
    classes: int = 2  # 0 for regression
    depth: int | None = 3
    trees: int = 25
    voting: str = "hard"
    subsample: int | None = None


SHAPES = [
    Shape(),
    Shape(rows=16),
    Shape(rows=16, trees=1000),
    Shape(features=1),
    Shape(features=8),
    Shape(classes=3),
    Shape(depth=1),
    Shape(depth=None),
    Shape(features=8, classes=3, depth=None),
    Shape(classes=0, depth=1),
    Shape(classes=0),
    Shape(features=8, classes=0, depth=None),
    Shape(rows=28, subsample=14),
    Shape(rows=26, subsample=13, classes=0, depth=None),
    Shape(depth=2, trees=4, voting="soft"),
    Shape(rows=12, classes=3, trees=100),
    Shape(rows=8, trees=1000),
]


def sample(shape: Shape, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Balanced labels that are pure noise, which makes deep trees."""
    features = generator.normal(size=(shape.rows, shape.features)).round(3)
    if shape.classes:
        return features, generator.permutation(shape.rows) % shape.classes
    return features, generator.normal(size=shape.rows)


def peer_seconds(
    shape: Shape, features: np.ndarray, target: np.ndarray, generator: np.random.Generator
) -> float:
    """The time of one fit, with no prediction or tally, over count vectors drawn uniformly."""
    if shape.subsample:
        vectors = [generator.permutation(shape.rows) < shape.subsample for _ in range(PEER_FITS)]
    else:
        vectors = generator.multinomial(shape.rows, generator.dirichlet(np.ones(shape.rows), PEER_FITS))
    tree = (DecisionTreeClassifier if shape.classes else DecisionTreeRegressor)(max_depth=shape.depth)
    start = time.perf_counter()
    for counts in vectors:
        tree.fit(features, target, sample_weight=counts)
    return (time.perf_counter() - start) / PEER_FITS


def whole_command(shape: Shape, features: np.ndarray, target: np.ndarray, folder: str) -> tuple[float, float]:
    """The seconds that the whole command takes, and the peak megabytes of its largest process."""
    path, names = Path(folder, "sample.csv"), [*(f"x{place}" for place in range(shape.features)), "y"]
    np.savetxt(path, np.c_[features, target], "%.17g", ",", header=",".join(names), comments="")
    words = ["enumerate", str(path), "--target", "y", "--json", "--trees", str(shape.trees)]
    voting = shape.voting if shape.classes else None
    for flag, value in {"--voting": voting, "--depth": shape.depth, "--subsample": shape.subsample}.items():
        if value is not None:
            words += [flag, str(value)]
    return command(*words)


def measured(shape: Shape, generator: np.random.Generator, folder: str) -> list[object]:
    features, target = sample(shape, generator)
    fit = peer_seconds(shape, features, target, generator)
    seconds, megabytes = whole_command(shape, features, target, folder)
    vectors = comb(shape.rows, shape.subsample) if shape.subsample else comb(2 * shape.rows - 1, shape.rows)
    rows = f"{shape.subsample} of {shape.rows}" if shape.subsample else shape.rows
    kind = f"{shape.classes} classes, {shape.voting}" if shape.classes else "regression"
    figures = f"{seconds:.1f}", f"{megabytes:.0f}", f"{fit * 1e6:.0f}", f"{fit * vectors / seconds:,.0f}"
    return [rows, shape.features, kind, shape.depth or "unlimited", f"{shape.trees:,}", *figures]


def main() -> None:
    generator = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    headings = ["rows", "features", "target", "depth", "trees", "seconds", "MB"]
    with tempfile.TemporaryDirectory() as folder:
        for shape in (Shape(rows=10), Shape(rows=14, subsample=7)):  # These fill the compiler's cache.
            whole_command(shape, *sample(shape, generator), folder)
        table(
            [*headings, "scikit-learn, µs a fit", "times its rate"],
            (measured(shape, generator, folder) for shape in SHAPES),
        )


if __name__ == "__main__":
    main()
