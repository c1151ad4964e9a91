"""Follows a written proof: each step must follow from the hypotheses, the earlier steps and what it cites."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations_with_replacement

from treelemma.proofs_check.kernel import rules
from treelemma.proofs_check.kernel.normal_form import ONE, ZERO, monomials, normal
from treelemma.proofs_check.kernel.rules import Theorem, Unproved
from treelemma.proofs_check.tactics.induction import parts_among, principle
from treelemma.proofs_check.tactics.instances import assumed, by_name, fitted, outcome_of
from treelemma.proofs_check.tactics.linearity import Linearity
from treelemma.proofs_check.tactics.solving import Attempt
from treelemma.spec import axioms
from treelemma.spec.errors import ClaimError, TooLarge
from treelemma.spec.language.claims import Claim
from treelemma.spec.language.domain import domain_of, for_all, statement_of
from treelemma.spec.language.notation import conjuncts
from treelemma.spec.language.proofs import Citation, Induction, InductionCase, Proof, Step
from treelemma.spec.language.sorts import OUTCOME, Sort
from treelemma.spec.language.terms import TRUE, Term, substituted
from treelemma.spec.language.values import Undefined, Unsettled


class Gap(Exception):
    """A proof does not go through. The message says where."""


@dataclass(frozen=True)
class Query:
    label: str
    smtlib: str


@dataclass(frozen=True)
class _Sequent:
    """What one run of steps may suppose, and what it must reach."""

    label: str
    premises: Sequence[Term]
    goal: Term
    fixed: frozenset[Term]  # A step's other variables are arbitrary.
    values: Mapping[Term, Term] = field(default_factory=dict)  # What the claim's variables mean in a step.
    outcome: Sort = OUTCOME
    always: tuple[Citation, ...] = ()
    hypothesis: Callable[["_Sequent", Citation], Theorem] | None = None

    def meaning(self, written: Term) -> Term:
        return substituted(written, self.values, self.outcome)


class Prover:
    """Makes theorems about one claim, and keeps the solver's queries on which they rest."""

    def __init__(self, claim: Claim, effort: int = 1) -> None:
        self._claim, self._effort, self._text = claim, effort, claim.notation().text
        self._queries: dict[str, str] = {}

    @property
    def queries(self) -> list[Query]:
        return [Query(label, smtlib) for smtlib, label in self._queries.items()]

    def truth(self, proof: Proof) -> Theorem:
        """The statement, in the kernel's total logic, on the assumption of what the proof cites. Raises Gap."""
        claim = self._claim
        if isinstance(proof, Induction):
            return self._induction(proof)
        return self._follow(_Sequent("", claim.premises, claim.then, frozenset(claim.variables)), proof)

    def domain(self) -> Theorem:
        """That the statement has a value. Raises Gap."""
        claim = self._claim
        with suppress(Gap):
            return self._plainly("domain, ", domain_of(claim.statement))
        for place, formula in enumerate((*claim.premises, claim.then)):
            for condition in conjuncts(domain_of(formula)):
                try:
                    self._plainly("domain, ", statement_of(claim.premises[:place], condition))
                except Gap:
                    remedy = "" if condition.kind == "bounded" else "; add that as a hypothesis"
                    raise Gap(f"the statement has a value only if {self._text(condition)}{remedy}") from None
        raise Gap("the solver could not show that the statement has a value")

    def at_witness(
        self, goal: Term, values: Mapping[Term, Term], outcome: Sort, steps: Sequence[Step]
    ) -> Theorem:
        """The goal and that it has a value, by steps in which the claim's variables have these values. Raises Gap."""
        with _gaps("witness"):
            condition = domain_of(goal)
        try:
            domain = self._plainly("witness, domain, ", condition)
        except Gap:
            raise Gap(f"the statement has a value there only if {self._text(condition)}") from None
        return rules.with_value(
            self._follow(_Sequent("witness, ", (), goal, goal.free, values, outcome), steps), domain
        )

    def _plainly(self, label: str, goal: Term) -> Theorem:
        if goal is TRUE:
            return rules.evaluate(TRUE)
        return self._follow(_Sequent(label, (), goal, goal.free), [Step(None, at=(ONE,))])

    def _record(self, label: str, theorem: Theorem) -> Theorem:
        if theorem.query:
            self._queries.setdefault(theorem.query, label)
        return theorem

    def _follow(self, sequent: _Sequent, steps: Sequence[Step]) -> Theorem:
        if not steps or steps[-1].formula is not None:
            raise Gap("the last step is not the statement")
        known = [rules.suppose(each) for each in sequent.premises]
        for number, step in enumerate(steps, start=1):
            label = f"{sequent.label}step {number}"
            with _gaps(label, "the statement" if step.formula is None else step.formula, self._text):
                theorem = self._record(label, self._step(label, sequent, step, known))
                arbitrary = theorem.conclusion.free - sequent.fixed
                ordered = sorted(
                    (each for each in arbitrary if not each.sort.result),
                    key=lambda each: (each.name, each.rank),
                )
                known.append(reduce(rules.generalise, reversed(ordered), theorem))
        return reduce(
            lambda rest, premise: rules.discharge(premise, rest), reversed(sequent.premises), theorem
        )

    def _step(self, label: str, sequent: _Sequent, step: Step, known: list[Theorem]) -> Theorem:
        goal = sequent.goal if step.formula is None else sequent.meaning(step.formula)
        cited = {each.claim.id: assumed(each.claim) for each in step.by if each.claim}
        linear, polynomial = cited.get(axioms.linearity.id), cited.get(axioms.fundamental_theorem.id)
        restrictions = [each for each in sequent.premises if each.kind == "bounded"]
        found: list[Theorem] = []
        linearity = (
            Linearity(linear, polynomial, restrictions, found.append) if linear or polynomial else None
        )
        attempt = Attempt(goal, [sequent.meaning(each) for each in step.at], linearity, self._effort)
        attempt.add(*known)
        for citation in (*sequent.always, *step.by):
            # The instances of these two axioms are found for the step, unless it gives its own.
            if citation.instance or citation.claim not in (axioms.linearity, axioms.fundamental_theorem):
                attempt.add(self._instance(sequent, citation))
        try:
            theorem = attempt.theorem()
        except Unproved:
            if (theorem := _by_other_means(attempt)) is None:  # type: ignore[assignment]
                raise
        for each in found:
            self._record(f"{label}, expanding", each)
        return theorem

    def _instance(self, sequent: _Sequent, citation: Citation) -> Theorem:
        if citation.claim is None:
            if sequent.hypothesis is None:
                raise Gap("there is no induction hypothesis outside an induction")
            return sequent.hypothesis(sequent, citation)
        values = _values(citation.claim, citation.instance, sequent)
        outcome = outcome_of(values)
        values = {
            each: value if each.name in citation.instance else substituted(value, {}, outcome)
            for each, value in values.items()
        }
        return rules.instantiate(
            assumed(citation.claim), fitted(citation.claim, values, outcome, may_raise=True), outcome
        )

    def _induction(self, proof: Induction) -> Theorem:
        claim, on = self._claim, proof.on
        if on not in set(claim.variables):
            raise ClaimError(f"{claim.id} has no variable {on} to do induction on.")
        others = [each for each in claim.variables if each is not on]
        for_all_others = for_all(others, claim.statement)
        each_case = [self._case(on, others, for_all_others, case) for case in proof.cases.values()]
        with _gaps("the induction", "the statement from its cases"):
            general = principle(on.sort, axioms.induction.id, axioms.induction.statement)
            instance = by_name(
                general.theorem, {"P": Term("lambda", for_all_others, bound=(on,)), "whole": on}
            )
            theorem = rules.decide(for_all_others, [instance, *each_case], effort=self._effort)
        for each in (*general.steps, theorem):
            self._record("the induction", each)
        return reduce(rules.specialise, reversed(others), theorem)

    def _case(self, on: Term, others: list[Term], for_all_others: Term, case: InductionCase) -> Theorem:
        """For all the pattern's fields: if the claim holds of its parts, it holds of the pattern."""
        claim, parts = self._claim, parts_among(case.fields, on.sort)
        if clashes := [each for each in case.fields if each in set(others)]:
            raise ClaimError(f"In {claim.id}, the pattern {case.pattern} reuses the variable {clashes[0]}.")
        supposed = {part: substituted(for_all_others, {on: part}) for part in parts}

        def hypothesis(sequent: _Sequent, citation: Citation) -> Theorem:
            part = citation.instance.get(on.name, parts[0] if len(parts) == 1 else on)
            if part not in supposed:
                raise Gap(f"the induction hypothesis is only for a part of {case.pattern}")
            values = fitted(claim, _values(claim, citation.instance, sequent), OUTCOME, may_raise=True)
            return reduce(
                rules.specialise, (values[each] for each in reversed(others)), rules.suppose(supposed[part])
            )

        at_pattern = {on: case.pattern}
        sequent = _Sequent(
            f"case {self._text(case.pattern)}, ",
            [substituted(each, at_pattern) for each in claim.premises],
            substituted(claim.then, at_pattern),
            frozenset([*claim.variables, *case.fields]),
            {} if on in set(case.fields) else at_pattern,
            always=tuple(Citation(None, {on.name: part}) for part in parts),
            hypothesis=hypothesis,
        )
        theorem = reduce(rules.generalise, others, self._follow(sequent, case.steps))
        for part in parts:
            theorem = rules.discharge(supposed[part], theorem)
        return reduce(rules.generalise, case.fields, theorem)


def _values(claim: Claim, instance: Mapping[str, Term], sequent: _Sequent) -> dict[Term, Term]:
    """A variable that the citation does not name keeps its name."""
    given = claim.named(instance)
    return {each: sequent.meaning(given.get(each, each)) for each in claim.variables}


def _by_other_means(attempt: Attempt) -> Theorem | None:
    """A step without variables may be evaluated. Exponentials of one quantity's multiples are known to multiply."""
    if not attempt.goal.free:
        with suppress(rules.Refused, Undefined, Unsettled):
            return rules.evaluate(attempt.goal)
    exponents = [each.arguments[0] for each in attempt.outer_terms() if each.kind == "exp"]
    sums = {ZERO, *exponents}
    pairs = [
        (left, right)
        for left, right in combinations_with_replacement(exponents, 2)
        if monomials(left).keys() == monomials(right).keys() and normal(Term("+", left, right)) in sums
    ]
    if pairs:
        attempt.add(*(by_name(assumed(axioms.exp_sum), {"a": left, "b": right}) for left, right in pairs))
        with suppress(Unproved):
            return attempt.theorem()
    return None


@contextmanager
def _gaps(label: str, goal: Term | str = "", text: Callable[[Term], str] = str) -> Iterator[None]:
    try:
        yield
    except Unproved as failure:
        how = "what is cited does not give" if failure.args[0] == "sat" else "the solver ran out of time on"
        raise Gap(f"{label}: {how} {goal if isinstance(goal, str) else text(goal)}") from None
    except (TooLarge, rules.Refused) as error:
        raise Gap(f"{label}: {str(error).rstrip('.')}") from None
    except RecursionError:
        raise Gap(f"{label}: a formula is nested too deeply") from None
