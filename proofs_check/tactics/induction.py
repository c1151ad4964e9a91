"""Induction on each sort, derived from the axiom for natural numbers: a tree or a list is larger than its parts."""

from functools import cache, reduce
from typing import NamedTuple

from treelemma.proofs_check.kernel import rules
from treelemma.proofs_check.kernel.rules import Theorem
from treelemma.proofs_check.tactics.instances import by_name
from treelemma.spec.language import NATURAL, TRUTH, ForAll, Implies, Lambda, fold, function, variable
from treelemma.spec.language.domain import for_all
from treelemma.spec.language.operators import CONSTRUCTORS, Constructor, Fold
from treelemma.spec.language.sorts import Sort
from treelemma.spec.language.terms import Term, number, substituted


class Principle(NamedTuple):
    theorem: Theorem  # If each case holds, then P(whole).
    steps: tuple[Theorem, ...]  # Those that the solver checked on the way.


def case_formula(holds: Term, fields: tuple[Term, ...], pattern: Term) -> Term:
    """For all the fields: if it holds of those that are parts, it holds of the pattern."""
    formula = Term("apply", holds, pattern)
    for part in parts_among(fields, holds.sort.parameters[0]):
        formula = Term("implies", Term("apply", holds, part), formula)
    return for_all(fields, formula)


def parts_among(fields: tuple[Term, ...], sort: Sort) -> list[Term]:
    return [each for each in fields if each.sort == sort]


def _pattern(constructor: Constructor) -> Term:
    if constructor not in CONSTRUCTORS[NATURAL]:
        return constructor(*constructor.variables)
    return constructor.variables[0] + 1 if constructor.variables else number(0)


@cache
def principle(sort: Sort, axiom_id: str, axiom_statement: Term) -> Principle:
    """Raises Unproved if the axiom, as it is stated, does not give it."""
    axiom = rules.assume(axiom_id, axiom_statement)
    holds, whole = function("P", sort, returns=TRUTH), variable("whole", sort)
    each_case = [case_formula(holds, each.variables, _pattern(each)) for each in CONSTRUCTORS[sort]]
    checked: list[Theorem] = []

    def decided(goal: Term, *facts: Theorem) -> Theorem:
        checked.append(rules.decide(goal, facts))
        return checked[-1]

    def size(itself: Fold) -> dict[Term, Term]:
        return {
            _pattern(each): sum(map(itself, parts_among(each.variables, sort)), number(1))
            for each in CONSTRUCTORS[sort]
        }

    if sort == NATURAL:
        theorem = decided(
            holds(whole), by_name(axiom, {"P": holds, "n": whole}), *map(rules.suppose, each_case)
        )
    else:
        size_of, bound = fold(whole, returns=NATURAL)(size), variable("bound", NATURAL)
        below = Lambda(bound, ForAll(Implies(size_of(whole) < bound, holds(whole)), whole))
        smaller = rules.suppose(below.arguments[0])
        goal, reached = Implies(size_of(whole) < bound + 1, holds(whole)), []
        for constructor, case in zip(CONSTRUCTORS[sort], each_case, strict=True):
            fields = constructor.variables
            for_parts = (rules.specialise(smaller, part) for part in parts_among(fields, sort))
            for_fields = reduce(rules.specialise, reversed(fields), rules.suppose(case))
            built = decided(substituted(goal, {whole: _pattern(constructor)}), for_fields, *for_parts)
            reached.append(reduce(rules.generalise, fields, built))
        stepped = rules.generalise(decided(goal, rules.cases(goal, whole), *reached), whole)
        passes_on = rules.generalise(rules.discharge(smaller.conclusion, stepped), bound)
        enough = size_of(whole) + 1
        instance = by_name(axiom, {"P": below, "n": enough})
        for_all_below = decided(substituted(smaller.conclusion, {bound: enough}), instance, passes_on)
        theorem = decided(holds(whole), rules.specialise(for_all_below, whole))
    return Principle(
        reduce(lambda rest, case: rules.discharge(case, rest), each_case, theorem), tuple(checked)
    )
