"""The least value of one variable at which a bound is small enough."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from operator import sub

from treelemma.impl.errors import InputError
from treelemma.proofs_check.bounds.clauses import ORDERS, bound_in, is_numeric, lesser_and_greater
from treelemma.proofs_check.bounds.evaluating import (
    EVALUATOR,
    choose_clause,
    open_hypotheses,
    require_values,
    sharper_bound,
)
from treelemma.spec.definitions.laws import Binomial
from treelemma.spec.language import NATURAL, And, Claim, Term, arithmetic
from treelemma.spec.language.terms import subterms
from treelemma.spec.language.values import Undefined, Unsettled, Value

LARGEST_ANSWER = 10**30


@dataclass(frozen=True)
class Plan:
    name: str
    risk: str
    lemma: int  # The least value at which the claim applies and its bound is at most the risk.
    exact: int | None  # The same by the exact binomial tail, with the union bound over cells.


def plan(claim: Claim, values: Mapping[Term, Value], unknown: Term, risk: Fraction) -> Plan:
    if unknown in values:
        raise InputError(f"{unknown} is what to solve for, so leave out its value.")
    if not 0 < risk < 1:
        raise InputError("The risk is a chance, and must lie strictly between 0 and 1.")
    clause = choose_clause(claim, {*values, unknown})
    open_hypotheses(claim, values)
    conditions = [each for each in claim.given if unknown in each.free and is_numeric(each)]
    require_values(claim, And(*conditions), {*values, unknown})
    # Bisection finds the least value only if, once it is enough, more is too.
    falling = [
        bound_in(clause),
        *(sub(*lesser_and_greater(each)) if each.kind in ORDERS else None for each in conditions),
    ]
    is_upper_bound = clause.kind in ("≤", "<", "=")
    if (
        unknown.sort != NATURAL
        or not is_upper_bound
        or not all(_never_rises(each, values, unknown) for each in falling)
    ):
        raise InputError(
            f"`solve=` needs a count that lowers the bound as it grows, and {unknown} in {bound_in(clause)} "
            'is not one. Try at-least-r with `solve="n"`.'
        )

    def least(bound: Term, needed: list[Term]) -> int:
        enough = [*needed, bound <= risk]
        return _least(lambda count: all(_holds(each, {**values, unknown: count}) for each in enough), unknown)

    tighter, exact = sharper_bound(claim), None
    if tighter is not None and tighter.free <= {*values, unknown}:
        # The lemma more-trials-help shows that an exact tail with a fixed edge never rises with the number of trials.
        laws = [each for each in subterms(tighter) if each.data is Binomial]
        exact = least(tighter, []) if len(laws) == 1 and laws[0].arguments[0] is unknown else None
    return Plan(unknown.name, str(risk), least(bound_in(clause), conditions), exact)


def _never_rises(quantity: Term | None, values: Mapping[Term, Value], unknown: Term) -> bool:
    import sympy

    from treelemma.proofs_check.algebra import to_sympy

    if quantity is None or any(each.bound for each in subterms(quantity)):
        return False
    growing = sympy.Dummy(positive=True)
    at_values = to_sympy(
        quantity, {**{each: sympy.Rational(value) for each, value in values.items()}, unknown: growing}
    )
    return bool(sympy.diff(at_values, growing).is_nonpositive)


def _holds(formula: Term, values: Mapping[Term, Value]) -> bool:
    for digits in (60, 2_000):
        try:
            with arithmetic.precision(digits):
                return bool(EVALUATOR.value_of(formula, values))
        except Undefined:
            return False
        except Unsettled as error:
            reason = error
    raise InputError(f"Cannot decide {formula}: {reason}. Change the risk slightly.")


def _least(is_enough: Callable[[int], bool], unknown: Term) -> int:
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
