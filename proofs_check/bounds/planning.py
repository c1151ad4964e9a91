"""The least value of one variable at which a bound is small enough."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

import sympy

from treelemma.impl.errors import InputError
from treelemma.proofs_check.bounds.clauses import is_numeric
from treelemma.proofs_check.bounds.evaluating import (
    EVALUATOR,
    choose_clause,
    open_hypotheses,
    require_values,
    sharper_bound,
)
from treelemma.spec.definitions.laws import Binomial
from treelemma.spec.language import NATURAL, Claim, Expect, Expression, arithmetic
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.terms import Call, Variable, exact, variables_in
from treelemma.spec.language.values import Undefined, Unsettled, Value

LARGEST_ANSWER = 10**30


@dataclass(frozen=True)
class Plan:
    name: str
    risk: str
    lemma: int  # The least value at which the claim applies and its bound is at most the risk.
    exact: int | None  # The same by the exact binomial tail, with the union bound over cells.


def plan(claim: Claim, values: Mapping[Variable, Value], unknown: Variable, risk: Fraction) -> Plan:
    if unknown in values:
        raise InputError(f"{unknown} is what to solve for, so leave out its value.")
    if not 0 < risk < 1:
        raise InputError("The risk is a chance, and must lie strictly between 0 and 1.")
    clause = choose_clause(claim, {*values, unknown})
    open_hypotheses(claim, values)
    conditions = [each for each in claim.given if unknown in variables_in(each) and is_numeric(each)]
    require_values(claim, sympy.Tuple(*conditions), {*values, unknown})
    # Bisection finds the least value only if, once it is enough, more is too.
    falling = [clause.rhs, *(each.lts - each.gts if hasattr(each, "lts") else None for each in conditions)]
    is_upper_bound = clause.rel_op in ("<=", "<", "==")
    if (
        unknown.sort != NATURAL
        or not is_upper_bound
        or not all(_never_rises(each, values, unknown) for each in falling)
    ):
        raise InputError(
            f"--solve needs a count that lowers the bound as it grows, and {unknown} in {text_of(clause.rhs)} "
            "is not one. Try at-least-r with --solve n."
        )

    def least(bound: Expression, needed: list[Expression]) -> int:
        enough = sympy.Tuple(*needed, sympy.Le(bound, exact(risk), evaluate=False))
        return _least(
            lambda count: all(_holds(each, {**values, unknown: count}) for each in enough.args), unknown
        )

    tighter = sharper_bound(claim)
    # The lemma more-trials-help shows that an exact tail with a fixed edge never rises with the number of trials.
    laws = [] if tighter is None else [call for call in tighter.atoms(Call) if call.args[0] == Binomial]
    has_exact = [law.args[1] for law in laws] == [unknown] and variables_in(tighter) <= {*values, unknown}
    return Plan(
        unknown.name, str(risk), least(clause.rhs, conditions), least(tighter, []) if has_exact else None
    )


def _never_rises(expression: Expression | None, values: Mapping[Variable, Value], unknown: Variable) -> bool:
    if expression is None or expression.has(Expect):
        return False
    growing = sympy.Dummy(positive=True)
    at_values = expression.xreplace(
        {**{name: exact(value) for name, value in values.items()}, unknown: growing}
    )
    return bool(sympy.diff(at_values, growing).is_nonpositive)


def _holds(formula: Expression, values: Mapping[Variable, Value]) -> bool:
    for digits in (60, 2_000):
        try:
            with arithmetic.precision(digits):
                return bool(EVALUATOR.value_of(formula, values))
        except Undefined:
            return False
        except Unsettled as error:
            reason = error
    raise InputError(f"Cannot decide {text_of(formula)}: {reason}. Change the risk slightly.")


def _least(is_enough: Callable[[int], bool], unknown: Variable) -> int:
    too_few, enough = -1, 0
    while not is_enough(enough):
        too_few, enough = enough, max(1, 2 * enough)
        if too_few > LARGEST_ANSWER:
            raise InputError(
                f"No {unknown} up to 10^30 brings the bound down to that risk. Check the other values."
            )
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough
