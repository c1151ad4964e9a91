"""treelemma conform"""

import ast
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from treelemma.commands._output import AsJson, finish, progress_bar
from treelemma.impl.errors import InputError


def run(
    estimator: Annotated[
        str,
        typer.Argument(
            metavar="MODULE:CLASS",
            help="Such as sklearn.ensemble:RandomForestRegressor. The module may be in the current folder.",
        ),
    ],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting to keep: a Python literal, else text."),
    ] = None,
    laws: Annotated[list[str] | None, typer.Option("--law", metavar="ID", help="Try only this law.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also write the report as a page.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test an estimator against the laws that follow from the claims."""
    given = dict(map(_setting, settings or []))
    from treelemma.jobs.conform import conform

    sys.path.insert(0, os.getcwd())
    # What the estimator prints must not mix with the report.
    with redirect_stdout(sys.stderr), progress_bar() as progress:
        report = conform(estimator, settings=given, laws=laws, progress=progress)
    if html:
        report.write_html(html)
    for law in report.laws:
        if law.reproduction and not as_json:  # Printed bare, so that no line is wrapped or cropped.
            print(f"# A script that reproduces the violation of {law.id}:\n{law.reproduction}")
    finish(report, as_json)


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise InputError(f"Cannot read the setting {text!r}. Write NAME=VALUE, as in --set max_depth=3.")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, TypeError, SyntaxError):
        return name, value
