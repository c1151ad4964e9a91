"""What every public function's result can do: show itself in a terminal, on a page, in a notebook and as JSON."""

import os
from abc import ABC, abstractmethod
from typing import Any

from rich.console import RenderableType

from treelemma.document import Document, terminal
from treelemma.output_files import write_whole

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
    def document(self) -> Document:
        """What a reader is told."""

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {"schema_version": SCHEMA_VERSION, **self.json_fields()}

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page that works offline."""
        from treelemma.document.page import page  # Loads Jinja, which a terminal does not need.

        write_whole(path, page(self.document()))

    def __rich__(self) -> RenderableType:
        return terminal.renderable(self.document())

    def __str__(self) -> str:
        return terminal.as_text(self)

    def _repr_html_(self) -> str:
        from treelemma.document.page import notebook_output

        return notebook_output(self.document())
