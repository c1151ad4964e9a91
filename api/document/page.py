"""Draws a document as HTML: a page that works offline, or a notebook's output."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from treelemma import document as doc
from treelemma.document.glossary import terms_in
from treelemma.document.graph import chart_of
from treelemma.document.terminal import visible

SHORT_CELL = 22  # Characters. A shorter cell is never broken, and a column of longer ones needs as many.
SHORT_LABEL = 8  # Characters. On a phone, a longer label stands above its value.
TABLE_WIDTHS = (19, 28, 38, 48, 56)  # In rem. In less room than a table needs, its rows become cards.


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


def page(document: doc.Document, links: Mapping[str, str] | None = None, home: str = "") -> str:
    """On a site, `links` has the address of each claim's page, and `home` that of the index."""
    content = _Drawing(links, has_scripts=True).article(document, home)
    return (
        templates()
        .get_template("page.html")
        .render(title=visible(document.title), content=content, is_site=links is not None)
    )


def notebook_output(document: doc.Document) -> str:
    return _Drawing(None, has_scripts=False).article(document, "")


def _with_options_as_code(part: str | doc.Span) -> list[str | doc.Span]:
    """A sentence that is in the JSON too is plain text, and names an option in backticks."""
    if isinstance(part, doc.Span):
        return [part]
    return [
        doc.code(piece) if place % 2 else piece
        for place, piece in enumerate(re.split(r"(?<=option )`(\w+)`", part))
    ]


class _Drawing:
    """What the template asks for as it draws one document."""

    def __init__(self, links: Mapping[str, str] | None, *, has_scripts: bool) -> None:
        self.has_scripts = has_scripts
        self._links = links
        self._cited: dict[str, doc.Blocks] = {}
        self._words: list[str] = []

    def article(self, document: doc.Document, home: str) -> Markup:
        template = templates().get_template("document.html")
        return Markup(
            visible(template.render(document=document, drawing=self, home=home, table_widths=TABLE_WIDTHS))
        )

    def spans(self, text: doc.Text) -> list[Any]:
        parts = [each for part in doc.spans(text) for each in _with_options_as_code(part)]
        self._words += [part for part in parts if isinstance(part, str)]
        self._words += [
            part.text for part in parts if not isinstance(part, str) and part.role not in ("code", "claim")
        ]
        return parts

    def is_empty(self, value: doc.Text | doc.Blocks) -> bool:
        return not (value.blocks if isinstance(value, doc.Blocks) else doc.plain(value))

    def is_short(self, cell: doc.Text) -> bool:
        return len(doc.plain(cell)) <= SHORT_CELL

    def has_short_labels(self, pairs: Iterable[tuple[doc.Text, object]]) -> bool:
        return all(len(doc.plain(label)) <= SHORT_LABEL for label, _ in pairs)

    def width_of(self, table: doc.TextTable) -> int | None:
        """The least of TABLE_WIDTHS that holds the table, if any does."""
        needed = 0.0
        for place, heading in enumerate(table.headings):
            cells = [*heading.split(), *(doc.plain(row[place]) for row in table.rows)]
            needed += 0.9 + 0.56 * min(max(map(len, cells)), SHORT_CELL)
        return next((width for width in TABLE_WIDTHS if needed <= width), None)

    def address_of(self, claim_id: str) -> str | None:
        if self._links is not None:
            return self._links.get(claim_id)
        from treelemma.spec.catalogue import catalogue  # It is slow to load, and many reports cite nothing.

        if (claim := catalogue().get(claim_id)) is None:
            return None
        preface = "A fallacy, which wrongly says: " if claim.kind == "fallacy" else ""
        self._cited[claim_id] = doc.Blocks(
            [
                doc.Paragraph([preface, claim.says]),
                doc.Note(f"For its formula and its evidence: treelemma show {claim_id}"),
            ]
        )
        return f"#claim-{claim_id}"

    def cited(self) -> dict[str, doc.Blocks]:
        return self._cited

    def terms(self) -> doc.Facts:
        return doc.Facts(list(terms_in(" ".join(self._words)).items()))

    def plot(self, figure: doc.Figure) -> Markup:
        from treelemma.document.plots import inline_svg  # Loads Matplotlib.

        return inline_svg(figure.draw, description=figure.description, size=figure.size)

    def typeset(self, formula: doc.Formula) -> Markup:
        from treelemma.document.typesetting import typeset  # Loads the language.

        return typeset(formula.term, formula.notation, formula.defines)

    def chart(self, graph: doc.Graph) -> Markup:
        return self.widget(
            "graph.html", {"chart": chart_of(graph), "caption": graph.caption, "links": self._links or {}}
        )

    def widget(self, template: str, values: Mapping[str, Any]) -> Markup:
        return Markup(templates().get_template(template).render(values, drawing=self))
