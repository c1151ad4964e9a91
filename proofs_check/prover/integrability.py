"""Keeps the axioms of integration and expectation to quantities for which they are true.

A quantity is tame if it is bounded wherever its variables are. Only division by a real quantity,
logarithms and opaque Python functions can spoil that.
"""

from functools import cache

import sympy

from treelemma.proofs_check.prover.core import Term, Unsupported
from treelemma.spec.language.operators import Computed, Defined, Fold
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.sorts import NATURAL, REAL
from treelemma.spec.language.terms import Operator


def require_tame(term: Term, variables: frozenset[str]) -> None:
    if not term.bound & variables:
        return
    is_singular = term.operation in ("reciprocal", "log") and term.arguments[0].sort == REAL
    if is_singular or (term.operation == "call" and not _is_tame(term.data)):
        name = term.data.name if term.operation == "call" else term.operation
        raise Unsupported(f"an integrand or a random quantity takes a {name}, and may have no finite mean")
    # An inner variable may range up to an outer one, so it counts as well.
    inner = (
        term.arguments[0].bound if term.operation in ("expect", "integral", "sum", "product") else frozenset()
    )
    for argument in term.arguments:
        require_tame(argument, variables | inner)


@cache
def _is_tame(operator: Operator) -> bool:
    if isinstance(operator, Computed):
        return operator.result.outcome is not None
    if isinstance(operator, Fold) and operator.cases:
        body = sympy.Tuple(*(case.body for case in operator.cases.values()))
    else:
        body = operator.body if isinstance(operator, Defined) else sympy.Tuple()
    singular = [power.base for power in body.atoms(sympy.Pow) if sort_of(power.exp) != NATURAL]
    singular += [logarithm.args[0] for logarithm in body.atoms(sympy.log)]
    return all(sort_of(part) != REAL or not part.free_symbols for part in singular) and all(
        map(_is_tame, body.atoms(Operator) - {operator})
    )
