"""Certified binomial probabilities for n up to 10⁹ and beyond, in Arb's ball arithmetic."""

from fractions import Fraction

import flint
from mpmath import iv

from treelemma.spec.definitions.laws import Binomial
from treelemma.spec.language import arithmetic
from treelemma.spec.language.evaluation import Assignment, Evaluator
from treelemma.spec.language.notation import event_of
from treelemma.spec.language.terms import Term
from treelemma.spec.language.values import Undefined, Unsettled, Value

SUMMED_EXACTLY = 100  # Up to this many trials a chance is a short fraction, and the spec's own sum gives it.
SUMMED_AT_ALL = 2_000
MOST_TERMS = 5_000_000
_MIRRORED = {"=": "=", "<": ">", "≤": "≥", ">": "<", "≥": "≤"}


class TailEvaluator(Evaluator):
    """Evaluates as the spec does, but encloses the chance that a large binomial count is below, at or above a value."""

    def mean(self, term: Term, at: Assignment) -> Value:
        (body, law), (count,) = term.arguments, term.bound
        if law.data is not Binomial:
            return super().mean(term, at)
        trials, chance = (self.value_of(argument, at) for argument in law.arguments)
        if not isinstance(trials, int | Fraction) or not isinstance(chance, int | Fraction):
            raise Unsettled("a binomial law needs exact parameters")
        is_short = trials * chance.denominator.bit_length() <= 64 * SUMMED_EXACTLY
        if trials <= SUMMED_EXACTLY and is_short:
            return super().mean(term, at)
        if (tail := _tail(event_of(body), count)) is None:
            if trials > SUMMED_AT_ALL:
                raise Unsettled(f"this mean is summed term by term, for up to {SUMMED_AT_ALL:,} trials")
            return super().mean(term, at)
        if not 0 <= chance <= 1:
            raise Undefined("a chance lies between 0 and 1")
        relation, edge_term = tail
        edge = self.value_of(edge_term, at)
        below, above = arithmetic.floor(edge), -arithmetic.floor(arithmetic.multiply(-1, edge))
        n, p = int(trials), Fraction(chance)
        if relation == "=":
            return exactly(n, p, below) if below == above else 0
        if relation in ("<", "≤"):
            return at_most(n, p, below if relation == "≤" else above - 1)
        return at_most(n, 1 - p, n - (above if relation == "≥" else below + 1))


def _tail(event: Term | None, count: Term) -> tuple[str, Term] | None:
    """The relation and the edge, if the event compares the count with something else."""
    if event is None or event.kind not in _MIRRORED:
        return None
    left, right = event.arguments
    if left is count and count not in right.free:
        return event.kind, right
    return (_MIRRORED[event.kind], left) if right is count and count not in left.free else None


def exactly(n: int, p: Fraction, k: int) -> Value:
    if not 0 <= k <= n or p in (0, 1):
        return int(p in (0, 1) and k == n * p)
    with flint.ctx.workprec(_bits(n)):
        return arithmetic.from_ball(_term(n, p, k))


def at_most(n: int, p: Fraction, k: int) -> Value:
    if k < 0 or k >= n or p in (0, 1):
        return int(k >= n * p) if p in (0, 1) else int(k >= n)
    with flint.ctx.workprec(_bits(n)):
        return arithmetic.from_ball(
            _lower_tail(n, p, k) if k < n * p else 1 - _lower_tail(n, 1 - p, n - k - 1)
        )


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
