"""Expressions that bind a variable: quantifiers, expectations and limits.

Each takes its body first, then the variable and what it ranges over, as SymPy's Sum and Integral do.
"""

from dataclasses import dataclass

import sympy

from treelemma.spec.errors import ClaimError
from treelemma.spec.language.sorts import REAL
from treelemma.spec.language.terms import Condition, Expression, If, Valued, Variable, variable


class Binder:
    args: tuple[Expression, ...]

    @property
    def free_symbols(self) -> set[Variable]:
        body, bound, *outside = self.args
        return set(body.free_symbols - {bound}).union(*(part.free_symbols for part in outside))


class ForAll(Binder, Condition):
    """ForAll(condition, x): it holds for every x of its sort."""


class Exists(Binder, Condition):
    """Exists(condition, x): it holds for some x of its sort."""


class Every(Binder, Condition):
    """Every(condition, j, K): it holds for each of j = 0, …, K − 1."""


class Some(Binder, Condition):
    """Some(condition, j, K): it holds for at least one of j = 0, …, K − 1."""


class Expect(Binder, Valued):
    """Expect(quantity, x, law): its mean when x is drawn from the law. Nested draws are independent."""


class TendsTo(Binder, Condition):
    """TendsTo(quantity, n, limit): it approaches the limit as n grows."""

    def spelled_out(self) -> Expression:
        quantity, index, limit = self.args
        error, start = variable("ε", REAL), variable("n₀", index.sort)
        if {error, start} & (self.free_symbols | {index}) or index in limit.free_symbols:
            raise ClaimError(f"A limit in {index} cannot mention ε or n₀, nor tend to a value in {index}.")
        close = sympy.And(quantity - limit < error, limit - quantity < error)
        eventually = Exists(ForAll(sympy.Implies(index >= start, close), index), start)
        return ForAll(sympy.Implies(error > 0, eventually), error)


def indicator(event: Expression) -> Expression:
    """1 where the event happens, and 0 elsewhere."""
    return If(event, 1, 0)


def Chance(event: Expression, drawn: Variable, law: Expression) -> Expression:
    """The probability of the event when the variable is drawn from the law."""
    return Expect(indicator(event), drawn, law)


@dataclass(frozen=True)
class Range:
    """A SymPy Integral, Sum or Product, taken apart at its outermost variable."""

    body: Expression
    variable: Variable
    start: Expression
    end: Expression


def range_of(expression: Expression) -> Range:
    *inner, outer = expression.limits
    if len(outer) != 3:
        raise ClaimError(f"{expression} needs both limits, as in Integral(x**2, (x, a, b)).")
    return Range(expression.func(expression.function, *inner) if inner else expression.function, *outer)
