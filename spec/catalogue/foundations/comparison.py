"""Comparing means, integrals and sums by comparing what is inside them."""

from operator import is_
from typing import Any

from treelemma.spec.axioms import integral_monotonicity, linearity, monotonicity
from treelemma.spec.errors import ClaimError
from treelemma.spec.language import *
from treelemma.spec.language.claims import replaced
from treelemma.spec.language.proofs import Step
from treelemma.spec.language.terms import fresh, term_of
from treelemma.spec.sources import ADAPTED

k, K = naturals("k K")
a, b, x = reals("a b x")
s, t = function("s", NATURAL), function("t", NATURAL)

sum_monotonicity = lemma(
    "sum-monotonicity",
    "Smaller terms make a smaller sum.",
    given=[Every(s(k) <= t(k), k, K)],
    then=Sum(s(k), (k, 0, K - 1)) <= Sum(t(k), (k, 0, K - 1)),
    proof=induction(K, {K + 1: [have(s(K) <= t(K), at=[K])]}),
    **ADAPTED,
)


def pointwise(formula: Expression, *, by: Any = (), at: Any = ()) -> Step:
    """A step that compares two means, integrals or sums over one range, because what is inside compares so.

    The formula may have a premise, and each side may be a linear combination. This only writes the citations.
    """
    formula = term_of(formula)
    relation = formula.arguments[1] if formula.kind == "implies" else formula
    outermost = next(iter(_outermost(relation)), None)
    if outermost is None or relation.kind not in ("=", "<", "≤", ">", "≥"):
        raise ClaimError("pointwise needs a comparison of means, integrals or sums.")
    kind, span = outermost.kind, outermost.arguments[1:]
    index = fresh(outermost.bound[0].name, outermost.bound[0].sort, relation.free)

    def inside(side: Term) -> Term:
        same_range = [each for each in _outermost(side) if _has_range_of(each, outermost)]
        # A sum is cited from 0, wherever it starts.
        at = index + span[0] if kind == "sum" else index
        return Lambda(
            index,
            replaced(
                side, {each: substituted(each.arguments[0], {each.bound[0]: at}) for each in same_range}
            ),
        )

    def cite(smaller: Term, greater: Term) -> Any:
        if kind == "expect":
            return monotonicity(X=inside(smaller), Y=inside(greater), law=span[0])
        if kind == "sum":
            return sum_monotonicity(s=inside(smaller), t=inside(greater), K=span[1] + 1 - span[0])
        return integral_monotonicity(f=inside(smaller), g=inside(greater), a=span[0], b=span[1])

    left, right = relation.arguments
    rising = [(left, right)] if relation.kind in ("=", "<", "≤") else []
    falling = [(right, left)] if relation.kind in ("=", ">", "≥") else []
    linear = [] if left.kind == right.kind == kind else [linearity]
    return have(formula, by=[[cite(*order) for order in rising + falling], linear, by], at=at)


def _outermost(term: Term) -> list[Term]:
    if term.kind in ("expect", "integral", "sum"):
        return [term]
    return [each for argument in term.arguments for each in _outermost(argument)]


def _has_range_of(term: Term, other: Term) -> bool:
    return term.kind == other.kind and all(map(is_, term.arguments[1:], other.arguments[1:]))
