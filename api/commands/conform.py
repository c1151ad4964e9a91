"""treelemma conform"""

import ast
import os
import sys
from typing import Annotated

import typer

from treelemma.commands._running import Keywords, calls
from treelemma.impl.errors import InputError


@calls("conform")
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
    expected_failures: Annotated[
        list[str] | None,
        typer.Option("--expect-failure", metavar="ID=REASON", help="A law that must be violated, and why."),
    ] = None,
) -> Keywords:
    """Test an estimator against the laws of trees and forests."""
    sys.path.insert(0, os.getcwd())
    reasons = dict(text.partition("=")[::2] for text in expected_failures or [])
    return {"settings": dict(map(_setting, settings or [])), "expected_failures": reasons}


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise InputError(f"Cannot read the setting {text!r}. Write NAME=VALUE, as in --set max_depth=3.")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, TypeError, SyntaxError):
        return name, value
