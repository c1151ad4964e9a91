"""Formulas as MathML, which browsers draw without scripts or fonts from elsewhere.

No browser breaks a line of MathML. So a formula is cut into runs that fit a phone, and these wrap as words do.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from markupsafe import Markup

from treelemma.spec.language.notation import ATOM, POWER, Notation, Pieces, bracketed, number_text
from treelemma.spec.language.sorts import TRUTH
from treelemma.spec.language.terms import Term

WIDEST_RUN = 22  # In characters.
_SIGNS = {"*": "·", "-": "−", " - ": "−", " + ": "+"}
_RANGED = {"sum": "∑", "product": "∏", "integral": "∫"}
_FENCES = {"Abs": "||", "floor": "⌊⌋", "ceiling": "⌈⌉"}


class _Run(NamedTuple):
    """MathML that no line breaks; or, with no width, HTML that breaks its own lines."""

    markup: Markup
    width: int | None
    may_end_line: bool = False


def typeset(term: Term, notation: Notation, defines: Term | None = None) -> Markup:
    typesetter = _Typesetter(notation)
    start: Pieces = [] if defines is None else [notation.renamed(defines), " := "]
    return _wrapping(typesetter.row([*start, notation.renamed(term)], are_clauses=True))


class _Typesetter:
    """Follows the layout of the text, except where mathematics has a form of its own."""

    def __init__(self, notation: Notation) -> None:
        self._notation = notation
        self.runs = cache(self._runs)

    def row(self, pieces: Pieces, *, are_clauses: bool = False) -> list[_Run]:
        """A line breaks between clauses, or between the sides of a relation, before it breaks inside one."""
        runs: list[_Run] = []
        for piece in pieces:
            inner = list(_words(piece)) if isinstance(piece, str) else self.runs(piece)
            is_group = are_clauses and isinstance(piece, Term) and len(inner) > 1
            runs += [_Run(_span("clause", _wrapping(inner)), None)] if is_group else inner
        return [_joined("mrow", *runs)] if _fits(runs) else runs

    def _runs(self, term: Term) -> list[_Run]:
        kind, parts = term.kind, term.arguments
        if kind == "number":
            top, _, bottom = number_text(abs(term.data)).partition("/")
            size = _fraction([_token("mn", top)], [_token("mn", bottom)]) if bottom else _token("mn", top)
            return [*_words("-"), size] if term.data < 0 else [size]
        if kind == "variable":
            stem, _, index = term.name.partition("_")
            if len(stem) == 1 and 0 < len(index) < WIDEST_RUN:
                return [_joined("msub", _token("mi", stem), _token("mi", index))]
            return [_token("mi", term.name)]
        if kind == "/":
            # Bars of one length would not show which of two fractions is inside the other.
            return [
                _fraction(*(self.row(["(", part, ")"] if _is_fraction(part) else [part]) for part in parts))
            ]
        if kind == "sqrt":
            inside = self.runs(parts[0])
            return [_joined("msqrt", *inside)] if _fits(inside) else self.row(["√(", parts[0], ")"])
        if kind == "power":
            base = self.row(
                ["(", parts[0], ")"] if parts[0].kind in (*_RANGED, "sqrt") else bracketed(parts[0], ATOM)
            )
            if not _fits(exponent := self.runs(parts[1]), WIDEST_RUN // 2):
                return [*base, *self.row(["^(", parts[1], ")"])]
            if base[-1].width is None or not _fits([base[-1], *exponent]):
                base = [*base, _token("mtext", "")]
            return [*base[:-1], _joined("msup", base[-1], _joined("mrow", *exponent))]
        if kind in _FENCES:
            opening, closing = (_token("mo", each) for each in _FENCES[kind])
            runs = [opening, *self.runs(parts[0]), closing]
            return [_joined("mrow", *runs)] if _fits(runs) else runs
        if kind in _RANGED:
            is_integral = kind == "integral"
            start = self.runs(parts[1]) if is_integral else self.row([term.bound[0], " = ", parts[1]])
            if _fits(ends := [*start, *self.runs(parts[2])]):
                limits = _joined("mrow", *start), _joined("mrow", *ends[len(start) :])
                sign = _joined(
                    "msubsup" if is_integral else "munderover", _token("mo", _RANGED[kind]), *limits
                )
                body: Pieces = (
                    [*bracketed(parts[0], POWER), " d", term.bound[0]]
                    if is_integral
                    else ["(", parts[0], ")"]
                )
                return [sign, *self.row(body)]
        pieces = self._notation.pieces(term)
        if kind == "*":
            if parts[0].kind == "minus" and parts[0].arguments[0].kind in _RANGED:
                pieces = ["(", parts[0], ")", *pieces[1:]]  # The text leaves a leading negation open.
            pieces = [each for piece in pieces for each in _closed_off(piece)]
        return self.row(pieces, are_clauses=term.sort == TRUTH and kind not in ("call", "apply"))


def _is_fraction(term: Term) -> bool:
    return term.kind == "/" or (term.kind == "number" and term.data.denominator > 1)


def _closed_off(piece: str | Term) -> Pieces:
    """A large operator would seem to take in what follows it."""
    return ["(", piece, ")"] if isinstance(piece, Term) and piece.kind in _RANGED else [piece]


def _words(text: str) -> Iterator[_Run]:
    if text in _SIGNS:
        # At the end of a run, a browser would take the sign for a postfix, and close up the space around it.
        form = "prefix" if text == "-" else "infix"
        yield _Run(Markup('<mo form="{}">{}</mo>').format(form, _SIGNS[text]), 2, form == "infix")
        return
    *words, last = text.split(" ")
    for word in words:  # A browser drops a plain space at the end of a token.
        yield _token("mtext", word + "\u00a0")._replace(may_end_line=bool(word))
    if last:
        yield _token("mtext", last)


def _token(tag: str, text: str) -> _Run:
    if len(text) > WIDEST_RUN:
        return _Run(_span("long", text), None)
    return _Run(Markup(f"<{tag}>{{}}</{tag}>").format(text), len(text))


def _fits(runs: Iterable[_Run], widest: int = WIDEST_RUN) -> bool:
    return sum(widest + 1 if run.width is None else run.width for run in runs) <= widest


def _joined(tag: str, *runs: _Run) -> _Run:
    markup = Markup(f"<{tag}>{{}}</{tag}>").format(Markup().join(run.markup for run in runs))
    return _Run(markup, sum(run.width or 0 for run in runs))


def _fraction(top: list[_Run], bottom: list[_Run]) -> _Run:
    if not (_fits(top) and _fits(bottom)):
        return _Run(
            _span("fraction", _span("top", _wrapping(top)) + _span("bottom", _wrapping(bottom))), None
        )
    rows = _joined("mrow", *top), _joined("mrow", *bottom)
    return _joined("mfrac", *rows)._replace(width=max(row.width or 0 for row in rows))


def _span(name: str, content: str) -> Markup:
    return Markup('<span class="{}">{}</span>').format(name, content)


def _wrapping(runs: list[_Run]) -> Markup:
    """Runs stay together up to an operator or a comma, as far as they fit."""
    groups: list[list[_Run]] = []
    for run in runs:
        # A closing bracket or an operator may overhang, so as not to start a line.
        widest = WIDEST_RUN + 4 if run.width is not None and run.width <= 2 else WIDEST_RUN
        if groups and not groups[-1][-1].may_end_line and _fits([*groups[-1], run], widest):
            groups[-1].append(run)
        else:
            groups.append([run])
    return Markup().join(
        group[0].markup
        if group[0].width is None
        else Markup('<math displaystyle="true">{}</math>').format(Markup().join(run.markup for run in group))
        for group in groups
    )
