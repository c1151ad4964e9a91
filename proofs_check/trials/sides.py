"""Why a conclusion is false at a witness: the comparisons that make it so, and the values of their sides."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from treelemma.impl.errors import InputError
from treelemma.proofs_check.bounds.evaluating import EVALUATOR, enclose
from treelemma.proofs_check.cases import truth
from treelemma.proofs_check.evidence import Sides
from treelemma.spec.language import Claim, Term, arithmetic
from treelemma.spec.language.evaluation import Assignment
from treelemma.spec.language.notation import RELATIONS, show
from treelemma.spec.language.values import Undefined, Unsettled

LONGEST_FRACTION = 32  # In bits. Longer ones are compared as decimals.


def sides_at(
    claim: Claim, values: Assignment | None = None, terms: dict[Term, Term] | None = None
) -> tuple[Sides, ...]:
    """The witness is given as values, or as terms. What evaluation cannot settle, such as a limit, is left out."""
    at, found = dict(values or {}), []
    for variable, term in (terms or {}).items():
        with suppress(Undefined, Unsettled):
            if not term.free:
                at[variable] = EVALUATOR.value_of(term)
    for comparison in _reasons(claim.then, at, must_fail=True):
        with suppress(Undefined, Unsettled, InputError):
            found.append(Sides(claim.notation().text(comparison), *_told_apart(comparison, at)))
    return tuple(found)


def _reasons(formula: Term, at: Assignment, *, must_fail: bool) -> Iterator[Term]:
    """The comparisons that give the formula its truth value. Of a false conjunction, one false part is enough."""
    if not formula.free <= at.keys():
        return
    holds = truth(EVALUATOR, formula, at)
    if holds and must_fail:
        return
    if formula.kind in RELATIONS and holds is not None:
        yield formula
    elif formula.kind == "and" and not holds:
        yield from next(
            filter(None, (list(_reasons(part, at, must_fail=True)) for part in formula.arguments)), []
        )
    elif formula.kind in ("and", "or", "not", "implies", "equivalent"):
        for part in formula.arguments:
            yield from _reasons(part, at, must_fail=False)


def _told_apart(comparison: Term, at: Assignment) -> list[str]:
    """With as many digits as it takes to see which is the greater."""
    values = [EVALUATOR.value_of(side, at) for side in comparison.arguments]
    is_long = (
        arithmetic.is_interval(each)
        or (isinstance(each, int | Fraction) and arithmetic.bits(each) > LONGEST_FRACTION)
        for each in values
    )
    if not any(is_long):
        return list(map(show, values))
    digits = next((digits for digits in (6, 15, 50, 200) if _differ(comparison, at, digits)), 6)
    return [enclose(side, at, digits + 3).in_words(digits) for side in comparison.arguments]


def _differ(comparison: Term, at: Assignment, digits: int) -> bool:
    """By more than rounding to this many digits could hide."""
    one, other = (enclose(side, at, digits - 1) for side in comparison.arguments)
    return Decimal(one.upper) < Decimal(other.lower) or Decimal(other.upper) < Decimal(one.lower)
