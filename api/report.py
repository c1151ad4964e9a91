"""What every public function's result can do: show itself in a terminal, in a notebook and as JSON."""

import os
import tempfile
from abc import ABC, abstractmethod
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.console import Console, RenderableType

from treelemma.impl.errors import InputError

SCHEMA_VERSION = 1


class Report(ABC):
    """A frozen result. Subclasses say what it holds; the forms that it takes are made here."""

    @property
    def exit_code(self) -> int:
        """0 if everything is as claimed, 1 if something is not, 3 if something is undecided."""
        return 0

    @abstractmethod
    def json_fields(self) -> dict[str, Any]:
        """The keys that follow `schema_version`."""

    @abstractmethod
    def __rich__(self) -> RenderableType:
        """The readable summary. Markup is off, so users' text stays text; style with `rich.text.Text`."""

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {"schema_version": SCHEMA_VERSION, **self.json_fields()}

    def __str__(self) -> str:
        return str(self._recorded().export_text())

    def _repr_html_(self) -> str:
        block = '<pre style="line-height:1.25">{code}</pre>'
        return self._recorded().export_html(inline_styles=True, code_format=block)

    def _recorded(self) -> Console:
        console = plain_console(file=StringIO(), record=True, width=100, force_jupyter=False)
        console.print(self)
        return console


def plain_console(**options: Any) -> Console:
    """A console that reads nothing into the text that it is given."""
    return Console(markup=False, emoji=False, highlight=False, **options)


@cache
def templates() -> Environment:
    """The HTML templates, with every value escaped."""
    return Environment(
        loader=PackageLoader("treelemma"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def write_whole(path: str | os.PathLike[str], text: str) -> None:
    """Write a file completely or not at all."""
    target = Path(path)
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".treelemma-") as folder:
            draft = Path(folder, "draft")
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Choose another path.") from error
