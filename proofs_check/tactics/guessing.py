"""For a claim that comes without a proof: proofs worth trying, and the solver's guess at a counterexample."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import z3

from treelemma.proofs_check.kernel import rules
from treelemma.proofs_check.kernel.encoding import Encoding, solved
from treelemma.proofs_check.tactics.instances import assumed
from treelemma.proofs_check.tactics.linearity import Linearity
from treelemma.proofs_check.tactics.solving import Attempt
from treelemma.spec import axioms
from treelemma.spec.errors import TooLarge
from treelemma.spec.language import Claim, Term, induction, therefore
from treelemma.spec.language.operators import CONSTRUCTORS, Defined
from treelemma.spec.language.proofs import Proof
from treelemma.spec.language.sorts import sort_of_number


def likely_proofs(claim: Claim) -> Iterator[Proof]:
    """Those that assume least come first."""
    kinds = {each.kind for each in claim.parts}
    plain = [each for each in claim.variables if not each.sort.result]
    polynomial = [axioms.fundamental_theorem] if "integral" in kinds else []
    may_be_linear = kinds & {"sum", "integral", "expect"} or any(
        isinstance(each.data, Defined) for each in claim.parts
    )
    linear = [*polynomial, axioms.linearity] if may_be_linear else polynomial
    parts = [each for each in claim.parts if each.kind in ("exp", "log") and each.free <= set(plain)]
    tangents = [axioms.exp_tangent(v=each.arguments[0] if each.kind == "exp" else each) for each in parts]
    inverses = [axioms.exp_log(v=each.arguments[0]) for each in parts if each.kind == "log"]
    offers: list[list[object]] = [[], [*polynomial], [*linear], [*linear, *tangents, *inverses]]
    for position, cited in enumerate(offers):
        if position == 0 or len(cited) > len(offers[position - 1]):
            yield (therefore(by=cited, at=plain),)
            yield from (induction(each, by=cited) for each in plain if each.sort in CONSTRUCTORS)


def likely_values(claim: Claim, goal: Term) -> dict[Term, Fraction] | None:
    """Numbers that seem to meet the hypotheses and to miss the goal. Only a replay can tell if they do."""
    if not all(each.sort.is_number for each in claim.variables):
        return None
    linearity = Linearity(assumed(axioms.linearity), assumed(axioms.fundamental_theorem), (), lambda _: None)
    try:
        attempt = Attempt(goal, linearity=linearity)
        attempt.add(*map(rules.suppose, claim.given))
        attempt.gather_all()
        for whole_numbers in (True, False):
            encoding = Encoding(whole_numbers=whole_numbers)
            answer, solver = solved(encoding.query(attempt.forms), 1)
            if answer != "unknown":
                break
    except (TooLarge, RecursionError):
        return None
    if answer != "sat":
        return None
    model = solver.model()
    found = {declared.name(): model[declared] for declared in model.decls() if declared.arity() == 0}
    values = {}
    for each in claim.variables:
        value = found.get(encoding.text(each).removeprefix("(to_real ").rstrip(")"), z3.IntVal(0))
        top, _, bottom = (
            (value.approx(30) if z3.is_algebraic_value(value) else value).as_string().partition("/")
        )
        values[each] = Fraction(Decimal(top)) / Fraction(Decimal(bottom or 1))  # int refuses very long text.
    return values if all(sort_of_number(value).fits(each.sort) for each, value in values.items()) else None
