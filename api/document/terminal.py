"""Draws a document in a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from typing import Any, assert_never

import rich.table
import rich.text
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment, Segments

from treelemma.document import (
    Block,
    Blocks,
    Card,
    Document,
    Facts,
    Figure,
    Formula,
    Graph,
    Items,
    Listing,
    Note,
    Numbers,
    Panels,
    Paragraph,
    Section,
    Table,
    Text,
    Widget,
    aside,
    plain,
    spans,
)
from treelemma.document.glossary import terms_in

WIDTH = 110  # Where there is no terminal to measure.
STYLES = {"strong": "bold", "aside": "dim", "good": "green", "bad": "red", "open": "yellow", "tested": "cyan"}


class _PlainConsole(Console):
    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(visible(segment.text), segment.style)


def visible(text: str) -> str:
    """The text without control characters, with which a name in a user's file could rewrite the screen.

    Lone surrogates go too, since no encoding can write them.
    """
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def plain_console(**options: Any) -> Console:
    """A console that reads nothing into the text that it is given."""
    return _PlainConsole(markup=False, emoji=False, highlight=False, **options)


def as_text(renderable: Any) -> str:
    file = StringIO()
    plain_console(file=file, width=WIDTH, force_jupyter=False, color_system=None).print(
        renderable, crop=False
    )
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines())


def renderable(document: Document) -> RenderableType:
    """Print it with `crop=False`, which keeps the long lines of a listing whole."""
    answer: Text = [document.verdict, " · ", document.answer] if document.verdict else document.answer
    terms = terms_in(plain([document.question, " ", answer]))
    body = [
        Paragraph(document.question),
        Paragraph(answer),
        Facts(document.about),
        *document.body,
        Section("Terms", [Facts([(term, aside(meaning)) for term, meaning in terms.items()])]),
    ]
    return Group(_text([document.title, aside(" · treelemma")], "bold"), *_blocks(body))


def _text(text: Text, style: str = "") -> rich.text.Text:
    parts = [
        each if isinstance(each, str) else (each.text, STYLES.get(each.role, "")) for each in spans(text)
    ]
    return rich.text.Text.assemble(*parts, style=style)


def _blocks(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case Paragraph(text) | Note(text):
                if plain(text):
                    yield _text(text, "dim" if isinstance(block, Note) else "")
            case Listing(source):
                yield Segments([Segment(source.rstrip("\n") + "\n")])
            case Formula(term, notation, defines):
                yield _text(" := ".join(notation.text(each) for each in (defines, term) if each is not None))
            case Items(items, numbered):
                yield from _grid([(f"{n}." if numbered else "•", each) for n, each in enumerate(items, 1)], 1)
            case Facts(pairs):
                yield from _grid(pairs, 2)
            case Table(columns, rows):
                if rows:
                    table = rich.table.Table(
                        box=None, pad_edge=False, header_style="dim", show_header=any(columns)
                    )
                    for column, heading in zip(columns, block.headings, strict=True):
                        side: Any = "right" if isinstance(column, Numbers) else "left"
                        table.add_column(_text(heading), justify=side, overflow="fold")
                    for row in rows:
                        table.add_row(*map(_text, row))
                    yield table
            case Section(in_terminal=False) | Figure() | Panels() | Graph():
                pass
            case Section(heading, inner) | Card(heading, inner):
                if (drawn := list(_blocks(inner))) or isinstance(block, Card):
                    yield from ("", _text(heading, "bold"), *drawn)
            case Blocks(inner) | Widget(instead=inner):
                yield from _blocks(inner)
            case _:
                assert_never(block)


def _grid(pairs: Sequence[tuple[Text, "Text | Blocks"]], gap: int) -> Iterator[RenderableType]:
    grid = rich.table.Table.grid(padding=(0, gap))
    grid.add_column(style="dim", justify="right", max_width=30, overflow="fold")
    grid.add_column(overflow="fold")
    for label, value in pairs:
        if drawn := list(_blocks([value if isinstance(value, Blocks) else Paragraph(value)])):
            grid.add_row(_text(label), Group(*drawn))
    if grid.row_count:
        yield grid
