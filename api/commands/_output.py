"""What the commands share: the --json option, progress, and how a report ends the process."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TextIO

import typer

from treelemma.impl.errors import InputError

if TYPE_CHECKING:
    from treelemma.report import Report

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of the summary.")]
Html = Annotated[Path | None, typer.Option(metavar="PATH", help="Also write the report as a page.")]
ClaimsFile = Annotated[
    Path | None,
    typer.Option("--claims", metavar="FILE.py", help="A Python file of your own claims. It is run."),
]


def finish(report: "Report", as_json: bool) -> NoReturn:
    from treelemma.document.terminal import plain_console

    if sys.stdout is None:  # It is closed, so only the exit code is wanted.
        raise typer.Exit(report.exit_code)
    try:
        if as_json:
            print(json.dumps(report.to_json(), indent=2), flush=True)
        elif sys.stdout.isatty():
            plain_console().print(report, crop=False)
        else:
            print(report, flush=True)
    except BrokenPipeError:  # A reader that stops early, such as head, does not change the verdict.
        write_or_drop(sys.stdout)
    except OSError as error:
        raise InputError(
            f"Cannot write to standard output: {error.strerror}. Make room, or send it elsewhere."
        ) from error
    raise typer.Exit(report.exit_code)


def write_or_drop(stream: TextIO | None, text: str = "") -> None:
    """Drop what a stream will not take, or Python would try again as it ends, and change the exit code."""
    if stream is not None:
        try:
            stream.write(text)
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback (what is being done, done, total) that draws on standard error, if it is a terminal."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from treelemma.document.terminal import plain_console

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    console = plain_console(stderr=True)
    with Progress(
        *columns, TimeElapsedColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(task, description=label, completed=done, total=total)
