"""The options of every command that reads a model or a table."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

TrustPickle = Annotated[
    bool, typer.Option("--trust-pickle", help="Open a pickle or joblib file, which runs its code.")
]
# One for each field of `tables.Reading`.
READING = {
    "encoding": Annotated[
        str | None, typer.Option(help="The file's encoding, such as cp1252, if not Unicode.")
    ],
    "separator": Annotated[
        str | None, typer.Option(help="What separates cells, if it is not found rightly.")
    ],
    "decimal": Annotated[
        str | None, typer.Option(help="The decimal mark, '.' or ',', if the file leaves it in doubt.")
    ],
    "header_line": Annotated[
        int | None, typer.Option(metavar="N", help="The line with the column names, if two could be.")
    ],
    "sheet": Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet, if a workbook has several.")
    ],
    "text": Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Read this column as labels. May be repeated.")
    ],
}


def reads_tables(run: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading tables, which reach it together as its parameter `reading`."""

    @wraps(run)
    def command(**options: Any) -> None:
        from treelemma.tables import Reading

        given = {name: value for name in READING if (value := options.pop(name)) is not None}
        run(**options, reading=Reading(**given))

    own = [parameter for name, parameter in signature(run).parameters.items() if name != "reading"]
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in READING.items()
    ]
    command.__signature__ = signature(run).replace(parameters=own + added)  # type: ignore[attr-defined]
    return command
