"""The options that say what a model's file does not."""

from typing import Annotated, Any

import typer

Rounds = Annotated[
    Any,
    typer.Option(
        parser=str, metavar="best|all", help="Which trees of an early-stopped XGBoost file are meant."
    ),
]
CategoryColumns = Annotated[
    str | None,
    typer.Option(
        metavar="A,B", help="The features of a LightGBM model that were pandas categories in training."
    ),
]
