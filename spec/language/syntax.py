"""The names with which a formula is written. Each builds its term and does no more."""

import re
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from treelemma.spec.errors import ClaimError
from treelemma.spec.language.sorts import NATURAL, REAL, Sort, function_of
from treelemma.spec.language.terms import Expression, Term, number, term_of, variable, written


def variables(names: str, sort: Sort) -> tuple[Term, ...]:
    """Variables of one sort, one for each word."""
    return tuple(variable(name, sort) for name in names.replace(",", " ").split())


def reals(names: str) -> tuple[Term, ...]:
    return variables(names, REAL)


def naturals(names: str) -> tuple[Term, ...]:
    return variables(names, NATURAL)


def function(name: str, *parameters: Sort, returns: Sort = REAL) -> Term:
    """A variable that ranges over the functions with these sorts."""
    if not all(isinstance(each, Sort) for each in (*parameters, returns)):
        raise ClaimError(f'{name} needs sorts, as in function("f", REAL, returns=REAL).')
    return variable(name, function_of(*parameters, returns))


def Rational(numerator: Expression, denominator: Expression = 1) -> Term:
    """An exact number, as in Rational(1, 12) or Rational("0.1")."""

    def exact(part: Expression) -> Fraction:
        is_text = isinstance(part, str) and not re.search(r"[eE][-+]?[\d_]{6}", part)
        with suppress(ValueError):
            # A float such as 0.5 has one reading, and 0.1 has two.
            if is_text or (isinstance(part, float) and Fraction(str(part)) == part):
                return Fraction(part)
        if (term := term_of(part)).kind != "number":
            raise ClaimError(f"Rational takes plain numbers, and {term} is a formula. Divide with /.")
        return Fraction(term.data)

    try:
        return number(exact(numerator) / exact(denominator))
    except ZeroDivisionError:
        raise ClaimError("Rational was given a denominator of 0.") from None


def _builder(name: str, kind: str | None = None, *, usage: str = "") -> Callable[..., Term]:
    """A binder has a `usage`: its body, its variable, and what that ranges over."""

    def build(*arguments: Expression) -> Term:
        if not usage:
            return written(kind or name, *arguments)
        if len(arguments) != len(usage.split()):
            raise ClaimError(f"Write {name}({usage}).")
        body, bound, *outside = arguments
        return written(kind or name.lower(), body, *outside, bound=(term_of(bound),))

    build.__qualname__ = name
    return build


def _ranged(kind: str) -> Callable[..., Term]:
    def build(body: Expression, *spans: tuple[Expression, Expression, Expression]) -> Term:
        if not spans or not all(isinstance(span, tuple | list) and len(span) == 3 for span in spans):
            raise ClaimError(
                f"{kind.title()} needs a variable and both limits, as in {kind.title()}(k, (k, 1, n))."
            )
        for index, *limits in spans:
            body = written(kind, body, *limits, bound=(term_of(index),))
        return term_of(body)

    return build


And, Or, Not, Implies, Equivalent, If = (
    _builder(name, name.lower()) for name in ("And", "Or", "Not", "Implies", "Equivalent", "If")
)
Lt, Le, Gt, Ge = map(_builder, ["Lt", "Le", "Gt", "Ge"], "<≤>≥")
Min, Max, Abs, floor, ceiling = map(_builder, ["Min", "Max", "Abs", "floor", "ceiling"])
factorial, sqrt, exp = map(_builder, ["factorial", "sqrt", "exp"])
ForAll, Exists = (_builder(name, usage="condition, x") for name in ("ForAll", "Exists"))
Every, Some = (_builder(name, usage="condition, j, K") for name in ("Every", "Some"))  # j = 0, …, K − 1.
Expect = _builder("Expect", usage="quantity, x, law")  # Nested draws are independent.
TendsTo = _builder("TendsTo", "limit", usage="quantity, n, limit")
Sum, Product = _ranged("sum"), _ranged("product")  # Sum(term, (k, first, last)) is empty if last < first.
Integral = _ranged("integral")  # Integral(integrand, (x, a, b))


def Eq(left: Expression, right: Expression) -> Term:
    return term_of(left, may_be_truth=True) == term_of(right, may_be_truth=True)


def Ne(left: Expression, right: Expression) -> Term:
    return term_of(left, may_be_truth=True) != term_of(right, may_be_truth=True)


def log(value: Expression, base: Expression = None) -> Term:
    return written("log", value) if base is None else log(value) / log(base)


def indicator(event: Expression) -> Term:
    """1 where the event happens, and 0 elsewhere."""
    return If(event, 1, 0)


def Chance(event: Expression, drawn: Term, law: Term) -> Term:
    return Expect(indicator(event), drawn, law)


def Lambda(parameters: Term | tuple[Term, ...] | list[Term], body: Expression) -> Term:
    """A value for a function variable."""
    bound = parameters if isinstance(parameters, tuple | list) else [parameters]
    return written("lambda", term_of(body, may_be_truth=True), bound=tuple(map(term_of, bound)))


def LocallyBounded(unknown: Term) -> Term:
    """The function is measurable, and bounded on every bounded set."""
    if term_of(unknown).kind != "variable" or unknown.sort.result is None:
        raise ClaimError(f"LocallyBounded takes a function variable, and {unknown} is not one.")
    parameters = [variable(f"x{place}", sort) for place, sort in enumerate(unknown.sort.parameters)]
    return written("bounded", Lambda(parameters, unknown(*parameters)))
