"""Comparing means, integrals and sums by comparing what is inside them."""

from typing import Any

import sympy
from sympy import Lambda

from treelemma.spec.axioms import integral_monotonicity, linearity, monotonicity
from treelemma.spec.errors import ClaimError
from treelemma.spec.language import *
from treelemma.spec.language.proofs import Step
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
    relation = formula.args[1] if isinstance(formula, sympy.Implies) else formula
    outermost = next(_outermost(relation), None)
    if outermost is None or not relation.is_Relational:
        raise ClaimError("pointwise needs a comparison of means, integrals or sums.")

    def inside(side: Expression) -> Expression:
        same_range = [each for each in _outermost(side) if each.args[1:] == outermost.args[1:]]
        bound = outermost.args[1] if isinstance(outermost, Expect) else outermost.variables[0]
        return Lambda(bound, side.xreplace({each: each.args[0] for each in same_range}))

    def cite(smaller: Expression, greater: Expression) -> Any:
        if isinstance(outermost, Expect):
            return monotonicity(X=inside(smaller), Y=inside(greater), law=outermost.args[2])
        _, start, end = outermost.limits[0]
        if isinstance(outermost, sympy.Sum):
            return sum_monotonicity(s=inside(smaller), t=inside(greater), K=end + 1)
        return integral_monotonicity(f=inside(smaller), g=inside(greater), a=start, b=end)

    orders = (
        [relation.args, relation.args[::-1]]
        if isinstance(relation, sympy.Eq)
        else [(relation.lts, relation.gts)]
    )
    is_combination = any(type(side) is not type(outermost) for side in relation.args)
    return have(formula, by=[[cite(*order) for order in orders], [linearity] * is_combination, by], at=at)


def _outermost(expression: Expression) -> Any:
    if isinstance(expression, Expect | sympy.Integral | sympy.Sum):
        yield expression
    else:
        for argument in expression.args:
            yield from _outermost(argument)
