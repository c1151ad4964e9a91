"""The commands that take tables and models, each at a usual size and at ten times that."""

import tempfile
from pathlib import Path

import lightgbm
import pandas as pd
from _timing import command, table
from sklearn.datasets import make_friedman1

SAMPLE = Path(__file__).parents[1] / "examples" / "eight_students.csv"


def main(folder: Path) -> None:
    X, y = make_friedman1(200_000, 10, noise=1, random_state=1)
    frame = pd.DataFrame(X.round(5)).add_prefix("x").assign(y=y.round(5))

    def rows(count: int) -> Path:
        frame.head(count).to_csv(folder / f"{count}.csv", index=False)
        return folder / f"{count}.csv"

    def model(trees: int) -> Path:
        fitted = lightgbm.LGBMRegressor(n_estimators=trees, max_depth=4, verbose=-1)
        fitted.fit(frame.head(20_000).drop(columns="y"), y[:20_000]).booster_.save_model(
            folder / f"{trees}.txt"
        )
        return folder / f"{trees}.txt"

    def audit(trees: int, count: int) -> list[object]:
        return ["audit", model(trees), "--data", rows(count), "--new", rows(count // 2), "--target", "y"]

    target = pd.read_csv(SAMPLE).columns[-1]
    jobs = [
        ("`enumerate`, trees", 100, lambda size: ["enumerate", SAMPLE, "--target", target, "--trees", size]),
        ("`splits`, rows", 20_000, lambda size: ["splits", rows(size), "--target", "y"]),
        ("`lab`, repetitions", 20_000, lambda size: ["lab", "--repetitions", size]),
        ("`lab`, samples", 160, lambda size: ["lab", "--samples", size]),
        ("`audit`, rows", 20_000, lambda size: audit(100, size)),
        ("`audit --html`, trees", 100, lambda size: [*audit(size, 20_000), "--html", folder / "audit.html"]),
        ("`verify max`, trees", 20, lambda size: ["verify", model(size), "max"]),
        ("`verify increasing`, trees", 100, lambda size: ["verify", model(size), "increasing", "x3"]),
        (
            "`verify robust`, rows",
            100,
            lambda size: ["verify", model(100), "robust", "--data", rows(size), "--threshold", 14],
        ),
    ]
    lines = []
    for label, size, words in jobs:
        command(*words(size))  # Fills the compiler's cache.
        runs = [command(*words(each)) for each in (size, 10 * size)]
        lines.append([label, f"{size:,}", *(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in runs)])
    table(["command, and what grows", "usual size", "at that size", "at ten times that"], lines)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
