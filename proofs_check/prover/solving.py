"""Asks Z3 whether a goal follows from some facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import z3

from treelemma.proofs_check.prover import core
from treelemma.proofs_check.prover.core import Term
from treelemma.proofs_check.prover.encoding import Encoding
from treelemma.proofs_check.prover.instantiation import quantifier_facts, unfolding_facts
from treelemma.proofs_check.prover.lowering import Lowering

# Z3 counts its own work, which makes an answer the same on every machine. The clock is a backstop.
WORK_LIMIT = 400_000
SECONDS_LIMIT = 10


@dataclass(frozen=True)
class Answer:
    query: str | None  # The SMT-LIB text that was found unsatisfiable, if the goal follows.
    gave_up: bool = False
    model: dict[Term, Fraction] = field(default_factory=dict)  # A guess at a counterexample, to be replayed.


def follows(
    lowering: Lowering,
    facts: Sequence[Term],
    goal: Term,
    *,
    hints: Sequence[Term] = (),
    watch: Sequence[Term] = (),
    effort: int = 1,
) -> Answer:
    assertions = [*facts, core.negate(goal)]
    assertions += quantifier_facts(lowering, assertions, hints)
    answer = _solve(assertions, watch, effort)
    if answer.query is None and (unfolded := unfolding_facts(lowering, assertions)):
        return _solve([*assertions, *unfolded], watch, effort)
    return answer


def _solve(assertions: Sequence[Term], watch: Sequence[Term], effort: int) -> Answer:
    # Non-linear real arithmetic is decidable, so where integers defeat the solver, it tries without them.
    for whole_numbers in (True, False):
        encoding = Encoding(whole_numbers=whole_numbers)
        query = encoding.query(assertions)
        solver = z3.SimpleSolver(ctx=z3.Context())
        solver.set(rlimit=WORK_LIMIT * effort, timeout=1000 * SECONDS_LIMIT * effort, ctrl_c=False)
        solver.from_string(query)
        result = solver.check()
        if result == z3.unsat:
            return Answer(query)
        if result == z3.sat:
            return Answer(None, not whole_numbers, _rational_values(solver.model(), encoding, watch))
    return Answer(None, gave_up=True)


def _rational_values(model: z3.ModelRef, encoding: Encoding, watch: Sequence[Term]) -> dict[Term, Fraction]:
    found = {declared.name(): model[declared] for declared in model.decls() if declared.arity() == 0}
    values = {}
    for symbol in watch:
        value = found.get(encoding.name_of(symbol), z3.IntVal(0))
        values[symbol] = Fraction((value.approx(30) if z3.is_algebraic_value(value) else value).as_string())
    return values
