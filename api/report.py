"""What every public function's result can do: show itself in a terminal, in a notebook and as JSON."""

import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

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

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page that works offline."""
        write_whole(path, templates().get_template("summary.html").render(summary=Markup(self._repr_html_())))

    def __str__(self) -> str:
        return "\n".join(line.rstrip() for line in self._recorded().export_text().splitlines())

    def _repr_html_(self) -> str:
        block = '<pre style="line-height:1.25">{code}</pre>'
        return self._recorded().export_html(inline_styles=True, code_format=block)

    def _recorded(self) -> Console:
        console = plain_console(file=StringIO(), record=True, width=110, force_jupyter=False)
        console.print(self)
        return console


class _PlainConsole(Console):
    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(visible(segment.text), segment.style)


def visible(text: str) -> str:
    """The text without control characters, with which a name in a user's file could rewrite the screen."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def plain_console(**options: Any) -> Console:
    """A console that reads nothing into the text that it is given."""
    return _PlainConsole(markup=False, emoji=False, highlight=False, **options)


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


def make_folder(path: str | os.PathLike[str]) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. Choose another path.") from error


def check_outputs(*outputs: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that would replace an input."""
    existing = [path for path in inputs if path and path.exists()]
    named = [path for path in outputs if path]
    for path in named:
        # An estimator or a file of claims may import any Python file.
        if path.exists() and (path.suffix == ".py" or any(map(path.samefile, existing))):
            raise InputError(f"Writing {path} would overwrite an input. Choose another path.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"Cannot write {path}. Give the name of a file in a folder that exists.")
    if len({path.resolve() for path in named}) < len(named):
        raise InputError("Two outputs have the same path. Give each its own.")
