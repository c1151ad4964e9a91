"""treelemma splits"""

from pathlib import Path
from typing import Annotated, Any

import typer

from treelemma.commands._output import AsJson, Html, finish, progress_bar
from treelemma.commands._reading import reads_tables
from treelemma.impl.errors import InputError

Columns = list[str] | None


@reads_tables
def run(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, Excel or Parquet file.")],
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")],
    task: Annotated[
        str | None, typer.Option(metavar="classification|regression", help="Needed for many whole numbers.")
    ] = None,
    feature: Annotated[
        Columns, typer.Option(metavar="COL", help="Test just this column. May be repeated.")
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
    group: Annotated[
        Columns, typer.Option(metavar="[NAME=]COL,COL", help="Also shuffle these together. May be repeated.")
    ] = None,
    tree: Annotated[bool, typer.Option("--tree", help="Also show a conditional-inference tree.")] = False,
    html: Html = None,
    as_json: AsJson = False,
    reading: Any = None,
) -> None:
    """Test each feature's best split against what luck alone would give it."""
    from treelemma.output_files import check_outputs

    check_outputs(html, inputs=[table])
    groups = {each.partition("=")[0]: each.split("=", 1)[-1].split(",") for each in group or ()}
    if len(groups) < len(group or ()):
        raise InputError("Two groups have the same name. Give each its own.")
    with progress_bar() as progress:
        from treelemma.jobs.splits import splits

        report = splits(
            table,
            target,
            task=task,
            features=feature,
            ignore=ignore or (),
            nominal=nominal or (),
            min_leaf=min_leaf,
            permutations=permutations,
            seed=seed,
            importance=importance,
            groups=groups,
            tree=tree,
            reading=reading,
            progress=progress,
        )
    if html:
        report.write_html(html)
    finish(report, as_json)
