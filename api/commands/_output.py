"""What the commands share: the --json option, progress, and how a report ends the process."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from treelemma.report import Report

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of the summary.")]
Html = Annotated[Path | None, typer.Option(metavar="PATH", help="Also write the report as a page.")]
ClaimsFile = Annotated[
    Path | None,
    typer.Option("--claims", metavar="FILE.py", help="A Python file of your own claims. It is run."),
]


def finish(report: "Report", as_json: bool) -> NoReturn:
    from treelemma.report import plain_console

    try:
        if as_json:
            print(json.dumps(report.to_json(), indent=2), flush=True)
        elif sys.stdout.isatty():
            plain_console().print(report)
        else:
            print(report, flush=True)
    except BrokenPipeError:  # A reader that stops early, such as head, does not change the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise typer.Exit(report.exit_code)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback (what is being done, done, total) that draws on standard error, if it is a terminal."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from treelemma.report import plain_console

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    console = plain_console(stderr=True)
    with Progress(
        *columns, TimeElapsedColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(task, description=label, completed=done, total=total)
