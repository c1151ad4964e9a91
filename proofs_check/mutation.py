"""Small changes to statements, to show that the checks can fail and that no false statement is proved."""

from collections.abc import Iterator
from typing import Literal

import sympy

from treelemma.proofs_check.examination import examine
from treelemma.proofs_check.prover.guessing import likely_proofs
from treelemma.proofs_check.prover.joining import Gap, check_defined, check_proof
from treelemma.spec.errors import ClaimError
from treelemma.spec.language import Claim, Expression
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.terms import rebuilt

Fate = Literal[
    "refuted",
    "not proved",
    "proved, and passes its trials",
    "proved, but cannot be tried",
    "FALSE AND PROVED",
]

_OTHER_RELATIONS = {
    "<": ("<=", ">"),
    "<=": ("<", ">="),
    ">": (">=", "<"),
    ">=": (">", "<="),
    "==": ("<", ">"),
    "!=": ("==",),
}


def mutants(claim: Claim) -> Iterator[Claim]:
    """Each has one hypothesis dropped, one constant moved or one comparison changed, and keeps the claim's proof."""
    formulas = (*claim.given, claim.then)
    changes = [
        (f"without {text_of(each)}", formulas[:place] + formulas[place + 1 :])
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
                continue  # Such as a negative depth: no statement at all.


def _variants(expression: Expression) -> Iterator[tuple[str, Expression]]:
    if expression.is_Rational:
        nearby = (
            [expression + 1, expression - 1]
            if expression.q == 1
            else [sympy.Rational(expression.p, expression.q + step) for step in (1, -1)]
        )
        yield from ((f"{expression} → {number}", number) for number in nearby)
    if expression.is_Relational:
        for relation in _OTHER_RELATIONS[expression.rel_op]:
            changed = sympy.Rel(*expression.args, relation, evaluate=False)
            yield f"{text_of(expression)} → {relation}", changed
    for place, argument in enumerate(expression.args):
        for what, new in _variants(argument):
            try:
                yield (
                    what,
                    rebuilt(expression, [*expression.args[:place], new, *expression.args[place + 1 :]]),
                )
            except (TypeError, ValueError):
                continue  # SymPy refuses it, as it does a division by zero inside a comparison.


def fate_of(mutant: Claim, effort: int = 1) -> Fate:
    """The prover and the trials judge it apart, so either can contradict the other."""
    try:
        findings = examine(mutant, effort, one_witness_is_enough=True)
    except ClaimError:
        return "not proved"  # Its proof no longer fits its variables.
    is_proved = findings.proved_from is not None
    if findings.witness is not None:
        # A stated counterexample ends the examination, so the prover has yet to be heard.
        return (
            "FALSE AND PROVED" if is_proved or (mutant.counterexample and _is_provable(mutant)) else "refuted"
        )
    if not is_proved or findings.doubts:
        return "not proved"
    was_tried = any(each.method not in ("z3", "sympy") for each in findings.evidence)
    return "proved, and passes its trials" if was_tried else "proved, but cannot be tried"


def _is_provable(claim: Claim) -> bool:
    for proof in likely_proofs(claim):
        try:
            check_defined(claim)
            check_proof(claim, proof)
        except Gap:
            continue
        return True
    return False
