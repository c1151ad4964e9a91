"""SymPy's connectives and ranged operations, kept from settling a formula before it is checked.

SymPy compares closed integrals by floating-point quadrature, and drops a clause that has become true. Python
makes `a == b` a constant, and `a and b` just `b`. Each of these would change a statement unseen.
"""

from typing import Any

import sympy

from treelemma.spec.language.terms import Expression, Undecidable, exact, refuse_constants


class _Connective(Undecidable):
    def __new__(cls, *parts: Expression, **options: Any) -> Any:
        refuse_constants(*parts)
        return super().__new__(cls, *parts, **options)


class And(_Connective, sympy.And):
    """All of them hold."""


class Or(_Connective, sympy.Or):
    """One of them holds."""


class Not(_Connective, sympy.Not):
    """It does not hold."""


class Implies(_Connective, sympy.Implies):
    """The second holds wherever the first does."""


class Equivalent(_Connective, sympy.Equivalent):
    """All of them hold, or none."""


def Eq(left: Expression, right: Expression, *, evaluate: bool = True) -> Expression:
    """The two are equal. SymPy's attempts to settle that are slow, so it may only notice identical sides."""
    left, right = exact(left), exact(right)
    return sympy.Eq(left, right, evaluate=evaluate and left == right)


def _unknown(*_: object) -> None:
    return None


class _Inert:
    is_number = False
    _eval_evalf = _eval_is_zero = _eval_is_finite = _eval_is_extended_real = _unknown
    _eval_is_positive = _eval_is_negative = _eval_is_nonnegative = _unknown
    _eval_is_extended_positive = _eval_is_extended_negative = _unknown
    _eval_is_extended_nonnegative = _eval_is_extended_nonpositive = _unknown


class Integral(_Inert, sympy.Integral):
    """Integral(f, (x, a, b))."""


class Sum(_Inert, sympy.Sum):
    """Sum(term, (k, first, last))."""


class Product(_Inert, sympy.Product):
    """Product(factor, (k, first, last))."""


class Abs(sympy.Abs):
    """The absolute value of a real number."""

    eval: Any = classmethod(_unknown)  # SymPy would bring in real and imaginary parts.
