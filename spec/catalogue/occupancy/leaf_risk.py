"""One leaf's risk in full: the cell [0, 1/2], fair-coin responses, and a default of 2 if it gets no point."""

from treelemma.spec.axioms import linearity
from treelemma.spec.catalogue.foundations.binomial import binomial_moments, binomial_zero
from treelemma.spec.catalogue.foundations.comparison import pointwise
from treelemma.spec.catalogue.foundations.exponentials import exp_decay, halving
from treelemma.spec.catalogue.foundations.limits import squeeze
from treelemma.spec.catalogue.occupancy.leaf_estimates import estimate, ys
from treelemma.spec.catalogue.occupancy.tails import occupancy_tail
from treelemma.spec.sources import GENERATED
from treelemma.spec.vocabulary import *

SETTING = (
    "The cell is [0, 1/2], the responses are fair coins, and the leaf predicts 2 if it gets no point. "
    "N of the n points fall in the cell, and S of their responses are 1."
)

k, m, n, N, S = naturals("k m n N S")
(x,) = reals("x")
half = Rational(1, 2)
law = Binomial(n, half)

default_error = Integral((substituted(estimate, {ys: numbers()}) - half) ** 2, (x, 0, half))
empty_part = Rational(9, 8) * 2**-n

empty_leaf_risk = lemma(
    "empty-leaf-risk",
    "The cell is empty with chance 2⁻ⁿ, and that event adds (9/8)·2⁻ⁿ to the risk.",
    then=And(
        Eq(Chance(Eq(N, 0), N, law), 2**-n),
        Eq(Expect(indicator(Eq(N, 0)) * default_error, N, law), empty_part),
    ),
    by=[binomial_zero(p=half), linearity],
    **GENERATED,
)

error_given_count = Expect((S / m - half) ** 2, S, Binomial(m, half))
error = If(N > 0, 1 / (4 * N), 0)
filled_part = Expect(error, N, law)
few = Chance(And(N > 0, N < k), N, law)

nonempty_leaf_error = lemma(
    "nonempty-leaf-error",
    """Given N = m > 0 the leaf's squared error has mean 1/(4m), and for each k ≥ 1,
    E[1/(4N); N > 0] ≤ P(0 < N < k)/4 + 1/(4k).""",
    given=[m >= 1, k >= 1],
    then=And(Eq(error_given_count, 1 / (4 * m)), filled_part <= few / 4 + 1 / (4 * k)),
    proof=[
        have(error <= indicator(And(N > 0, N < k)) / 4 + 1 / (4 * k)),
        pointwise(filled_part <= few / 4 + 1 / (4 * k)),
        have(Eq(error_given_count, 1 / (4 * m)), by=[binomial_moments(n=m, p=half), linearity]),
    ],
    **GENERATED,
)

under_half = N < n / 4

filled_part_is_small = lemma(
    "filled-part-is-small",
    "E[1/(4N); N > 0] lies between 0 and 5/n.",
    then=And(filled_part >= 0, n * filled_part <= 5),
    proof=[
        have(And(error >= 0, n * error <= n * indicator(under_half) / 4 + 1)),
        pointwise(filled_part >= 0),
        pointwise(n * filled_part <= n * Chance(under_half, N, law) / 4 + 1),
        have(n * Chance(under_half, N, law) <= n * exp(-n / 16), by=occupancy_tail(p=half)),
        therefore(by=exp_decay(v=n / 16)),
    ],
    neighbours=[
        Neighbour("It is at most 1/(4n).", replacing={n * filled_part <= 5: 4 * n * filled_part <= 1})
    ],
    **GENERATED,
)

leaf_risk_vanishes = lemma(
    "leaf-risk-vanishes",
    "(9/8)·2⁻ⁿ and E[1/(4N); N > 0] both tend to 0 as n grows.",
    then=And(TendsTo(empty_part, n, 0), TendsTo(filled_part, n, 0)),
    proof=[
        have(And(empty_part >= 0, n * empty_part <= 2), by=halving),
        have(And(filled_part >= 0, n * filled_part <= 5), by=filled_part_is_small),
        therefore(by=[squeeze(s=Lambda(n, empty_part), C=2), squeeze(s=Lambda(n, filled_part), C=5)]),
    ],
    neighbours=[
        Neighbour(
            "The default's error, 9/8, itself tends to 0.",
            replacing={empty_part: Rational(9, 8)},
            counterexample=witness(proof=[therefore(at=[1])]),
        )
    ],
    **GENERATED,
)
