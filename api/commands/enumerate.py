"""treelemma enumerate"""

from pathlib import Path
from typing import Annotated

import typer

from treelemma.commands._running import calls


@calls("enumerate_bagging", reads_tables=True)
def run(
    data: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE", help="The sample: a CSV, TSV, Excel or Parquet file of up to 20 rows."
        ),
    ],
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")],
    trees: Annotated[int, typer.Option(metavar="B", help="How many trees are bagged.")],
    depth: Annotated[
        int | None, typer.Option(metavar="D", help="The greatest depth; unlimited if left out.")
    ] = None,
    voting: Annotated[
        str | None, typer.Option(metavar="hard|soft", help="For classes; hard if left out.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="classification|regression", help="If the target leaves it in doubt."),
    ] = None,
    features: Annotated[
        list[str] | None,
        typer.Option("--feature", metavar="COL", help="Use just these columns as features. May be repeated."),
    ] = None,
    min_leaf: Annotated[int, typer.Option(help="The fewest draws that a split may leave on a side.")] = 1,
    subsample: Annotated[
        int | None, typer.Option(metavar="M", help="Draw M rows without replacement, instead of a bootstrap.")
    ] = None,
    queries: Annotated[Path | None, typer.Option(help="A table of further points to predict at.")] = None,
    outcomes: Annotated[
        bool, typer.Option("--outcomes", help="List every forest with its probability.")
    ] = False,
    max_seconds: Annotated[
        float | None, typer.Option(help="Refuse a step estimated to take one core longer; 300 if left out.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="How many cores to use; all if left out.")] = None,
) -> None:
    """Find the exact law of bagged trees on a small sample, and how often out-of-bag predictions differ."""
