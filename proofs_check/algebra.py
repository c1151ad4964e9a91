"""SymPy's own check of a proof's identities. It shares no code with the prover."""

import sympy

from treelemma.proofs_check.evidence import Evidence
from treelemma.spec.language.claims import Claim
from treelemma.spec.language.dependencies import steps_in
from treelemma.spec.language.notation import text_of


def by_sympy(claim: Claim) -> Evidence | None:
    identities = [
        step.formula for step in steps_in(claim.proof) if step.is_identity and step.formula is not None
    ]
    for equation in identities:
        difference = sympy.expand((equation.lhs - equation.rhs).doit())
        if difference != 0 and sympy.simplify(difference) != 0:
            return Evidence(
                "sympy", "undecided", f"the two sides of {text_of(equation)} differ by {text_of(difference)}"
            )
    if claim.then in identities:
        return Evidence("sympy", "passed", "the statement is an identity")
    return (
        Evidence("sympy", "passed", f"the proof's identity {text_of(identities[0])}") if identities else None
    )
