"""Joins a proof's steps: each must follow from the hypotheses, the earlier steps and what it cites."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import sympy

from treelemma.proofs_check.prover import core
from treelemma.proofs_check.prover.core import Term, Unsupported
from treelemma.proofs_check.prover.instances import scope_for, statement_in
from treelemma.proofs_check.prover.lowering import Lowering, Scope
from treelemma.proofs_check.prover.solving import follows
from treelemma.spec import axioms
from treelemma.spec.errors import ClaimError
from treelemma.spec.language.claims import Claim
from treelemma.spec.language.dependencies import needs_finite_means
from treelemma.spec.language.domain import domain_of
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.proofs import Citation, Induction, InductionCase, Proof, Step, Witness
from treelemma.spec.language.terms import Expression, Variable, exact


class Gap(Exception):
    """A proof does not go through. The message says where."""


@dataclass(frozen=True)
class Query:
    label: str
    smtlib: str


@dataclass(frozen=True)
class _Sequent:
    """What one run of steps may assume, and what it must reach."""

    label: str
    premises: Sequence[Expression]
    goal: Expression
    fixed: frozenset[Variable]  # A step's other variables are arbitrary.
    statement_scope: Callable[[Lowering], Scope] = lambda _: {}
    step_scope: Callable[[Lowering], Scope] = lambda _: {}
    always: tuple[Citation, ...] = ()
    # Gives the induction hypothesis that a citation asks for.
    hypothesis: Callable[[Lowering, Citation, Scope], Term] | None = None


def check_proof(claim: Claim, proof: Proof, effort: int = 1) -> list[Query]:
    """The queries that together prove the claim from what it cites. Raises Gap if they do not."""
    if not isinstance(proof, Induction):
        sequent = _Sequent("", claim.given, claim.then, frozenset(claim.variables))
        return list(_check_steps(sequent, proof, effort))
    if proof.on not in claim.variables:
        raise ClaimError(f"{claim.id} has no variable {proof.on} to do induction on.")
    cases = proof.cases.values()
    return [query for case in cases for query in _check_steps(_case(claim, proof, case), case.steps, effort)]


def check_witness(claim: Claim, witness: Witness, goal: Expression, effort: int = 1) -> list[Query]:
    """Proves a formula in the claim's variables at the witness's values, without assuming the hypotheses."""

    def scope(lowering: Lowering) -> Scope:
        return scope_for(lowering, claim, witness.values, {}, tame=needs_finite_means(claim))

    sequent = _Sequent("witness, ", (), goal, frozenset(claim.variables), scope, scope)
    return list(_check_steps(sequent, witness.proof, effort))


def check_defined(claim: Claim, effort: int = 1) -> list[Query]:
    """Proves that the statement has a value wherever its hypotheses hold."""
    assumed = [premise for premise in claim.given if domain_of(premise) == sympy.true]
    queries: list[Query] = []
    for formula in (*(premise for premise in claim.given if premise not in assumed), claim.then):
        if (condition := domain_of(formula)) != sympy.true:
            sequent = _Sequent(f"domain {len(queries) + 1}, ", assumed, condition, frozenset(claim.variables))
            try:
                queries += _check_steps(sequent, [Step(None, at=(exact(1),))], effort)
            except Gap:
                raise Gap(
                    f"the statement has a value only if {text_of(condition)}; add that as a hypothesis"
                ) from None
        assumed.append(formula)
    return queries


def _case(claim: Claim, proof: Induction, case: InductionCase) -> _Sequent:
    on = proof.on
    if clashes := set(case.fields) & set(claim.variables) - {on}:
        raise ClaimError(
            f"In {claim.id}, the pattern {text_of(case.pattern)} reuses the variable {clashes.pop()}."
        )
    parts = [field for field in case.fields if field.sort == on.sort]

    def statement_scope(lowering: Lowering) -> Scope:
        return {on: lowering.lower(case.pattern, {})}

    def hypothesis(lowering: Lowering, citation: Citation, scope: Scope) -> Term:
        values = {on.name: on if len(parts) != 1 else parts[0], **citation.instance}
        if values[on.name] not in parts:
            raise Gap(f"the induction hypothesis is only for a part of {text_of(case.pattern)}")
        inner = scope_for(lowering, claim, values, scope, tame=needs_finite_means(claim))
        return statement_in(lowering, claim, inner)

    return _Sequent(
        f"case {text_of(case.pattern)}, ",
        claim.given,
        claim.then,
        frozenset(claim.variables) | set(case.fields),
        statement_scope,
        (lambda _: {}) if on in case.fields else statement_scope,
        tuple(Citation(None, {on.name: part}) for part in parts),
        hypothesis,
    )


def _check_steps(sequent: _Sequent, steps: Sequence[Step], effort: int) -> Iterator[Query]:
    if not steps or steps[-1].formula is not None:
        raise Gap("the last step is not the statement")
    for position, step in enumerate(steps):
        label = f"{sequent.label}step {position + 1}"
        try:
            cited = {citation.claim for citation in step.by}
            lowering = Lowering(
                linearity=axioms.linearity in cited, antiderivatives=axioms.fundamental_theorem in cited
            )
            outer, scope = sequent.statement_scope(lowering), sequent.step_scope(lowering)
            facts = [lowering.lower(premise, outer) for premise in sequent.premises]
            facts += [
                _generalised(lowering, earlier.formula, sequent.fixed, scope)
                for earlier in steps[:position]
                if earlier.formula is not None
            ]
            facts += [
                _instance(lowering, sequent, citation, scope) for citation in (*sequent.always, *step.by)
            ]
            goal = lowering.lower(*((sequent.goal, outer) if step.formula is None else (step.formula, scope)))
            hints = [lowering.lower(value, scope) for value in step.at]
            answer = follows(lowering, facts, goal, hints=hints, effort=effort)
        except Unsupported as error:
            raise Gap(f"{label}: {error}") from None
        except RecursionError:
            raise Gap(f"{label}: a formula is nested too deeply") from None
        if answer.query is None:
            what = "the statement" if step.formula is None else text_of(step.formula)
            how = "the solver ran out of time on" if answer.gave_up else "what is cited does not give"
            raise Gap(f"{label}: {how} {what}")
        yield Query(label, answer.query)


def _instance(lowering: Lowering, sequent: _Sequent, citation: Citation, scope: Scope) -> Term:
    if citation.claim is None:
        if sequent.hypothesis is None:
            raise Gap("there is no induction hypothesis outside an induction")
        return sequent.hypothesis(lowering, citation, scope)
    if citation.claim in (axioms.linearity, axioms.fundamental_theorem):
        return core.TRUE  # These two were applied in lowering.
    inner = scope_for(
        lowering, citation.claim, citation.instance, scope, tame=needs_finite_means(citation.claim)
    )
    return statement_in(lowering, citation.claim, inner)


def _generalised(lowering: Lowering, formula: Expression, fixed: frozenset[Variable], scope: Scope) -> Term:
    def over(arbitrary: list[Variable], inner: Scope) -> Term:
        if not arbitrary:
            return lowering.lower(formula, inner)
        first, *others = arbitrary
        return lowering.for_all(first.name, first.sort, lambda value: over(others, {**inner, first: value}))

    return over(sorted(formula.free_symbols - fixed, key=str), scope)
