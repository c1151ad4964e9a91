"""What whole powers and factorials mean to the prover."""

from treelemma.spec.language.operators import Fold, fold
from treelemma.spec.language.sorts import NATURAL, REAL
from treelemma.spec.language.terms import Expression, naturals, reals

k, n = naturals("k n")
(base,) = reals("base")


@fold(n, base, returns=REAL)
def power(power: Fold) -> dict[Expression, Expression]:
    """The base to the power n."""
    return {0: 1, k + 1: base * power(k, base)}


@fold(n, returns=NATURAL)
def factorial(factorial: Fold) -> dict[Expression, Expression]:
    """The product of 1, …, n."""
    return {0: 1, k + 1: (k + 1) * factorial(k)}
