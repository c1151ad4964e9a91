"""Formulas as a line of text."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from treelemma.spec.language.binders import range_of
from treelemma.spec.language.terms import Expression, If, Operator, entry_for

RELATIONS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Implies: "⟹", sympy.Equivalent: "⟺"}

# A notation gives the pieces to print for an operator's arguments: text as it is, expressions in turn.
Pieces = list[Any]
_NOTATIONS: dict[Operator, Callable[..., Pieces | None]] = {}


def write_as(operator: Operator, notation: Callable[..., Pieces | None]) -> None:
    """Print an operator in its own way; a notation that returns None leaves the usual form."""
    _NOTATIONS[operator] = notation


def listed(items: Any) -> Pieces:
    return [piece for item in items for piece in (", ", item)][1:]


def pieces_of(expression: Expression) -> Pieces | None:
    """How to lay out what SymPy's printers do not know. Text and MathML both follow this."""
    body, *rest = expression.args or [None]
    if word := entry_for(CONNECTIVES, expression):
        joint = f" {word} "
        return [piece for part in expression.args for piece in (joint, *_clause(part))][1:]
    match type(expression).__name__:
        case "Call" | "Test":
            special = _NOTATIONS[body](*rest) if body in _NOTATIONS else None
            return special or ([body, "(", *listed(rest), ")"] if rest else [body])
        case "Not":
            return ["not ", *_clause(body)]
        case "If":
            return (
                ["𝟙[", body, "]"] if rest == [1, 0] else ["(", rest[0], " if ", body, ", else ", rest[1], ")"]
            )
        case "ForAll" | "Exists":
            return ["∀" if type(expression).__name__ == "ForAll" else "∃", rest[0], ": ", body]
        case "Every" | "Some":
            return ["∀" if type(expression).__name__ == "Every" else "∃", rest[0], " < ", rest[1], ": ", body]
        case "Expect":
            is_chance = isinstance(body, If) and body.args[1:] == (1, 0)
            return [
                *(["P[", body.args[0]] if is_chance else ["E[", body]),
                "; ",
                rest[0],
                " ~ ",
                rest[1],
                "]",
            ]
        case "TendsTo":
            return [body, " → ", rest[1], " as ", rest[0], " → ∞"]
        case "IdentityFunction":
            return ["(x ↦ x)"]
        case "Lambda":
            return ["(", *listed(body), " ↦ ", rest[0], ")"]
    return (
        [expression.lhs, f" {RELATIONS[expression.rel_op]} ", expression.rhs]
        if expression.is_Relational
        else None
    )


def _clause(part: Expression) -> Pieces:
    is_simple = part.is_Relational or type(part).__name__ in ("Test", "Not", "BooleanTrue", "BooleanFalse")
    return [part] if is_simple else ["(", part, ")"]


def added_first(total: Expression) -> list[Expression]:
    """A sum's terms, so that it reads b − a and not −a + b."""
    return sorted(total.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


class _TextPrinter(StrPrinter):
    def _as_ordered_terms(self, total: Expression, order: object = None) -> list[Expression]:
        return added_first(total)

    def _print(self, expression: Expression, **options: Any) -> str:
        if isinstance(expression, sympy.Basic) and (pieces := pieces_of(expression)):
            return "".join(piece if isinstance(piece, str) else self._print(piece) for piece in pieces)
        return str(super()._print(expression, **options))

    def _print_Pow(self, power: Expression, rational: bool = False) -> str:
        if power.exp in (-1, sympy.S.Half, -sympy.S.Half):
            return str(super()._print_Pow(power))
        base, exponent = (self.parenthesize(part, PRECEDENCE["Pow"]) for part in power.args)
        return f"{base}^{exponent}"

    def _print_Integral(self, integral: Expression) -> str:
        return self._ranged("∫", integral)

    def _print_Sum(self, total: Expression) -> str:
        return self._ranged("Σ", total)

    def _print_Product(self, product: Expression) -> str:
        return self._ranged("Π", product)

    def _ranged(self, sign: str, expression: Expression) -> str:
        span = range_of(expression)
        body, index, start, end = map(self._print, (span.body, span.variable, span.start, span.end))
        return f"{sign}[{body}; {index} from {start} to {end}]"


def text_of(expression: Expression) -> str:
    return str(_TextPrinter().doprint(expression))
