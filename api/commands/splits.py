"""treelemma splits"""

from pathlib import Path
from typing import Annotated

import typer

from treelemma.commands._running import Keywords, calls
from treelemma.impl.errors import InputError

Columns = list[str] | None


@calls("splits", reads_tables=True)
def run(
    data: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV, Excel or Parquet file.")],
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")],
    task: Annotated[
        str | None, typer.Option(metavar="classification|regression", help="Needed for many whole numbers.")
    ] = None,
    features: Annotated[
        Columns, typer.Option("--feature", metavar="COL", help="Test just this column. May be repeated.")
    ] = None,
    ignore: Annotated[
        Columns, typer.Option(metavar="COL", help="Leave this column out. May be repeated.")
    ] = None,
    nominal: Annotated[
        Columns, typer.Option(metavar="COL", help="Its numbers are unordered codes. May be repeated.")
    ] = None,
    min_leaf: Annotated[int, typer.Option(help="The fewest rows that a split may leave on a side.")] = 1,
    permutations: Annotated[
        int | None, typer.Option(help="How many, where a p-value is not exact; up to 9,999 if left out.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the permutations, the holdout and the forest.")] = 0,
    importance: Annotated[
        bool, typer.Option("--importance", help="Also show a forest's impurity and permutation importance.")
    ] = False,
    groups: Annotated[
        Columns,
        typer.Option(
            "--group", metavar="[NAME=]COL,COL", help="Also shuffle these together. May be repeated."
        ),
    ] = None,
    tree: Annotated[bool, typer.Option("--tree", help="Also show a conditional-inference tree.")] = False,
) -> Keywords:
    """Test each feature's best split against what luck alone would give it."""
    named = {each.partition("=")[0]: each.split("=", 1)[-1].split(",") for each in groups or ()}
    if len(named) < len(groups or ()):
        raise InputError("Two groups have the same name. Give each its own.")
    return {"groups": named}
