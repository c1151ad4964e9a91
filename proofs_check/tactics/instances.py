"""Gives a claim's variables values, with a clear error for a value that is not of its variable's sort."""

from collections.abc import Mapping

from treelemma.proofs_check.kernel import rules
from treelemma.proofs_check.kernel.rules import Theorem
from treelemma.spec.errors import ClaimError
from treelemma.spec.language.claims import Claim
from treelemma.spec.language.sorts import INTEGER, NATURAL, OUTCOME, Sort, law_of
from treelemma.spec.language.terms import Term, number, require


def assumed(claim: Claim) -> Theorem:
    return rules.assume(claim.id, claim.statement)


def by_name(theorem: Theorem, values: Mapping[str, Term], outcome: Sort = OUTCOME) -> Theorem:
    """An instance for those of the names that the theorem has."""
    given = {each: values[each.name] for each in theorem.conclusion.free if each.name in values}
    fitting = {
        each: value for each, value in given.items() if value.sort.fits(each.sort.with_outcome(outcome))
    }
    return rules.instantiate(theorem, fitting, outcome)


def outcome_of(values: Mapping[Term, Term]) -> Sort:
    """The sort that OUTCOME must be, going by the value of a law."""
    laws = (value for each, value in values.items() if each.sort == law_of(OUTCOME))
    return next((law.sort.outcome for law in laws if law.sort.outcome), OUTCOME)


def fitted(claim: Claim, values: Mapping[Term, Term], outcome: Sort, *, may_raise: bool) -> dict[Term, Term]:
    """Raises unless each value fits its variable. With `may_raise`, an integer for a natural number is raised to 0."""
    found = {}
    for each, value in values.items():
        sort = each.sort.with_outcome(outcome)
        found[each] = (
            Term("Max", value, number(0)) if may_raise and (sort, value.sort) == (NATURAL, INTEGER) else value
        )
        try:
            if sort.result and not value.sort.result:
                raise ClaimError(f"{value} is not a function. Write Lambda(x, ...).")
            require(found[each], sort)
        except ClaimError as error:
            raise ClaimError(f"In the value for {each.name} of {claim.id}: {error}") from None
    return found
