"""One description of a report. `terminal` and `page` draw it, for a terminal, a browser or a notebook.

Every string is plain text, and is escaped where it is drawn. Describing a report is cheap: a figure is plotted and
a formula typeset only when a page needs it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from treelemma.spec.language.notation import Notation
    from treelemma.spec.language.terms import Term

# As claimed; not as claimed; undecided or a risk; evidence short of proof; nothing to judge.
Tone: TypeAlias = Literal["good", "bad", "open", "tested", "plain"]
VERDICT_TONES: dict[str, Tone] = {
    "proved": "good",
    "refuted": "bad",
    "tested": "tested",
    "undecided": "open",
    "assumed": "plain",
}


@dataclass(frozen=True)
class Span:
    """A few words set apart. Make one with `code`, `strong`, `aside`, `cite` or `badge`."""

    text: str
    role: Literal["code", "strong", "aside", "claim"] | Tone


Text: TypeAlias = str | Span | Sequence["Text"]


def code(text: str) -> Span:
    return Span(text, "code")


def strong(text: str) -> Span:
    return Span(text, "strong")


def aside(text: str) -> Span:
    return Span(text, "aside")


def cite(claim_id: str) -> Span:
    """A link to a claim. A page that stands alone ends with the statements of the claims that it cites."""
    return Span(claim_id, "claim")


def badge(verdict: str, tone: Tone) -> Span:
    return Span(verdict, tone)


def joined(parts: Iterable[Text], joint: str = ", ") -> list[Text]:
    return [each for part in parts for each in (joint, part)][1:]


def spans(text: Text) -> Iterator[str | Span]:
    if isinstance(text, str | Span):
        yield text
    else:
        for part in text:
            yield from spans(part)


def plain(text: Text) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in spans(text))


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Note:
    """A paragraph that qualifies what is above it."""

    text: Text


@dataclass(frozen=True)
class Listing:
    """Code to paste. No line of it is broken in a terminal."""

    source: str
    on_page: str | None = None  # The same without paths, for a page or a notebook, since those are passed on.


@dataclass(frozen=True)
class Formula:
    term: "Term"
    notation: "Notation"
    defines: "Term | None" = None  # The left side, if the formula is a definition.


@dataclass(frozen=True)
class Items:
    """A list. Each item is a text, or blocks."""

    items: Sequence["Text | Blocks"]
    numbered: bool = False


@dataclass(frozen=True)
class Facts:
    """Values with their labels. Each is a text, or blocks; an empty one is left out."""

    pairs: Sequence[tuple[Text, "Text | Blocks"]]


@dataclass(frozen=True)
class Numbers:
    """The heading of a column that aligns right."""

    heading: str


@dataclass(frozen=True)
class TextTable:
    """On a narrow screen each row becomes a card, which its first cell heads. With no rows, nothing is drawn."""

    columns: Sequence[str | Numbers]
    rows: Sequence[Sequence[Text]]

    @property
    def headings(self) -> list[str]:
        return [each.heading if isinstance(each, Numbers) else each for each in self.columns]


@dataclass(frozen=True)
class Figure:
    """A plot, which a terminal leaves out. It is about as wide as a phone, so that its text is legible there."""

    draw: Callable[["Axes"], object]
    description: str  # For a reader who cannot see it.
    caption: Text = ""
    size: tuple[float, float] = (5.2, 3.0)  # In inches.


@dataclass(frozen=True)
class Panels:
    """Small figures side by side."""

    figures: Sequence[Figure]
    caption: Text = ""


@dataclass(frozen=True)
class Vertex:
    cites: Sequence[str]
    tone: Tone
    status: str  # What its colour means.
    says: str = ""


@dataclass(frozen=True)
class Graph:
    """What these claims rest on. A terminal leaves it out."""

    roots: Sequence[str]
    vertex: Callable[[str], Vertex]
    caption: str = ""


@dataclass(frozen=True)
class Widget:
    """A part with a template of its own, such as sliders. A terminal or a notebook shows `instead`."""

    template: str
    values: Callable[[], Mapping[str, Any]]
    instead: Sequence["Block"] = ()


@dataclass(frozen=True)
class Card:
    """One of several like things, such as a finding or a violation."""

    heading: Text
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Section:
    heading: Text
    blocks: Sequence["Block"]
    in_terminal: bool = True  # False for background that would push the answer off a screen.


@dataclass(frozen=True)
class Blocks:
    """Several blocks in the place of one text."""

    blocks: Sequence["Block"]


Block: TypeAlias = (
    Paragraph
    | Note
    | Listing
    | Formula
    | Items
    | Facts
    | TextTable
    | Figure
    | Panels
    | Graph
    | Widget
    | Card
    | Section
    | Blocks
)


@dataclass(frozen=True, kw_only=True)
class Document:
    """The answer comes first. The terms that it uses are defined at its end, from the glossary."""

    title: str
    question: Text = ""
    answer: Text  # In plain words, and no stronger than the evidence.
    verdict: Span | None = None  # A badge, which leads the answer.
    about: Sequence[
        tuple[Text, Text]
    ] = ()  # The model, the table, the domain. Name a file, and never its path.
    body: Sequence[Block] = ()
