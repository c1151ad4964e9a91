"""Adds true facts about the quantifiers and folds in a query. Choosing too few can only lose a proof."""

from collections.abc import Iterator, Sequence

from treelemma.proofs_check.prover import core
from treelemma.proofs_check.prover.core import Term
from treelemma.proofs_check.prover.encoding import Encoding
from treelemma.proofs_check.prover.lowering import Lowering

ROUNDS = 5
MOST_INSTANCES = 300


def quantifier_facts(lowering: Lowering, assertions: Sequence[Term], hints: Sequence[Term]) -> list[Term]:
    """A “for all” that may be false gets a new symbol as its exception. One that may be true is used at
    the hints, at those exceptions, and at the free variable that has its variable's name."""
    meaning = Encoding().text  # Equal for formulas that differ only in their bound variables' names.
    facts: dict[tuple[str, Term | None], Term] = {}
    assumed: dict[str, Term] = {}
    exceptions: list[Term] = []
    pending = list(assertions)
    named = {term for assertion in assertions for term in _subterms(assertion) if term.operation == "symbol"}
    for _ in range(ROUNDS):
        while pending:
            for quantifier, is_assumed in _quantifiers(pending.pop(0), True):
                assert quantifier.instance is not None
                variable = quantifier.arguments[0]
                if is_assumed:
                    assumed.setdefault(meaning(quantifier), quantifier)
                elif (meaning(quantifier), None) not in facts:
                    exceptions.append(core.symbol(variable.data[0], variable.sort, next(lowering.serials)))
                    pending.append(core.negate(quantifier.instance(exceptions[-1])))
                    facts[meaning(quantifier), None] = core.any_of(quantifier, pending[-1])
        for key, quantifier in assumed.items():
            assert quantifier.instance is not None
            variable = quantifier.arguments[0]
            namesake = {core.symbol(variable.data[0], variable.sort)} & named
            values = [*namesake, *(each for each in exceptions if each.sort == variable.sort)]
            for value in (*(hint for hint in hints if hint.sort.fits(variable.sort)), *values):
                if (key, value) not in facts and len(facts) < MOST_INSTANCES:
                    pending.append(quantifier.instance(value))
                    facts[key, value] = core.implies(quantifier, pending[-1])
    return list(facts.values())


def unfolding_facts(lowering: Lowering, assertions: Sequence[Term]) -> list[Term]:
    """One step of each recursion on a natural number."""
    terms = dict.fromkeys(term for assertion in assertions for term in _subterms(assertion) if not term.bound)
    return [core.equal(term, cases) for term in terms if (cases := lowering.by_cases(term))]


def _subterms(term: Term) -> Iterator[Term]:
    yield term
    for argument in term.arguments:
        yield from _subterms(argument)


def _quantifiers(term: Term, is_assumed: bool) -> Iterator[tuple[Term, bool]]:
    """The quantifiers outside all binders, each with whether its truth or its falsity is what counts."""
    if term.operation == "forall":
        yield term, is_assumed
    elif term.operation in ("and", "or", "not"):
        for argument in term.arguments:
            yield from _quantifiers(argument, is_assumed != (term.operation == "not"))
    elif term.operation not in core.BINDERS:
        for argument in term.arguments:
            for quantifier in dict(_quantifiers(argument, True)):
                yield from ((quantifier, True), (quantifier, False))
