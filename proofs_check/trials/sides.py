"""Why a conclusion is false at a witness: the comparisons that make it so, and the values of their sides."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice

from treelemma.impl.errors import InputError
from treelemma.proofs_check.bounds.decimals import enclosure_of
from treelemma.proofs_check.bounds.evaluating import EVALUATOR
from treelemma.proofs_check.cases import truth
from treelemma.proofs_check.evidence import Sides
from treelemma.spec.language import Claim, Term, arithmetic
from treelemma.spec.language.evaluation import Assignment
from treelemma.spec.language.notation import RELATIONS, show
from treelemma.spec.language.values import Undefined, Unsettled, Value

LONGEST_FRACTION = 32  # In bits. Longer ones are compared as decimals.
MOST_DIGITS = 200


def sides_at(
    claim: Claim, values: Assignment | None = None, terms: dict[Term, Term] | None = None
) -> tuple[Sides, ...]:
    """The witness is given as values, or as terms. What evaluation cannot settle, such as a limit, is left out."""
    at, found = dict(values or {}), []
    for variable, term in (terms or {}).items():
        with suppress(Undefined, Unsettled):
            if not term.free:
                at[variable] = EVALUATOR.value_of(term)
    for comparison in _reasons(claim.then, at, False):
        with suppress(Undefined, Unsettled, InputError), arithmetic.precision(MOST_DIGITS + 30):
            sides = [EVALUATOR.value_of(side, at) for side in comparison.arguments]
            found.append(Sides(claim.notation().text(comparison), *_told_apart(sides)))
    return tuple(found)


def _reasons(formula: Term, at: Assignment, holds: bool | None) -> Iterator[Term]:
    """The comparisons that give the formula this truth value. Where one part settles it, the first is enough."""
    kind, parts = formula.kind, formula.arguments
    if holds is None or not formula.free <= at.keys():
        return
    if kind in RELATIONS:
        yield formula
    elif kind == "not":
        yield from _reasons(parts[0], at, not holds)
    elif kind in ("and", "or"):
        settling = (part for part in parts if truth(EVALUATOR, part, at) is holds)
        for part in parts if holds == (kind == "and") else islice(settling, 1):
            yield from _reasons(part, at, holds)
    elif kind in ("implies", "equivalent"):
        truths = [truth(EVALUATOR, part, at) for part in parts]
        for part, own in zip(parts, truths, strict=True):
            yield from _reasons(part, at, None if None in truths else own)


def _told_apart(values: list[Value]) -> list[str]:
    """With as many digits as it takes to see which is the greater."""
    is_long = (
        arithmetic.is_interval(each)
        or (isinstance(each, int | Fraction) and arithmetic.bits(each) > LONGEST_FRACTION)
        for each in values
    )
    if not any(is_long):
        return list(map(show, values))

    def differ(digits: int) -> bool:
        one, other = (enclosure_of(each, digits - 1) for each in values)
        return Decimal(one.upper) < Decimal(other.lower) or Decimal(other.upper) < Decimal(one.lower)

    digits = next(filter(differ, (6, 15, 50, MOST_DIGITS)), 6)
    return [enclosure_of(each, digits + 3).in_words(digits) for each in values]
