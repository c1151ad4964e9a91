"""Recoding a feature by a strictly increasing function φ keeps the rows' partitions, but moves the thresholds."""

from treelemma.spec.sources import ADAPTED, CART, GENERATED
from treelemma.spec.vocabulary import *

a, b, x = reals("a b x")
φ = function("φ", REAL)


def increases_on(*values: Expression) -> Expression:
    return And(
        *(Implies(low < high, φ(low) < φ(high)) for low in values for high in values if low is not high)
    )


def skips(low: Expression, high: Expression, other: Expression) -> Expression:
    return And(low < high, Not(And(low < other, other < high)))


monotone_recoding = lemma(
    "monotone-recoding",
    """A strictly increasing recoding leaves unchanged the partitions of the in-bag rows that cuts can make. For any
    rows a, b and x: a and b are consecutive past x just if their codes are, and then the cut between them sends x
    the same way before and after.""",
    given=[increases_on(a, b, x)],
    then=And(
        Equivalent(skips(a, b, x), skips(φ(a), φ(b), φ(x))),
        Implies(skips(a, b, x), Equivalent(x <= (a + b) / 2, φ(x) <= (φ(a) + φ(b)) / 2)),
    ),
    proof=[],
    sources=[CART],
    **ADAPTED,
)


def fitted_at(low: Expression, high: Expression, query: Expression) -> Expression:
    return predict(regression_tree(rows_of(low, high), numbers(0, 1), 1, 1), point(query))


recoding_keeps_predictions = fallacy(
    "recoding-keeps-predictions",
    "A strictly increasing recoding also leaves the predictions at new points unchanged.",
    given=[increases_on(a, b, x)],
    then=Eq(fitted_at(a, b, x), fitted_at(φ(a), φ(b), φ(x))),
    counterexample=witness(a=0, b=3, x=2, φ=Lambda(x, x**2)),
    corrected_by=monotone_recoding,
    **GENERATED,
)
