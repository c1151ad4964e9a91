"""treelemma conform"""

import ast
import os
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from treelemma.commands._output import AsJson, Html, finish, progress_bar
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
    adapter: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="A treelemma.Adapter, which unlocks more laws.")
    ] = None,
    expected: Annotated[
        list[str] | None,
        typer.Option("--expect-failure", metavar="ID=REASON", help="A law that must be violated, and why."),
    ] = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Test an estimator against the laws of trees and forests."""
    given = dict(map(_setting, settings or []))
    reasons = dict(text.partition("=")[::2] for text in expected or [])
    from treelemma.jobs.conform import conform
    from treelemma.output_files import check_outputs

    check_outputs(html)
    sys.path.insert(0, os.getcwd())
    # What the estimator prints must not mix with the report.
    with redirect_stdout(sys.stderr), progress_bar() as progress:
        report = conform(
            estimator,
            settings=given,
            adapter=adapter,
            laws=laws,
            expected_failures=reasons,
            progress=progress,
        )
    if html:
        report.write_html(html)
    finish(report, as_json)


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise InputError(f"Cannot read the setting {text!r}. Write NAME=VALUE, as in --set max_depth=3.")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, TypeError, SyntaxError):
        return name, value
