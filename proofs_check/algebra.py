"""SymPy's own check of a proof's identities, from a translation of our terms. It shares no code with the kernel."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy

from treelemma.proofs_check.evidence import Evidence
from treelemma.spec.language.claims import Claim
from treelemma.spec.language.terms import Term

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": sympy.Add, "*": sympy.Mul, "/": lambda a, b: a / b, "minus": lambda a: -a, "power": sympy.Pow,
    "Abs": sympy.Abs, "floor": sympy.floor, "ceiling": sympy.ceiling, "factorial": sympy.factorial,
    "sqrt": sympy.sqrt, "exp": sympy.exp, "log": sympy.log, "Min": sympy.Min, "Max": sympy.Max,
}  # fmt: skip
_RANGED = {"sum": sympy.Sum, "product": sympy.Product, "integral": sympy.Integral}


def to_sympy(term: Term, values: Mapping[Term, Any], depth: int = 0) -> Any:
    """What SymPy has no counterpart for, such as a mean, becomes an unknown function of its parts."""
    if term in values:
        return values[term]
    if term.kind == "number":
        return sympy.Rational(term.data)
    if term.kind == "variable":
        return sympy.Symbol(f"{term.name}: {term.sort}")
    if term.kind in _OPERATIONS:
        return _OPERATIONS[term.kind](*(to_sympy(each, values, depth) for each in term.arguments))
    # A bound variable is named by its depth, so that its own name does not matter.
    inner = {
        **values,
        **{each: sympy.Symbol(f"bound {depth + place}") for place, each in enumerate(term.bound)},
    }
    parts = [
        to_sympy(each, values if place else inner, depth + len(term.bound))
        for place, each in enumerate(term.arguments)
    ]
    if term.kind in _RANGED:
        return _RANGED[term.kind](parts[0], (inner[term.bound[0]], *parts[1:]))
    if term.kind in (">", "≥"):
        return sympy.Function({">": "<", "≥": "≤"}[term.kind])(*parts[::-1])
    return sympy.Function(f"{term.data} at {id(term.data):x}" if term.kind == "call" else term.kind)(*parts)


def by_sympy(claim: Claim, identities: list[Term]) -> Evidence:
    text = claim.notation().text
    for equation in identities:
        try:
            left, right = (to_sympy(each, {}) for each in equation.arguments)
            difference = sympy.expand((left - right).doit())
            agree = difference == 0 or sympy.simplify(difference) == 0
        except (TypeError, ValueError):  # SymPy will not take the least of complex numbers, say.
            agree = False
        if not agree:
            return Evidence("sympy", "undecided", f"the two sides of {text(equation)} were not found equal")
    if claim.then in set(identities):
        return Evidence("sympy", "passed", "the statement is an identity")
    return Evidence("sympy", "passed", f"the proof's identity {text(identities[0])}")
