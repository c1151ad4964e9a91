"""Gives a claim's variables values, after checking that each value is of the variable's sort."""

from collections.abc import Mapping
from typing import Any

import sympy

from treelemma.proofs_check.prover import core
from treelemma.proofs_check.prover.core import Term
from treelemma.proofs_check.prover.integrability import require_tame
from treelemma.proofs_check.prover.lowering import Lowering, Scope
from treelemma.spec.errors import ClaimError
from treelemma.spec.language.claims import Claim
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.sorting import require, sort_of
from treelemma.spec.language.sorts import INTEGER, NATURAL, OUTCOME, Sort, law_of
from treelemma.spec.language.terms import Expression, Operator, Unknown, Variable


def check_sorts(claim: Claim, values: Mapping[str, Expression], *, whole: Sort = NATURAL) -> Sort:
    """Raises unless each value fits its variable, with `whole` for natural numbers. Returns what OUTCOME is."""
    given = claim.named(values)
    laws = [
        value for key, value in given.items() if isinstance(key, Variable) and key.sort == law_of(OUTCOME)
    ]
    outcome = (sort_of(laws[0]).outcome if laws else None) or OUTCOME
    for variable in claim.variables:
        value = given.get(variable, variable)
        try:
            if isinstance(variable, Unknown):
                _check_function(variable, value, outcome)
            else:
                sort = variable.sort.with_outcome(outcome)
                require(value, whole if sort == NATURAL else sort)
        except ClaimError as error:
            raise ClaimError(f"In the value for {variable.name} of {claim.id}: {error}") from None
    return outcome


def _check_function(variable: Unknown, value: Expression, outcome: Sort) -> None:
    if isinstance(value, Operator):
        takes, gives = value.parameters, value.result
    elif value is sympy.Id:  # What SymPy makes of Lambda(x, x), which forgets the variable's sort.
        gives = variable.parameters[0].with_outcome(outcome)
        takes = (gives,)
    elif isinstance(value, sympy.Lambda):
        takes, gives = tuple(map(sort_of, value.variables)), sort_of(value.expr)
    else:
        raise ClaimError(f"{text_of(value)} is not a function. Write Lambda(x, ...).")
    wanted = [sort.with_outcome(outcome) for sort in variable.parameters]
    fits = len(takes) == len(wanted) and all(map(Sort.fits, wanted, takes))
    if not fits or not gives.fits(variable.result.with_outcome(outcome)):
        raise ClaimError(
            f"{text_of(value)} must take ({', '.join(map(str, wanted))}) and give a {variable.result}."
        )


def scope_for(
    lowering: Lowering, claim: Claim, values: Mapping[str, Expression], scope: Scope, *, tame: bool
) -> Scope:
    """The scope in which the claim's formulas say what they do of these values.

    An integer given for a natural number is raised to 0 if it is below. With `tame`, functions must be tame.
    """
    outcome = check_sorts(claim, values, whole=INTEGER)
    given = claim.named(values)
    inner: dict[Any, Any] = {OUTCOME: outcome.with_outcome(scope.get(OUTCOME, OUTCOME))}
    for variable in claim.variables:
        value = given.get(variable, variable)
        if isinstance(variable, Unknown):
            inner[variable] = lowering.function(value, scope)
            if tame:
                arguments = [
                    lowering.fresh("x", sort.with_outcome(inner[OUTCOME])) for sort in variable.parameters
                ]
                require_tame(inner[variable](*arguments), frozenset(each.key for each in arguments))
        else:
            term = lowering.lower(value, scope)
            inner[variable] = core.clamp(term) if variable.sort.with_outcome(outcome) == NATURAL else term
    return inner


def statement_in(lowering: Lowering, claim: Claim, scope: Scope) -> Term:
    premises = core.all_of(*(lowering.lower(premise, scope) for premise in claim.given))
    return core.implies(premises, lowering.lower(claim.then, scope))
