"""How a command runs its public function: the options that it passes, progress, outputs, and the exit code."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import typer

import treelemma
from treelemma.commands._options import MODEL, READING, AsJson, Html
from treelemma.impl.errors import InputError
from treelemma.output_files import check_outputs

if TYPE_CHECKING:
    from treelemma.report import Report

Keywords = Mapping[str, Any]


def calls(
    function: str, *, reads_model: bool = False, reads_tables: bool = False
) -> Callable[[Callable[..., Keywords | None]], Callable[..., None]]:
    """Make a command of `run`, which declares its options. Each goes to the public function as that keyword.

    `run` returns those keywords that it must first make from the text given. It gains --html and --json, and the
    options for reading a model or a table.
    """
    shared: dict[str, Any] = {
        "html": Html,
        "as_json": AsJson,
        **(MODEL if reads_model else {}),
        **(READING if reads_tables else {}),
    }

    def decorate(run: Callable[..., Keywords | None]) -> Callable[..., None]:
        own = signature(run).parameters

        @wraps(run)
        def command(html: Path | None, as_json: bool, **options: Any) -> None:
            check_outputs(html, inputs=[each for each in options.values() if isinstance(each, Path)])
            options.update(run(**{name: options[name] for name in own}) or {})
            keywords = {name: value for name, value in options.items() if value is not None}
            if reads_tables:
                keywords["reading"] = treelemma.Reading(
                    **{name: keywords.pop(name) for name in READING if name in keywords}
                )
            # What users' code prints must not mix with the report.
            with redirect_stdout(sys.stderr), progress_bar() as progress:
                report = getattr(treelemma, function)(**keywords, progress=progress)
                if html:
                    progress("Drawing the page", 0, 1)
                    report.write_html(html)
            finish(report, as_json)

        added = [
            Parameter(
                name,
                Parameter.KEYWORD_ONLY,
                default=False if kind.__origin__ is bool else None,
                annotation=kind,
            )
            for name, kind in shared.items()
        ]
        command.__signature__ = signature(run).replace(parameters=[*own.values(), *added])  # type: ignore[attr-defined]
        return command

    return decorate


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
