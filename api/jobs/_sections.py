"""Tables of text with a heading and notes, which read the same in a terminal and on a page."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text


class Section(NamedTuple):
    heading: str
    columns: Sequence[str] = ()  # A name that starts with ">" is for numbers, which align right.
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()

    @property
    def headings(self) -> list[str]:
        return [name.removeprefix(">") for name in self.columns]


def in_terminal(sections: Iterable[Section]) -> RenderableType:
    parts: list[RenderableType] = []
    for section in sections:
        parts += [Text(), Text(section.heading, "bold")]
        table = Table(box=None, pad_edge=False, header_style="dim")
        for name, heading in zip(section.columns, section.headings, strict=True):
            table.add_column(heading, justify="left" if name == heading else "right", overflow="fold")
        for row in section.rows:
            table.add_row(*map(Text, row))
        parts += [table] * bool(section.rows) + list(map(Text, section.notes))
    return Group(*parts[1:])
