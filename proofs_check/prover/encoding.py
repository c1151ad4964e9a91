"""From terms to a quantifier-free SMT-LIB query.

A binder becomes an uninterpreted function of the parts of it that do not mention its variable, so
two binders of one shape are equal when those parts are. The solver learns nothing else about it.
"""

import re
from collections.abc import Hashable, Iterable
from fractions import Fraction

from treelemma.proofs_check.prover import core
from treelemma.proofs_check.prover.core import Term
from treelemma.spec.language.sorts import NATURAL, REAL, TRUTH, Sort

_LOGIC = {"not": "not", "and": "and", "or": "or", "same": "=", "if": "ite"}


class Encoding:
    """Encodes the terms of one query. With `whole_numbers` off, integers are relaxed to reals."""

    def __init__(self, *, whole_numbers: bool = True) -> None:
        self._whole_numbers = whole_numbers
        self._names: dict[Hashable, str] = {}
        self._texts: dict[Term, str] = {}
        self._declarations: list[str] = []
        self._meanings: dict[str, None] = {}

    def query(self, assertions: Iterable[Term]) -> str:
        asserted = dict.fromkeys(self.text(term) for term in assertions)
        lines = [f"(assert {text})" for text in (*self._meanings, *asserted) if text != "true"]
        return "\n".join(
            ["(set-logic ALL)", "(declare-sort Object 0)", *self._declarations, *lines, "(check-sat)\n"]
        )

    def name_of(self, symbol: Term) -> str | None:
        return self._names.get(symbol.key)

    def text(self, term: Term) -> str:
        if term not in self._texts:
            self._texts[term] = self._encode(term)
        return self._texts[term]

    def _encode(self, term: Term) -> str:
        operation = term.operation
        if operation == "polynomial":
            return _joined("+", "0.0", [self._monomial(*entry) for entry in core.monomials(term).items()])
        if operation in core.BINDERS:
            shape, parts = _shape_of_atom(term, {})
            return self._opaque(shape, operation, parts, term.sort)
        if operation == "symbol":
            return self._opaque(term.key, term.data[0], [], term.sort)
        if operation == "call":
            return self._opaque(term.data, term.data.name, term.arguments, term.sort)
        texts = [self.text(argument) for argument in term.arguments]
        if operation in _LOGIC:
            return f"({_LOGIC[operation]} {' '.join(texts)})" if texts else str(term == core.TRUE).lower()
        (inner,) = texts
        if operation in ("nonnegative", "zero"):
            if term.arguments[0].sort != REAL:
                # Spelled out because solvers miss it for products, and cannot know it of relaxed integers.
                self._meanings[f"(or (<= {inner} (- 1.0)) (= {inner} 0.0) (>= {inner} 1.0))"] = None
            return f"({'=' if operation == 'zero' else '>='} {inner} 0.0)"
        value = self._opaque(operation, operation, term.arguments, term.sort)
        meaning = {
            "reciprocal": f"(or (= {inner} 0.0) (= (* {inner} {value}) 1.0))",
            "floor": f"(and (<= {value} {inner}) (< {inner} (+ {value} 1.0)))",
            "root": f"(or (< {inner} 0.0) (and (>= {value} 0.0) (= (* {value} {value}) {inner})))",
            "exp": f"(> {value} 0.0)",
            "log": "true",
        }[operation]
        self._meanings[meaning] = None
        return value

    def _monomial(self, factors: core.Monomial, coefficient: Fraction) -> str:
        return _joined(
            "*", "1.0", [_rational(coefficient)] * (coefficient != 1) + list(map(self.text, factors))
        )

    def _opaque(self, identity: Hashable, label: str, arguments: Iterable[Term], sort: Sort) -> str:
        arguments = list(arguments)
        is_whole = sort.is_number and sort != REAL and self._whole_numbers
        if identity not in self._names:
            # Only ASCII letters of a user's name reach the query; the number keeps names apart.
            name = self._names[identity] = f"{re.sub('[^A-Za-z]', '', label) or 'v'}_{len(self._names)}"
            takes = " ".join(_smt_sort(argument.sort) for argument in arguments)
            self._declarations.append(
                f"(declare-fun {name} ({takes}) {'Int' if is_whole else _smt_sort(sort)})"
            )
        name = self._names[identity]
        text = f"({name} {' '.join(map(self.text, arguments))})" if arguments else name
        text = f"(to_real {text})" if is_whole else text
        if sort == NATURAL:
            self._meanings[f"(>= {text} 0.0)"] = None
        return text


def _smt_sort(sort: Sort) -> str:
    return "Real" if sort.is_number else "Bool" if sort == TRUTH else "Object"


def _rational(value: Fraction) -> str:
    if value < 0:
        return f"(- {_rational(-value)})"
    return f"{value}.0" if value.denominator == 1 else f"(/ {value.numerator}.0 {value.denominator}.0)"


def _joined(operation: str, empty: str, texts: list[str]) -> str:
    return empty if not texts else texts[0] if len(texts) == 1 else f"({operation} {' '.join(texts)})"


_Shape = tuple[str, list[Term]]  # A term with holes, and what fills them, in order.


def _shape(term: Term, levels: dict[str, int]) -> _Shape:
    """`levels` numbers the variables that are bound around the term."""
    if not term.bound & levels.keys():
        return f"_{_smt_sort(term.sort)}", [term]
    if not term.sort.is_number:
        return _shape_of_atom(term, levels)
    summands = []
    for factors, coefficient in core.by_dependent_part(term, levels).items():
        shape, parts = _combined("*", sorted(_shape_of_atom(factor, levels) for factor in factors))
        summands.append((shape, [*parts, coefficient]))
    return _combined("+", sorted(summands))


def _shape_of_atom(term: Term, levels: dict[str, int]) -> _Shape:
    if term.operation == "symbol":
        return f"#{levels[term.key]}", []
    if term.operation in core.BINDERS:
        variable, body, *outside = term.arguments
        inner = _shape(body, {**levels, variable.key: max(levels.values(), default=-1) + 1})
        label = f"{term.operation} {str(variable.sort)!r}"
        return _combined(label, [inner, *(_shape(part, levels) for part in outside)])
    label = f"call{term.data.serial}" if term.operation == "call" else term.operation
    return _combined(label, [_shape(argument, levels) for argument in term.arguments])


def _combined(label: str, shapes: list[_Shape]) -> _Shape:
    return f"({label} {' '.join(shape for shape, _ in shapes)})", [
        part for _, parts in shapes for part in parts
    ]
