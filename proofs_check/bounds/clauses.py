"""The parts of a conclusion that bound a quantity by a formula in plain numbers."""

from treelemma.spec.language.claims import Claim
from treelemma.spec.language.notation import conjuncts
from treelemma.spec.language.terms import Term

ORDERS = ("<", "≤", ">", "≥")


def is_numeric(term: Term) -> bool:
    return all(each.sort.is_number for each in term.free)


def numeric_clauses(claim: Claim) -> list[Term]:
    """Comparisons with the quantity on the left and the bound on the right; inequalities first."""
    comparisons = (part for part in conjuncts(claim.then) if part.kind in ("=", *ORDERS))
    clauses = [each for each in comparisons if bound_in(each).sort.is_number and is_numeric(bound_in(each))]
    return sorted(clauses, key=lambda clause: (clause.kind == "=", -len(bound_in(clause).free)))


def bound_in(clause: Term) -> Term:
    return clause.arguments[1]


def lesser_and_greater(inequality: Term) -> tuple[Term, ...]:
    return inequality.arguments if inequality.kind in ("<", "≤") else inequality.arguments[::-1]
