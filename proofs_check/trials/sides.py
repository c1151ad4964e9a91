"""Why a conclusion is false at a witness: the comparisons that fail there, and the values of their sides."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from treelemma.impl.errors import InputError
from treelemma.proofs_check.bounds.binomial import TailEvaluator
from treelemma.proofs_check.bounds.decimals import enclosure_of
from treelemma.proofs_check.evidence import Sides
from treelemma.proofs_check.trials.cases import truth
from treelemma.spec.language import Claim, Term, arithmetic
from treelemma.spec.language.evaluation import DIGITS, Assignment
from treelemma.spec.language.notation import RELATIONS, show
from treelemma.spec.language.values import Undefined, Unsettled, Value

LONGEST_FRACTION = 64  # In bits. A longer one is rounded.
_EVALUATOR = TailEvaluator()


def sides_at(
    claim: Claim, values: Assignment | None = None, terms: dict[Term, Term] | None = None
) -> tuple[Sides, ...]:
    """The witness is given as values, or as terms. What evaluation cannot settle, such as a limit, is left out."""
    at = dict(values or {})
    found = []
    for variable, term in (terms or {}).items():
        with suppress(Undefined, Unsettled):
            if not term.free:
                at[variable] = _EVALUATOR.value_of(term)
    for comparison in _failing(claim.then, at):
        with suppress(Undefined, Unsettled, InputError):
            left, right = (_EVALUATOR.value_of(side, at) for side in comparison.arguments)
            found.append(Sides(claim.notation().text(comparison), *_told_apart(left, right)))
    return tuple(found)


def _failing(formula: Term, at: Assignment) -> Iterator[Term]:
    if not formula.free <= at.keys() or truth(_EVALUATOR, formula, at) is True:
        return
    if formula.kind in RELATIONS and truth(_EVALUATOR, formula, at) is False:
        yield formula
    elif formula.kind == "or":
        for part in formula.arguments:
            yield from _failing(part, at)
    elif formula.kind == "and":
        yield from next(filter(None, (list(_failing(part, at)) for part in formula.arguments)), [])
    elif formula.kind == "implies" and truth(_EVALUATOR, formula.arguments[0], at):
        yield from _failing(formula.arguments[1], at)


def _told_apart(left: Value, right: Value) -> tuple[str, str]:
    """With as many digits as it takes to see which is the greater."""
    for digits in (6, 12, 24, DIGITS - 5):
        if not _is_long(left) and not _is_long(right):
            break
        one, other = (enclosure_of(each, digits) for each in (left, right))
        if Decimal(one.upper) < Decimal(other.lower) or Decimal(other.upper) < Decimal(one.lower):
            break
    return _text(left, digits), _text(right, digits)


def _is_long(value: Value) -> bool:
    return arithmetic.is_interval(value) or (
        isinstance(value, int | Fraction) and arithmetic.bits(value) > LONGEST_FRACTION
    )


def _text(value: Value, digits: int) -> str:
    return f"about {enclosure_of(value, digits).lower}" if _is_long(value) else show(value)
