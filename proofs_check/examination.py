"""Runs every method on one claim, taking what it cites on trust. `verdicts` settles that trust."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import sympy

from treelemma.proofs_check.algebra import by_sympy
from treelemma.proofs_check.evidence import Evidence, Method, counted
from treelemma.proofs_check.prover.guessing import likely_proofs, likely_values
from treelemma.proofs_check.prover.instances import check_sorts
from treelemma.proofs_check.prover.joining import Gap, Query, check_defined, check_proof, check_witness
from treelemma.proofs_check.simulation import by_simulation
from treelemma.proofs_check.trials.cases import is_counterexample, shown, truth
from treelemma.proofs_check.trials.methods import DIGITS, by_enumeration, by_intervals, by_property
from treelemma.spec import axioms
from treelemma.spec.language import Claim, Expression, ForAll, arithmetic
from treelemma.spec.language.dependencies import cited_in, steps_in
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.proofs import Induction, Proof, Witness
from treelemma.spec.language.terms import variables_in
from treelemma.spec.language.values import Undefined, Unsettled, show

THOROUGH = 10


@dataclass
class Findings:
    evidence: list[Evidence] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)
    # The ids that the proof, and the refutation, cite. None where there is no such thing.
    proved_from: list[str] | None = None
    refuted_from: list[str] | None = None
    witness: dict[str, str] | None = None
    doubts: list[str] = field(default_factory=list)  # Each one stands in the way of `proved`.

    def add(self, evidence: Evidence | None) -> None:
        if evidence is not None:
            self.evidence.append(evidence)
            if evidence.outcome == "refuted" and self.witness is None:
                self.witness, self.refuted_from = evidence.witness, []
            elif evidence.outcome in ("undecided", "conflict"):
                self.doubts.append(evidence.scope)


def examine(claim: Claim, effort: int = 1, *, one_witness_is_enough: bool = False) -> Findings:
    findings = Findings()
    with arithmetic.precision(DIGITS):
        if claim.kind == "empirical":
            findings.add(by_simulation(claim, effort))
            return findings
        if claim.counterexample is not None:
            _try_counterexample(claim, claim.counterexample, findings, effort)
        if not claim.variables:
            _evaluate(claim, findings)
        if findings.witness is not None and claim.kind == "fallacy":
            return findings
        is_settled = findings.proved_from is not None or (
            findings.witness is not None and not claim.variables
        )
        if claim.kind != "axiom" and (claim.proof is not None or not is_settled):
            _prove(claim, findings, effort)
        _try(_opened(claim), findings, effort, one_witness_is_enough)
        if findings.proved_from is not None and claim.variables and claim.given:
            _show_satisfiable(claim, findings, effort)
    return findings


def _opened(claim: Claim) -> Claim:
    """The same statement with its outer “for all” left implicit, so that trials can give that variable values."""
    while isinstance(claim.then, ForAll) and claim.then.args[1].name not in {
        each.name for each in claim.variables
    }:
        claim = claim.restated(claim.says, claim.given, claim.then.args[0])
    return claim


def _try(claim: Claim, findings: Findings, effort: int, one_witness_is_enough: bool) -> None:
    if claim.variables:
        findings.add(by_intervals(claim))
        _prefer_small_witness(findings, by_enumeration(claim, effort))
    is_open = findings.proved_from is None and findings.witness is None and claim.kind != "axiom"
    if findings.witness is None or not one_witness_is_enough:
        # A claim that is still open may well be false, so it is worth a longer search.
        findings.add(by_property(claim, effort * (5 if is_open and not one_witness_is_enough else 1)))
    if is_open and findings.witness is None:
        _ask_solver_for_counterexample(claim, findings)


def _prefer_small_witness(findings: Findings, evidence: Evidence | None) -> None:
    if evidence is not None and evidence.outcome == "refuted":
        findings.witness = None
    findings.add(evidence)


def _exact_method(*formulas: Expression) -> tuple[Method, str]:
    whole = sympy.Tuple(*formulas)
    has_root = any(power.exp.is_Rational and not power.exp.is_Integer for power in whole.atoms(sympy.Pow))
    if has_root or whole.has(sympy.exp, sympy.log, sympy.E):
        return "interval", "in exact and interval arithmetic"
    return "enumeration", "in exact arithmetic, over all outcomes"


def _evaluate(claim: Claim, findings: Findings) -> None:
    """A statement without variables is settled by its value."""
    method, how = _exact_method(*claim.given, claim.then)
    for digits in (DIGITS, 20 * DIGITS):
        try:
            with arithmetic.precision(digits):
                if not all(SPEC.value_of(premise) for premise in claim.given):
                    findings.doubts.append("its hypotheses are false, so it says nothing")
                elif SPEC.value_of(claim.then):
                    findings.add(Evidence(method, "proved", f"the whole statement, {how}"))
                    findings.proved_from = []
                else:
                    findings.add(
                        Evidence(method, "refuted", f"the whole statement, {how}", _sides(claim.then))
                    )
            return
        except Undefined as error:
            findings.doubts.append(f"the statement has no value: {error}")
            return
        except Unsettled:
            continue
    if claim.given:
        findings.doubts.append("its hypotheses could not be evaluated")


def _sides(formula: Expression) -> dict[str, str]:
    """With no variables to name, a witness is the true value of what is compared."""
    parts = formula.args if isinstance(formula, sympy.And) else [formula]
    false = next(part for part in parts if truth(SPEC, part, {}) is False)
    if not false.is_Relational:
        return {"false part": text_of(false)}
    return {"left side": show(SPEC.value_of(false.lhs)), "right side": show(SPEC.value_of(false.rhs))}


def _prove(claim: Claim, findings: Findings, effort: int) -> None:
    findings.add(by_sympy(claim))
    proofs: Iterator[Proof] = likely_proofs(claim) if claim.proof is None else iter([claim.proof])
    try:
        defined = check_defined(claim, effort)
    except Gap as gap:
        findings.add(Evidence("z3", "undecided", str(gap)))
        return
    reason = "no proof was given, and the solver found none, directly or by induction"
    for proof in proofs:
        try:
            queries = check_proof(claim, proof, effort)
        except Gap as gap:
            reason = reason if claim.proof is None else str(gap)
            continue
        by_induction = isinstance(proof, Induction)
        how = f", by induction on {proof.on}" if isinstance(proof, Induction) else ""
        findings.add(Evidence("z3", "proved", f"all values, in {counted(len(steps_in(proof)), 'step')}{how}"))
        findings.proved_from = [axioms.induction.id] * by_induction + [cited.id for cited in cited_in(proof)]
        findings.queries += defined + queries
        return
    findings.add(Evidence("z3", "undecided", reason))


def _holds_at(
    claim: Claim, witness: Witness, formula: Expression, findings: Findings, effort: int
) -> list[str] | None:
    """None if the formula holds by evaluation, and otherwise the ids that its proof cites. Raises Gap."""
    check_sorts(claim, witness.values)
    given = claim.named(witness.values)
    try:
        if variables_in(formula) <= given.keys():
            assignment = {variable: SPEC.value_of(value) for variable, value in given.items()}
            # Hypotheses come in order, since an earlier one may be what gives a later one a value.
            if not all(SPEC.value_of(part, assignment) for part in formula.args):
                raise Gap("evaluation shows that it is not one")
            return None
    except Undefined as error:
        raise Gap(f"the statement has no value there: {error}") from None
    except Unsettled:
        pass
    findings.queries += check_defined(claim, effort) + check_witness(
        claim, witness, sympy.And(*formula.args), effort
    )
    return [cited.id for cited in cited_in(witness.proof)]


def _try_counterexample(claim: Claim, witness: Witness, findings: Findings, effort: int) -> None:
    formula = sympy.Tuple(*claim.given, sympy.Not(claim.then, evaluate=False))
    try:
        cited = _holds_at(claim, witness, formula, findings, effort)
    except Gap as gap:
        findings.evidence.append(Evidence("z3", "undecided", f"the stated counterexample: {gap}"))
        return
    method, how = _exact_method(formula)
    values = {name: text_of(value) for name, value in witness.values.items()}
    if cited is None:
        findings.add(Evidence(method, "refuted", f"the witness, replayed {how.partition(',')[0]}", values))
    else:
        findings.add(
            Evidence("z3", "refuted", f"the witness, proved in {counted(len(witness.proof), 'step')}", values)
        )
        findings.refuted_from = cited


def _ask_solver_for_counterexample(claim: Claim, findings: Findings) -> None:
    values = likely_values(claim, claim.then)
    if values and is_counterexample(SPEC, claim, values):
        findings.add(Evidence("z3", "refuted", "the solver's model, replayed exactly", shown(values)))


def _show_satisfiable(claim: Claim, findings: Findings, effort: int) -> None:
    """A claim whose hypotheses cannot hold is true, but says nothing."""
    assert findings.proved_from is not None
    if any(each.outcome == "passed" and each.method != "sympy" for each in findings.evidence):
        return
    values = likely_values(claim, sympy.false)
    if values and all(truth(SPEC, premise, values) for premise in claim.given):
        return
    try:
        cited = _holds_at(claim, claim.example or Witness({}), sympy.Tuple(*claim.given), findings, effort)
        findings.proved_from += cited or []
    except Gap as gap:
        remedy = (
            f"the stated example fails ({gap})" if claim.example else "give values as example=witness(...)"
        )
        findings.doubts.append(
            f"it follows from its hypotheses, but no values were found that meet them: {remedy}"
        )
