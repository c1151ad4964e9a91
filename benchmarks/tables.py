"""Time the table reader, every column interpreted, beside pandas told the file's dialect.

Usage: python benchmarks/tables.py
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from treelemma.tables import read_table


def frame(rows: int) -> pl.DataFrame:
    generator = np.random.default_rng(0)
    numbers = {f"x{place}": generator.normal(size=rows).round(6) for place in range(18)}
    labels = {name: generator.choice(["red", "dark blue", "NA"], rows) for name in ("colour", "trim")}
    return pl.DataFrame(numbers | labels)


def main() -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| rows of 20 columns | file | seconds | pandas | ours / theirs |\n|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        frame(10).write_csv(path)
        read_table(path)  # Loads the libraries.
        for rows in (100_000, 1_000_000):
            for kind, separator, decimal in (("commas", ",", "."), ("semicolons, decimal commas", ";", ",")):
                frame(rows).write_csv(path, separator=separator, decimal_comma=decimal == ",")
                start = time.perf_counter()
                table = read_table(path)
                for name in table.names:
                    table.column(name)
                middle = time.perf_counter()
                pd.read_csv(path, sep=separator, decimal=decimal)
                ours, theirs = middle - start, time.perf_counter() - middle
                print(f"| {rows:,} | {kind} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
