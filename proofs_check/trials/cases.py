"""Finds values that meet a claim's hypotheses, and judges its conclusion on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy

from treelemma.spec.language.claims import Claim
from treelemma.spec.language.evaluation import Assignment, Evaluator
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.sorts import REAL
from treelemma.spec.language.terms import Expression, Variable, exact, variables_in
from treelemma.spec.language.values import Undefined, Unsettled, Value, show

STEPS_A_CASE = 4_000


@dataclass(frozen=True)
class _Stage:
    variable: Any
    definition: Expression | None  # A hypothesis “variable = expression” gives its value.
    hypotheses: tuple[Expression, ...]  # Those that can be judged once it has one.


def truth(evaluator: Evaluator, formula: Expression, assignment: Assignment) -> bool | None:
    try:
        return bool(evaluator.value_of(formula, assignment))
    except (Undefined, Unsettled):
        return None


def is_counterexample(evaluator: Evaluator, claim: Claim, assignment: Assignment) -> bool:
    meets = all(truth(evaluator, premise, assignment) for premise in claim.given)
    return meets and truth(evaluator, claim.then, assignment) is False


def shown(assignment: Assignment) -> dict[str, str]:
    return dict(sorted((variable.name, show(value)) for variable, value in assignment.items()))


def definitions(hypotheses: Sequence[Expression]) -> dict[Variable, Expression]:
    """The variables that hypotheses define, each in terms of undefined ones and those before it."""
    found: dict[Variable, Expression] = {}
    for equation in (premise for premise in hypotheses if isinstance(premise, sympy.Eq)):
        for name, value in (equation.args, equation.args[::-1]):
            used = variables_in(value).union(*map(variables_in, found.values()))
            if isinstance(name, Variable) and name not in found and name not in used:
                found[name] = value
                break
    return found


def free_choices(claim: Claim) -> list[Any]:
    return [stage.variable for stage in _stages(claim) if stage.definition is None]


def satisfying(
    evaluator: Evaluator,
    claim: Claim,
    candidates: Mapping[Any, Sequence[Value]],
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
        for value in candidates[stage.variable] if stage.definition is None else defined(stage, assignment):
            if (tries := tries + 1) > most_tries:
                return
            extended = {**assignment, stage.variable: value}
            if all(truth(evaluator, premise, extended) for premise in stage.hypotheses):
                yield from extend(extended)

    def defined(stage: _Stage, assignment: Assignment) -> list[Value]:
        try:
            value = evaluator.value_of(stage.definition, assignment)
        except (Undefined, Unsettled):
            return []
        sort = stage.variable.sort
        is_whole = isinstance(value, int | Fraction) and sort.is_number and sort_of(exact(value)).fits(sort)
        return [value] if is_whole or sort == REAL or not sort.is_number else []

    if all(truth(evaluator, premise, {}) for premise in claim.given if not variables_in(premise)):
        yield from extend({})


@lru_cache(maxsize=8)
def _stages(claim: Claim) -> list[_Stage]:
    defined = definitions(claim.given)
    # Structures come before numbers, which are easier to choose to suit them.
    needed = [
        each for formula in (*claim.given, claim.then) for each in sorted(variables_in(formula), key=str)
    ]
    chosen = sorted(
        dict.fromkeys(needed), key=lambda each: isinstance(each, Variable) and each.sort.is_number
    )
    order: list[Any] = []
    for variable in (None, *chosen):
        order += [variable] * (variable is not None and variable not in defined)
        for name, value in defined.items():
            order += [name] * (name not in order and variables_in(value) <= set(order))
    stages = []
    for position, variable in enumerate(order):
        known, definition = set(order[: position + 1]), defined.get(variable)
        ready = [
            each for each in claim.given if variable in variables_in(each) and variables_in(each) <= known
        ]
        unproved = (
            each
            for each in ready
            if not (isinstance(each, sympy.Eq) and {*each.args} == {variable, definition})
        )
        stages.append(_Stage(variable, definition, tuple(unproved)))
    return stages
