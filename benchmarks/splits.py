"""Exact p-values beside R's coin, and the whole of `treelemma splits` and `treelemma lab`.

Run `python benchmarks/splits.py`. The first table's R columns need Rscript and the package coin.
"""

import shutil
import subprocess
import tempfile
import timeit
from functools import partial
from pathlib import Path

import _timing
import numpy as np
import pandas as pd

import treelemma

COIN = """
suppressMessages(library(coin))
d <- read.csv(commandArgs(TRUE)[1])
invisible(pvalue(maxstat_test(factor(y) ~ x, data = head(d, 30))))
seconds <- system.time(p <- pvalue(maxstat_test(factor(y) ~ x, data = d)))[["elapsed"]]
cat(seconds, p)
"""
MOST_ROWS_FOR_COIN = 1_000
random = np.random.default_rng(2)


def beside_coin(folder: Path) -> None:
    print("| rows | effect | exact p | ms | coin's p | coin, ms | ratio |\n|--:|--:|--:|--:|--:|--:|--:|")
    for rows, effect in [
        (100, 0),
        (1_000, 0),
        (1_000, 0.1),
        (10**4, 0),
        (10**5, 0),
        (10**6, 0),
        (10**6, 0.02),
    ]:
        x = random.random(rows)
        y = (random.random(rows) < 0.5 + effect * (x > 0.5)).astype(int)
        # By default coin tries only the cuts that leave a tenth of the rows on each side.
        test = partial(treelemma.split_p_value, x, y, min_leaf=rows // 10)
        p_value, seconds = test(), np.median(timeit.repeat(test, number=1, repeat=max(10**5 // rows, 3)))
        theirs = "| | |"
        if rows <= MOST_ROWS_FOR_COIN and shutil.which("Rscript"):
            pd.DataFrame({"x": x, "y": y}).to_csv(folder / "coin.csv", index=False)
            printed = subprocess.check_output(["Rscript", "-e", COIN, folder / "coin.csv"], text=True)
            their_seconds, their_p = map(float, printed.split())
            theirs = f"{their_p:.3g} | {1e3 * their_seconds:,.0f} | {their_seconds / seconds:,.0f}× |"
        print(f"| {rows:,} | {effect} | {p_value:.3g} | {1e3 * seconds:,.2f} | {theirs}", flush=True)


def mixed_table(rows: int) -> pd.DataFrame:
    """50 features: 30 continuous (10 with gaps), 10 of whole numbers, 10 of text. Five bear on the targets."""
    columns = {f"real{k}": random.normal(size=rows).round(6) for k in range(30)}
    columns |= {f"whole{k}": random.integers(2 + 10 * k, size=rows) for k in range(10)}
    columns |= {f"text{k}": random.integers(3 + 5 * k, size=rows) for k in range(10)}
    score = columns["real0"] + 0.1 * columns["real1"] + 0.05 * columns["real20"] + 0.3 * columns["whole0"]
    score += 0.3 * (columns["text1"] % 2) + random.normal(size=rows)
    table = pd.DataFrame(columns)
    for k in range(10):
        table[f"text{k}"] = "level " + table[f"text{k}"].astype(str)
        table.loc[random.random(rows) < 0.1, f"real{20 + k}"] = np.nan
    return table.assign(y=score.round(6))


def command(label: str, *arguments: object) -> None:
    run = _timing.command(*arguments)
    print(f"| {label} | {run.seconds:.1f} | {run.megabytes:.0f} |", flush=True)


def whole_commands(folder: Path) -> None:
    table, file = mixed_table(100_000), folder / "table.csv"
    treelemma.splits(table.head(100), "y"), treelemma.lab(repetitions=1)  # Compiles, if nothing has yet.
    print("\n| command | seconds | MB |\n|---|--:|--:|")
    command(
        "`splits`, penguins", "splits", Path(__file__).parents[1] / "examples/penguins.csv", "--target", "sex"
    )
    targets = {
        "regression": table.y,
        "four classes": np.digitize(table.y, [-1, 0, 1]),
        "two classes": 1 * (table.y > 0),
    }
    for label, target in targets.items():
        table.assign(y=target).to_csv(file, index=False)
        command(f"`splits`, CSV of 100,000 × 50, {label}", "splits", file, "--target", "y")
    command("the last with `--importance`", "splits", file, "--target", "y", "--importance")
    command("the last with `--tree`", "splits", file, "--target", "y", "--tree")
    command("`lab`", "lab")
    command("`lab --html`", "lab", "--html", folder / "lab.html")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        beside_coin(Path(scratch))
        whole_commands(Path(scratch))
