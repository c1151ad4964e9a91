"""The options of every command that reads a model or a table. The latter's are the fields of `tables.Reading`."""

from typing import Annotated

import typer

Encoding = Annotated[str | None, typer.Option(help="The file's encoding, if not Unicode or Windows-1252.")]
Separator = Annotated[str | None, typer.Option(help="What separates cells, if it is not found rightly.")]
DecimalMark = Annotated[
    str | None,
    typer.Option("--decimal", help="The decimal mark, '.' or ',', if the file leaves it in doubt."),
]
TrustPickle = Annotated[
    bool, typer.Option("--trust-pickle", help="Open a pickle or joblib file, which runs its code.")
]
TextColumns = Annotated[
    list[str] | None,
    typer.Option("--text", metavar="COL", help="Read this column as labels. May be repeated."),
]
