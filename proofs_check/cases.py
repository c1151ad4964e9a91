"""Finds values that meet a claim's hypotheses, and judges its conclusion on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from treelemma.spec.language.claims import Claim
from treelemma.spec.language.evaluation import SPEC, Assignment, Evaluator
from treelemma.spec.language.notation import show
from treelemma.spec.language.sorts import REAL, sort_of_number
from treelemma.spec.language.terms import Term
from treelemma.spec.language.values import Undefined, Unsettled, Value

STEPS_A_CASE = 4_000


@dataclass(frozen=True)
class _Stage:
    variable: Term
    definition: Term | None  # A hypothesis “variable = expression” gives its value.
    hypotheses: tuple[Term, ...]  # Those that can be judged once it has one.


def truth(evaluator: Evaluator, formula: Term, assignment: Assignment) -> bool | None:
    try:
        return bool(evaluator.value_of(formula, assignment))
    except (Undefined, Unsettled):
        return None


def is_counterexample(claim: Claim, assignment: Assignment) -> bool:
    """Replays the values on the whole statement, restrictions included, by the spec's own definitions."""
    numbers = {each: value for each, value in assignment.items() if isinstance(value, int | Fraction)}
    if not all(
        sort_of_number(value).fits(each.sort) for each, value in numbers.items() if each.sort.is_number
    ):
        return False
    try:
        return not SPEC.holds(claim.statement, assignment)
    except (Undefined, Unsettled):
        return False


def shown(assignment: Assignment) -> dict[str, str]:
    return dict(sorted((variable.name, show(value)) for variable, value in assignment.items()))


def definitions(hypotheses: Sequence[Term]) -> dict[Term, Term]:
    """The variables that hypotheses define, each in terms of undefined ones and those before it."""
    found: dict[Term, Term] = {}
    for equation in (premise for premise in hypotheses if premise.kind == "="):
        for name, value in (equation.arguments, equation.arguments[::-1]):
            used = value.free.union(*(each.free for each in found.values()))
            if name.kind == "variable" and name not in found and name not in used:
                found[name] = value
                break
    return found


def free_choices(claim: Claim) -> list[Term]:
    return [stage.variable for stage in _stages(claim) if stage.definition is None]


def satisfying(
    evaluator: Evaluator,
    claim: Claim,
    candidates: Mapping[Term, Sequence[Value]],
    most_tries: float = float("inf"),
) -> Iterator[Assignment]:
    """Each choice among the candidates that meets the hypotheses, earliest candidates first."""
    stages, tries = _stages(claim), 0

    def extend(assignment: Assignment) -> Iterator[Assignment]:
        nonlocal tries
        if len(assignment) == len(stages):
            yield assignment
            return
        stage = stages[len(assignment)]
        for value in (
            candidates[stage.variable]
            if stage.definition is None
            else defined(stage.variable, stage.definition, assignment)
        ):
            if (tries := tries + 1) > most_tries:
                return
            extended = {**assignment, stage.variable: value}
            if all(truth(evaluator, premise, extended) for premise in stage.hypotheses):
                yield from extend(extended)

    def defined(variable: Term, definition: Term, assignment: Assignment) -> list[Value]:
        try:
            value = evaluator.value_of(definition, assignment)
        except (Undefined, Unsettled):
            return []
        sort = variable.sort
        is_whole = isinstance(value, int | Fraction) and sort.is_number and sort_of_number(value).fits(sort)
        return [value] if is_whole or sort == REAL or not sort.is_number else []

    if all(truth(evaluator, premise, {}) for premise in claim.given if not premise.free):
        yield from extend({})


@lru_cache(maxsize=8)
def _stages(claim: Claim) -> list[_Stage]:
    defined = definitions(claim.given)
    # Structures come before numbers, which are easier to choose to suit them.
    needed = [
        each
        for formula in (*claim.given, claim.then)
        for each in sorted(formula.free, key=lambda each: each.name)
    ]
    order: dict[Term, None] = {}
    for variable in (None, *sorted(dict.fromkeys(needed), key=lambda each: each.sort.is_number)):
        if variable is not None and variable not in defined:
            order[variable] = None
        for name, value in defined.items():
            if value.free <= order.keys():
                order[name] = None
    stages: list[_Stage] = []
    for variable in order:
        known, definition = {variable, *(stage.variable for stage in stages)}, defined.get(variable)
        ready = [each for each in claim.given if variable in each.free and each.free <= known]
        unproved = (
            each for each in ready if not (each.kind == "=" and {*each.arguments} == {variable, definition})
        )
        stages.append(_Stage(variable, definition, tuple(unproved)))
    return stages
