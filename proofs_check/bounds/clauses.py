"""The parts of a conclusion that bound a quantity by a formula in plain numbers."""

import sympy

from treelemma.spec.language.claims import Claim
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.terms import Expression, Variable, variables_in


def is_numeric(expression: Expression) -> bool:
    return all(isinstance(each, Variable) and each.sort.is_number for each in variables_in(expression))


def numeric_clauses(claim: Claim) -> list[Expression]:
    """Comparisons with the quantity on the left and the bound on the right; inequalities first."""
    parts = claim.then.args if isinstance(claim.then, sympy.And) else [claim.then]
    clauses = [
        part
        for part in parts
        if part.is_Relational and part.rel_op != "!=" and sort_of(part.rhs).is_number and is_numeric(part.rhs)
    ]
    return sorted(clauses, key=lambda clause: (clause.rel_op == "==", -len(variables_in(clause.rhs))))
