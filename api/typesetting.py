"""Formulas as MathML, which browsers draw without scripts or fonts from elsewhere."""

from typing import Any

import sympy
from markupsafe import Markup, escape
from sympy.printing.mathml import MathMLPresentationPrinter

from treelemma.spec.language.binders import range_of
from treelemma.spec.language.notation import added_first, pieces_of
from treelemma.spec.language.sorts import REAL
from treelemma.spec.language.terms import Expression, Operator, rewritten

_EXP = Operator("exp", (REAL,), REAL)


class _Printer(MathMLPresentationPrinter):
    def _print(self, expression: Expression, **options: Any) -> Any:
        if isinstance(expression, sympy.Symbol | Operator):
            stem, _, index = expression.name.partition("_")
            if len(stem) == 1 and index:
                return self._element("msub", self._token("mi", stem), self._token("mi", index))
            return self._token("mi", expression.name)
        if isinstance(expression, sympy.Basic) and (pieces := pieces_of(expression)):
            return self._row(pieces)
        return super()._print(expression, **options)

    def _as_ordered_terms(self, total: Expression, order: object = None) -> list[Expression]:
        return added_first(total)

    def _print_Exp1(self, _: Expression) -> Any:
        return self._token("mi", "e")

    def _print_Product(self, product: Expression) -> Any:
        return self._ranged("∏", product)

    def _print_Sum(self, total: Expression) -> Any:
        return self._ranged("∑", total)

    def _ranged(self, symbol: str, expression: Expression) -> Any:
        span = range_of(expression)
        start = self._row([span.variable, " = ", span.start])
        sign = self._element("munderover", self._token("mo", symbol), start, self._print(span.end))
        return self._element("mrow", sign, self._row(["(", span.body, ")"]))

    def _row(self, pieces: list[Any]) -> Any:
        # A browser drops plain spaces at the ends of a token.
        parts = (
            self._token("mtext", piece.replace(" ", "\u00a0"))
            if isinstance(piece, str)
            else self._print(piece)
            for piece in pieces
        )
        return self._element("mrow", *parts)

    def _token(self, tag: str, text: str) -> Any:
        # SymPy writes text nodes out unescaped.
        return self._element(tag, self.dom.createTextNode(str(escape(text))))

    def _element(self, tag: str, *children: Any) -> Any:
        element = self.dom.createElement(tag)
        for child in children:
            element.appendChild(child)
        return element


def mathml(expression: Expression) -> Markup:
    # As an ordinary function, exp(−v) stays as written and is not moved into a denominator.
    expression = rewritten(expression, {each: _EXP(each.args[0]) for each in expression.atoms(sympy.exp)})
    printer = _Printer({"mul_symbol": "dot"})
    return Markup(
        f'<math displaystyle="true">{printer._print(expression).toxml()}</math>'.replace(">-<", ">−<")
    )
