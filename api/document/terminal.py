"""Draws a document in a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from typing import Any, assert_never

import rich.table
import rich.text
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment, Segments

from treelemma import document as doc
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


def renderable(document: doc.Document) -> RenderableType:
    """Print it with `crop=False`, which keeps the long lines of a listing whole."""
    answer: doc.Text = [document.verdict, " · ", document.answer] if document.verdict else document.answer
    terms = terms_in(doc.plain([document.question, " ", answer]))
    body = [
        doc.Paragraph(document.question),
        doc.Paragraph(answer),
        doc.Facts(document.about),
        *document.body,
        doc.Section("Terms", [doc.Facts([(term, doc.aside(meaning)) for term, meaning in terms.items()])]),
    ]
    return Group(_text([document.title, doc.aside(" · treelemma")], "bold"), *_blocks(body))


def _text(text: doc.Text, style: str = "") -> rich.text.Text:
    parts = [
        each if isinstance(each, str) else (each.text, STYLES.get(each.role, "")) for each in doc.spans(text)
    ]
    return rich.text.Text.assemble(*parts, style=style)


def _blocks(blocks: Iterable[doc.Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case doc.Paragraph(text) | doc.Note(text):
                if doc.plain(text):
                    yield _text(text, "dim" if isinstance(block, doc.Note) else "")
            case doc.Listing(source):
                yield Segments([Segment(source.rstrip("\n") + "\n")])
            case doc.Formula(term, notation, defines):
                yield _text(" := ".join(notation.text(each) for each in (defines, term) if each is not None))
            case doc.Items(items, numbered):
                yield from _grid([(f"{n}." if numbered else "•", each) for n, each in enumerate(items, 1)], 1)
            case doc.Facts(pairs):
                yield from _grid(pairs, 2)
            case doc.TextTable(columns, rows):
                if rows:
                    table = rich.table.Table(
                        box=None, pad_edge=False, header_style="dim", show_header=any(columns)
                    )
                    for column, heading in zip(columns, block.headings, strict=True):
                        side: Any = "right" if isinstance(column, doc.Numbers) else "left"
                        table.add_column(_text(heading), justify=side, overflow="fold")
                    for row in rows:
                        table.add_row(*map(_text, row))
                    yield table
            case doc.Section(in_terminal=False) | doc.Figure() | doc.Panels() | doc.Graph():
                pass
            case doc.Section(heading, inner) | doc.Card(heading, inner):
                if (drawn := list(_blocks(inner))) or isinstance(block, doc.Card):
                    yield from ("", _text(heading, "bold"), *drawn)
            case doc.Blocks(inner) | doc.Widget(instead=inner):
                yield from _blocks(inner)
            case _:
                assert_never(block)


def _grid(pairs: Sequence[tuple[doc.Text, doc.Text | doc.Blocks]], gap: int) -> Iterator[RenderableType]:
    grid = rich.table.Table.grid(padding=(0, gap))
    grid.add_column(style="dim", justify="right", max_width=30, overflow="fold")
    grid.add_column(overflow="fold")
    for label, value in pairs:
        if drawn := list(_blocks([value if isinstance(value, doc.Blocks) else doc.Paragraph(value)])):
            grid.add_row(_text(label), Group(*drawn))
    if grid.row_count:
        yield grid
