"""A claim's bound, and the quantity that it bounds, at given values."""

import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from treelemma.impl.errors import InputError, did_you_mean
from treelemma.proofs_check.bounds.binomial import TailEvaluator
from treelemma.proofs_check.bounds.clauses import bound_in, is_numeric, numeric_clauses
from treelemma.proofs_check.bounds.decimals import Enclosure, Number, enclosure_of, exact_number, is_sharp
from treelemma.proofs_check.cases import definitions, truth
from treelemma.spec.language import Claim, Term, arithmetic, substituted
from treelemma.spec.language.evaluation import Assignment
from treelemma.spec.language.notation import event_of
from treelemma.spec.language.operators import inlined
from treelemma.spec.language.sorts import sort_of_number
from treelemma.spec.language.values import Undefined, Unsettled, Value

MOST_DIGITS = 1_000
EVALUATOR = TailEvaluator()


@dataclass(frozen=True)
class BoundResult:
    clause: str
    values: dict[str, str]
    bound: Enclosure
    exact: Enclosure | None
    why_no_exact: str | None
    ratio: Enclosure | None  # Of the bound to the exact quantity.
    sharper: tuple[str, Enclosure] | None  # Another claim's id, and its bound on the same quantity.
    assumed: tuple[str, ...]  # The hypotheses that these values leave open.


def variable_named(claim: Claim, name: str) -> Term:
    """Greek letters may be spelled out, and case matters only where it must."""
    numbers = [each for each in claim.variables if each.sort.is_number]

    def spellings(each: Term) -> set[str]:
        letter = unicodedata.name(each.name).split()[-1] if len(each.name) == 1 else each.name
        return {each.name.lower(), letter.lower()}

    found = [each for each in numbers if each.name == name] or [
        each for each in numbers if name.lower() in spellings(each)
    ]
    if len(found) != 1:
        names = [each.name for each in numbers]
        raise InputError(
            f"{claim.id} has no number {name!r}. {did_you_mean(name, names)}It takes: {', '.join(names) or 'none'}."
        )
    return found[0]


def read_values(claim: Claim, given: Mapping[str, Number]) -> dict[Term, Value]:
    values: dict[Term, Value] = {}
    for name, text in given.items():
        variable, value = variable_named(claim, name), exact_number(name, text)
        if variable in values:
            raise InputError(f"{variable} is given twice. Give it once.")
        if not sort_of_number(value).fits(variable.sort):
            raise InputError(f"{claim.id} needs {variable} to be a {variable.sort}, and {text} is not.")
        values[variable] = value
    return values


def choose_clause(claim: Claim, known: set[Term]) -> Term:
    clauses = numeric_clauses(claim) if claim.kind in ("lemma", "example") else []
    if not clauses:
        instead = f" See {claim.corrected_by.id}." if claim.corrected_by else ""
        why = (
            "states no numeric bound"
            if claim.kind in ("lemma", "example")
            else f"is not proved, being {claim.kind}"
        )
        raise InputError(
            f"{claim.id} {why}, so there is nothing to evaluate.{instead} Try occupancy-tail, say."
        )
    clause = min(clauses, key=lambda each: bool(bound_in(each).free - known))
    require_values(claim, bound_in(clause), known)
    return clause


def require_values(claim: Claim, expression: Term, known: set[Term]) -> None:
    if missing := sorted(map(str, expression.free - known)):
        raise InputError(f"{claim.id} needs a value for {' and '.join(missing)}. Write {missing[0]}=VALUE.")


def open_hypotheses(claim: Claim, values: Assignment) -> list[Term]:
    """Refuses values that break a hypothesis, and returns the hypotheses that they cannot settle."""
    chances = {
        name: value
        for name, value in definitions(claim.given).items()
        if _is_chance(value) and name in values
    }
    for name, value in chances.items():
        if not 0 <= values[name] <= 1:
            raise InputError(f"{claim.id} assumes {name} = {value}, a chance, so it must lie in [0, 1].")
    left_open = []
    for premise in claim.all_hypotheses:
        holds = truth(EVALUATOR, premise, values) if premise.free <= values.keys() else None
        if holds is False:
            involved = ", ".join(f"{each} = {_short(values[each])}" for each in sorted(premise.free, key=str))
            raise InputError(f"{claim.id} assumes {premise}, which fails for {involved}.")
        if holds is None:
            left_open.append(premise)
    return left_open


def _is_chance(term: Term) -> bool:
    if (meant := inlined(term)) is not None:
        return _is_chance(meant)
    return term.kind == "expect" and event_of(term.arguments[0]) is not None


def _short(value: Fraction) -> str:
    if max(value.numerator.bit_length(), value.denominator.bit_length()) < 8_000:
        return str(value)
    return "about " + enclosure_of(value, 20).lower


def sharper_bound(claim: Claim) -> Term | None:
    """The bound of the claim that this one names as sharper, in this one's variables."""
    if claim.sharper is None or claim.sharper.claim is None:
        return None
    other = claim.sharper.claim
    return substituted(bound_in(numeric_clauses(other)[0]), other.named(claim.sharper.instance))


def enclose(expression: Term, values: Assignment, digits: int) -> Enclosure:
    """Works at more digits until the enclosure is as narrow as asked."""
    for working in (digits + 30, 2 * digits + 200, 2 * digits + 5_000):
        with arithmetic.precision(working):
            value = EVALUATOR.value_of(expression, values)
            if is_sharp(value, digits):
                break
    with arithmetic.precision(working):
        return enclosure_of(value, digits)


def evaluate_bound(claim: Claim, values: Mapping[Term, Value], digits: int) -> BoundResult:
    clause = choose_clause(claim, set(values))
    with arithmetic.precision(digits + 30):
        assumed = open_hypotheses(claim, values)
    try:
        bound = enclose(bound_in(clause), values, digits)
    except (Undefined, Unsettled) as error:
        raise InputError(f"Cannot evaluate {bound_in(clause)} at these values: {error}.") from None
    quantity = bound_in(clause) if clause.kind == "=" else clause.arguments[0]
    exact_value, ratio, why = None, None, None
    if missing := sorted(map(str, quantity.free - values.keys())):
        why = f"it {'also needs' if is_numeric(quantity) else 'depends on'} {', '.join(missing)}"
    else:
        try:
            exact_value = enclose(quantity, values, digits)
            if exact_value.lower != "0" and clause.kind != "=":
                ratio = enclose(bound_in(clause) / quantity, values, 6)
        except (Undefined, Unsettled) as error:
            why = None if exact_value else str(error)
    sharper = None
    if exact_value is None and claim.sharper and claim.sharper.claim:
        with suppress(Undefined, Unsettled):
            if (tighter := sharper_bound(claim)) is not None and tighter.free <= values.keys():
                sharper = claim.sharper.claim.id, enclose(tighter, values, digits)
    shown = {variable.name: _short(Fraction(value)) for variable, value in values.items()}
    text = claim.notation().text
    return BoundResult(
        text(clause), shown, bound, exact_value, why, ratio, sharper, tuple(map(text, assumed))
    )
