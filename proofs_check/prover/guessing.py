"""For a claim that comes without a proof: proofs worth trying, and the solver's guess at a counterexample."""

from collections.abc import Iterator
from fractions import Fraction

import sympy

from treelemma.proofs_check.prover import core
from treelemma.proofs_check.prover.core import Unsupported
from treelemma.proofs_check.prover.lowering import Lowering
from treelemma.proofs_check.prover.solving import follows
from treelemma.spec import axioms
from treelemma.spec.language import Claim, Expect, Expression, induction, therefore
from treelemma.spec.language.operators import Defined, constructors_of
from treelemma.spec.language.proofs import Proof
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.terms import Variable, exact


def likely_proofs(claim: Claim) -> Iterator[Proof]:
    """Those that assume least come first."""
    whole = sympy.Tuple(*claim.given, claim.then)
    plain = [each for each in claim.variables if isinstance(each, Variable)]
    rules = [axioms.fundamental_theorem] * whole.has(sympy.Integral)
    linear = [*rules, *[axioms.linearity] * whole.has(sympy.Sum, sympy.Integral, Expect, Defined)]
    parts = [
        part for part in sympy.ordered(whole.atoms(sympy.exp, sympy.log)) if part.free_symbols <= set(plain)
    ]
    tangents = [axioms.exp_tangent(v=part.args[0] if isinstance(part, sympy.exp) else part) for part in parts]
    inverses = [axioms.exp_log(v=part.args[0]) for part in parts if isinstance(part, sympy.log)]
    offers: list[list[object]] = [[], [*rules], [*linear], [*linear, *tangents, *inverses]]
    for position, cited in enumerate(offers):
        if position == 0 or len(cited) > len(offers[position - 1]):
            yield (therefore(by=cited, at=plain),)
            yield from (induction(each, by=cited) for each in plain if constructors_of(each.sort))


def likely_values(claim: Claim, goal: Expression) -> dict[Variable, Fraction] | None:
    """Numbers that seem to meet the hypotheses and to miss the goal. Only a replay can tell if they do."""
    if not all(isinstance(each, Variable) and each.sort.is_number for each in claim.variables):
        return None
    lowering = Lowering(linearity=True, antiderivatives=True)
    symbols = {each: core.symbol(each.name, each.sort) for each in claim.variables}
    try:
        facts = [lowering.lower(premise, {}) for premise in claim.given]
        model = follows(lowering, facts, lowering.lower(goal, {}), watch=list(symbols.values())).model
    except (Unsupported, RecursionError):
        return None
    values = {each: model[symbol] for each, symbol in symbols.items() if symbol in model}
    is_sorted = all(sort_of(exact(value)).fits(each.sort) for each, value in values.items())
    return values if len(values) == len(symbols) and is_sorted else None
