"""Formulas as MathML, which browsers draw without scripts or fonts from elsewhere."""

from markupsafe import Markup

from treelemma.spec.language.notation import ATOM, POWER, Notation, Pieces, bracketed, number_text
from treelemma.spec.language.terms import Term

_SIGNS = {"*": "·", "-": "−", " - ": "−", " + ": "+"}
_RANGED = {"sum": "∑", "product": "∏", "integral": "∫"}
_FENCES = {"Abs": "||", "floor": "⌊⌋", "ceiling": "⌈⌉"}


def mathml(term: Term, notation: Notation) -> Markup:
    return Markup('<math displaystyle="true">{}</math>').format(
        _Typesetter(notation).set(notation.renamed(term))
    )


def _element(tag: str, *children: str) -> Markup:
    """Children that are not markup already are escaped."""
    return Markup(f"<{tag}>") + Markup().join(children) + Markup(f"</{tag}>")


class _Typesetter:
    """Follows the layout of the text, except where mathematics has a form of its own."""

    def __init__(self, notation: Notation) -> None:
        self._notation = notation

    def set(self, term: Term) -> Markup:
        kind, parts = term.kind, term.arguments
        if kind == "number":
            top, _, bottom = number_text(abs(term.data)).partition("/")
            size = (
                _element("mfrac", _element("mn", top), _element("mn", bottom))
                if bottom
                else _element("mn", top)
            )
            return _element("mrow", _element("mo", "−"), size) if term.data < 0 else size
        if kind == "variable":
            stem, _, index = term.name.partition("_")
            is_indexed = len(stem) == 1 and index
            return (
                _element("msub", _element("mi", stem), _element("mi", index))
                if is_indexed
                else _element("mi", term.name)
            )
        if kind in ("/", "sqrt"):
            return _element("mfrac" if kind == "/" else "msqrt", *[self.set(each) for each in parts])
        if kind == "power":
            return _element(
                "msup",
                self._row(_closed_off(parts[0]) if parts[0].kind in _RANGED else bracketed(parts[0], ATOM)),
                self.set(parts[1]),
            )
        if kind in _FENCES:
            opening, closing = (_element("mo", each) for each in _FENCES[kind])
            return _element("mrow", opening, self.set(parts[0]), closing)
        if kind == "integral":
            sign = _element("msubsup", _element("mo", "∫"), self.set(parts[1]), self.set(parts[2]))
            return _element("mrow", sign, self._row([*bracketed(parts[0], POWER), " d", term.bound[0]]))
        if kind in _RANGED:
            start = self._row([term.bound[0], " = ", parts[1]])
            sign = _element("munderover", _element("mo", _RANGED[kind]), start, self.set(parts[2]))
            return _element("mrow", sign, self._row(["(", parts[0], ")"]))
        pieces = self._notation.pieces(term)
        if kind == "*" and parts[0].kind == "minus" and parts[0].arguments[0].kind in _RANGED:
            pieces = ["(", parts[0], ")", *pieces[1:]]  # The text leaves a leading negation open.
        return self._row([each for piece in pieces for each in _closed_off(piece)] if kind == "*" else pieces)

    def _row(self, pieces: Pieces) -> Markup:
        return _element(
            "mrow", *[_words(each) if isinstance(each, str) else self.set(each) for each in pieces]
        )


def _closed_off(piece: str | Term) -> Pieces:
    """A large operator would seem to take in what follows it."""
    return ["(", piece, ")"] if isinstance(piece, Term) and piece.kind in _RANGED else [piece]


def _words(text: str) -> Markup:
    # A browser drops plain spaces at the ends of a token.
    return _element("mo", _SIGNS[text]) if text in _SIGNS else _element("mtext", text.replace(" ", "\u00a0"))
