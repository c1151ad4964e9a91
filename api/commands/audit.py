"""treelemma audit"""

import csv
from pathlib import Path
from typing import Annotated

import typer

from treelemma.commands._running import Keywords, calls


@calls("audit_model", reads_model=True, reads_tables=True)
def run(
    model: Annotated[Path, typer.Argument(help="An XGBoost, LightGBM, CatBoost or skops file.")],
    data: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="The training rows: CSV, TSV, Excel or Parquet.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COL", help="The column that the model predicts.")
    ] = None,
    new: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Rows that played no part in the fit.")
    ] = None,
    classes: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The target's labels for the model's classes 0, 1, 2.")
    ] = None,
    sample: Annotated[int, typer.Option(help="The most rows for the costly measures.")] = 5_000,
    fill: Annotated[
        int | None, typer.Option(help="The rows that a leaf should have; the declared minimum if left out.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="The time for checking monotone constraints.")] = 20,
    seed: Annotated[int, typer.Option(help="For the sample and the permutations.")] = 0,
) -> Keywords:
    """Find what a fitted model cannot do, and where it breaks its own settings."""
    # As CSV, so that a label in double quotes may hold a comma.
    lines = csv.reader((classes or "").splitlines(), skipinitialspace=True)
    return {} if classes is None else {"classes": [label for line in lines for label in line]}
