"""Certified binomial probabilities for n up to 10⁹ and beyond, in Arb's ball arithmetic."""

from fractions import Fraction

import flint
import sympy
from mpmath import iv, libmp

from treelemma.spec.definitions.laws import Binomial
from treelemma.spec.language import arithmetic
from treelemma.spec.language.evaluation import Assignment, Evaluator
from treelemma.spec.language.terms import Call, Expression, If
from treelemma.spec.language.values import Undefined, Unsettled, Value

SUMMED_EXACTLY = 100  # Up to this many trials a chance is a short fraction, and the spec's own sum gives it.
SUMMED_AT_ALL = 2_000
MOST_TERMS = 5_000_000


class TailEvaluator(Evaluator):
    """Evaluates as the spec does, but encloses the chance that a large binomial count is below, at or above a value."""

    def mean(self, expression: Expression, assignment: Assignment) -> Value:
        body, count, law = expression.args
        if not (isinstance(law, Call) and law.args[0] == Binomial):
            return super().mean(expression, assignment)
        trials, chance = (self.value_of(argument, assignment) for argument in law.args[1:])
        if not isinstance(trials, int | Fraction) or not isinstance(chance, int | Fraction):
            raise Unsettled("a binomial law needs exact parameters")
        is_short = trials * chance.denominator.bit_length() <= 64 * SUMMED_EXACTLY
        if trials <= SUMMED_EXACTLY and is_short:
            return super().mean(expression, assignment)
        event = body.args[0] if isinstance(body, If) and body.args[1:] == (1, 0) else sympy.true
        event = event.reversed if event.is_Relational and event.rhs == count else event
        if (
            not event.is_Relational
            or event.lhs != count
            or count in event.rhs.free_symbols
            or event.rel_op == "!="
        ):
            if trials > SUMMED_AT_ALL:
                raise Unsettled(f"this mean is summed term by term, for up to {SUMMED_AT_ALL:,} trials")
            return super().mean(expression, assignment)
        if not 0 <= chance <= 1:
            raise Undefined("a chance lies between 0 and 1")
        edge = self.value_of(event.rhs, assignment)
        below, above = arithmetic.floor(edge), -arithmetic.floor(arithmetic.multiply(-1, edge))
        n, p = int(trials), Fraction(chance)
        if event.rel_op == "==":
            return exactly(n, p, below) if below == above else 0
        if event.rel_op in ("<", "<="):
            return at_most(n, p, below if event.rel_op == "<=" else above - 1)
        return at_most(n, 1 - p, n - (above if event.rel_op == ">=" else below + 1))


def exactly(n: int, p: Fraction, k: int) -> Value:
    if not 0 <= k <= n or p in (0, 1):
        return int(p in (0, 1) and k == n * p)
    with flint.ctx.workprec(_bits(n)):
        return _interval(_term(n, p, k))


def at_most(n: int, p: Fraction, k: int) -> Value:
    if k < 0 or k >= n or p in (0, 1):
        return int(k >= n * p) if p in (0, 1) else int(k >= n)
    with flint.ctx.workprec(_bits(n)):
        return _interval(_lower_tail(n, p, k) if k < n * p else 1 - _lower_tail(n, 1 - p, n - k - 1))


def _bits(n: int) -> int:
    return int(iv.prec) + 2 * n.bit_length() + 64  # The logarithm of n! spends that many on its whole part.


def _ball(value: Fraction) -> flint.arb:
    return flint.arb(flint.fmpq(value.numerator, value.denominator))


def _term(n: int, p: Fraction, k: int) -> flint.arb:
    ways = flint.arb(n + 1).lgamma() - flint.arb(k + 1).lgamma() - flint.arb(n - k + 1).lgamma()
    return (ways + k * _ball(p).log() + (n - k) * _ball(1 - p).log()).exp()


def _lower_tail(n: int, p: Fraction, k: int) -> flint.arb:
    """P(N ≤ k), k below the mean. From k down the terms fall ever faster, so a geometric series bounds the rest."""
    odds, negligible = _ball((1 - p) / p), flint.arb(2) ** -int(iv.prec)
    term = total = _term(n, p, k)
    for count in range(k, 0, -1):
        ratio = odds * count / (n - count + 1)
        if count % 16 == 0 and ratio < 1 and (rest := term * ratio / (1 - ratio)) < total * negligible:
            return total.union(total + rest)
        if k - count > MOST_TERMS:
            raise Unsettled(f"the binomial tail needs more than {MOST_TERMS:,} terms")
        term *= ratio
        total += term
    return total


def _interval(ball: flint.arb) -> Value:
    ends = (end.man_exp() for end in (ball.lower(), ball.upper()))
    return iv.make_mpf(tuple(libmp.from_man_exp(int(mantissa), int(exponent)) for mantissa, exponent in ends))
