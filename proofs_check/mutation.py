"""Small changes to statements, to show that the checks can fail and that no false statement is proved."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Literal

from treelemma.proofs_check.examination import examine, find_theorem
from treelemma.proofs_check.tactics.steps import Gap
from treelemma.spec.errors import ClaimError
from treelemma.spec.language import Claim, Term
from treelemma.spec.language.terms import number

Fate = Literal[
    "refuted",
    "not proved",
    "proved, and passes its trials",
    "proved, but cannot be tried",
    "FALSE AND PROVED",
]

_OTHER_RELATIONS = {
    "<": ("≤", ">"),
    "≤": ("<", "≥"),
    ">": ("≥", "<"),
    "≥": (">", "≤"),
    "=": ("<", ">"),
    "≠": ("=",),
}


def mutants(claim: Claim) -> Iterator[Claim]:
    """Each has one hypothesis dropped, one constant moved or one comparison changed, and keeps the claim's proof."""
    formulas = (*claim.given, claim.then)
    changes = [
        (f"without {each}", formulas[:place] + formulas[place + 1 :])
        for place, each in enumerate(claim.given)
    ]
    for place, formula in enumerate(formulas):
        changes += [
            (what, (*formulas[:place], new, *formulas[place + 1 :])) for what, new in _variants(formula)
        ]
    seen = {formulas}
    for what, changed in changes:
        if changed not in seen:
            seen.add(changed)
            try:
                yield claim.restated(what, changed[:-1], changed[-1])
            except ClaimError:
                continue  # Its witness no longer fits it.


def _variants(term: Term) -> Iterator[tuple[str, Term]]:
    if term.kind == "number":
        top, bottom = term.data.as_integer_ratio()
        nearby = (Fraction(top + step) if bottom == 1 else Fraction(top, bottom + step) for step in (1, -1))
        yield from ((f"{term} → {each}", number(each)) for each in nearby)
    for relation in _OTHER_RELATIONS.get(term.kind, ()):
        with suppress(ClaimError):  # Lists have no order.
            yield f"{term} → {relation}", Term(relation, *term.arguments)
    for place, argument in enumerate(term.arguments):
        for what, new in _variants(argument):
            with suppress(ClaimError):  # Such as a negative depth: no statement at all.
                yield what, term.rebuilt([*term.arguments[:place], new, *term.arguments[place + 1 :]])


def fate_of(mutant: Claim, effort: int = 1) -> Fate:
    """The prover and the trials judge it apart, so either can contradict the other."""
    try:
        examination = examine(mutant, effort, one_witness_is_enough=True)
    except ClaimError:
        return "not proved"  # Its proof no longer fits its variables.
    is_proved = examination.theorem is not None
    if examination.witness is not None:
        # A stated counterexample ends the examination, so the prover has yet to be heard.
        return (
            "FALSE AND PROVED" if is_proved or (mutant.counterexample and is_provable(mutant)) else "refuted"
        )
    if not is_proved or examination.doubts:
        return "not proved"
    was_tried = any(each.method not in ("z3", "sympy") for each in examination.evidence)
    return "proved, and passes its trials" if was_tried else "proved, but cannot be tried"


def is_provable(claim: Claim) -> bool:
    try:
        find_theorem(claim)
    except Gap:
        return False
    return True
