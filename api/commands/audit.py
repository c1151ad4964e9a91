"""treelemma audit"""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from treelemma.commands._models import CategoryColumns, Rounds
from treelemma.commands._output import AsJson, Html, finish, progress_bar
from treelemma.commands._reading import TrustPickle, reads_tables


@reads_tables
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
    trust_pickle: TrustPickle = False,
    rounds: Rounds = None,
    category_columns: CategoryColumns = None,
    html: Html = None,
    as_json: AsJson = False,
    reading: Any = None,
) -> None:
    """Find what a fitted model cannot do, and where it breaks its own settings."""
    from treelemma.output_files import check_outputs

    check_outputs(html, inputs=[model, data, new])
    with progress_bar() as progress:
        from treelemma.jobs.audit import audit_model

        report = audit_model(
            model,
            data=data,
            target=target,
            new=new,
            classes=None if classes is None else _labels(classes),
            sample=sample,
            fill=fill,
            seconds=seconds,
            seed=seed,
            trust_pickle=trust_pickle,
            rounds=rounds,
            category_columns=category_columns,
            reading=reading,
            progress=progress,
        )
        if html:
            progress("Drawing the page", 0, 1)
            report.write_html(html)
    finish(report, as_json)


def _labels(text: str) -> list[str]:
    """Read as CSV, so that a label in double quotes may hold a comma."""
    return [label for line in csv.reader(text.splitlines(), skipinitialspace=True) for label in line]
