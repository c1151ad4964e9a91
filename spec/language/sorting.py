"""Finds the sort of an expression, and refuses one that has none. This is the list of what may be written."""

from functools import cache

import sympy

from treelemma.spec.errors import ClaimError
from treelemma.spec.language.binders import Every, Exists, Expect, ForAll, Some, TendsTo, range_of
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.sorts import INTEGER, NATURAL, REAL, TRUTH, Sort, law_of, widest
from treelemma.spec.language.terms import Call, Expression, If, Test, Variable


def require(expression: Expression, wanted: Sort) -> Sort:
    """The expression's sort, which must fit the wanted one."""
    found = sort_of(expression)
    if not found.fits(wanted):
        hint = " Max(k - 1, 0) is always one." if (found, wanted) == (INTEGER, NATURAL) else ""
        raise ClaimError(f"{text_of(expression)} has the sort “{found}” where “{wanted}” is needed.{hint}")
    return found


@cache
def sort_of(expression: Expression) -> Sort:
    match expression:
        case Variable():
            return expression.sort
        case sympy.Symbol():
            raise ClaimError(f"{expression} is a plain SymPy symbol. Declare it with reals() or naturals().")
        case sympy.Rational():
            return REAL if expression.q != 1 else NATURAL if expression.p >= 0 else INTEGER
        case sympy.logic.boolalg.BooleanAtom():
            return TRUTH
        case Call() | Test():
            operator, *arguments = expression.args
            for argument, parameter in zip(arguments, operator.parameters, strict=True):
                require(argument, parameter)
            result: Sort = operator.result
            return result
        case If():
            condition, then, otherwise = _parts(expression, 3)
            require(condition, TRUTH)
            if sort_of(then) == TRUTH:
                raise ClaimError("If chooses between values. Join conditions with And, Or and Implies.")
            return _numeric(then, otherwise) if sort_of(then).is_number else require(otherwise, sort_of(then))
        case ForAll() | Exists() | Every() | Some() | Expect() | TendsTo():
            return _binder_sort(expression)
        case sympy.And() | sympy.Or() | sympy.Not() | sympy.Implies() | sympy.Equivalent():
            for part in expression.args:
                require(part, TRUTH)
            return TRUTH
        case sympy.Rel():
            if isinstance(expression, sympy.Eq | sympy.Ne) and not sort_of(expression.lhs).is_number:
                if not require(expression.rhs, sort_of(expression.lhs)).has_equality:
                    raise ClaimError(
                        f"{text_of(expression)} compares points. Compare their coordinates instead."
                    )
            else:
                _numeric(*expression.args)
            return TRUTH
    return _arithmetic_sort(expression)


def _arithmetic_sort(expression: Expression) -> Sort:
    match expression:
        case sympy.Add() | sympy.Mul() | sympy.Min():
            return _numeric(*expression.args)
        case sympy.Max():
            sort = _numeric(*expression.args)
            return NATURAL if sort == INTEGER and NATURAL in map(sort_of, expression.args) else sort
        case sympy.Abs():
            return REAL if _numeric(*expression.args) == REAL else NATURAL
        case sympy.floor() | sympy.ceiling():
            _numeric(*expression.args)
            return INTEGER
        case sympy.factorial():
            return require(expression.args[0], NATURAL)
        case sympy.exp() | sympy.log() | sympy.core.numbers.Exp1():
            return widest(REAL, *(require(argument, REAL) for argument in expression.args))
        case sympy.Pow():
            base, exponent = _numeric(expression.base), _numeric(expression.exp)
            if exponent == REAL and not (expression.exp.is_Rational and expression.exp.q == 2):
                raise ClaimError(f"{text_of(expression)} has a real exponent. Write it with exp and log.")
            return base if exponent == NATURAL else REAL
        case sympy.Integral() | sympy.Sum() | sympy.Product():
            span = range_of(expression)
            _numeric(span.body, span.start, span.end)
            if isinstance(expression, sympy.Integral):
                _bound(span.variable, REAL)
            else:
                _bound(span.variable, NATURAL)
                require(span.start, NATURAL)
                if sort_of(sympy.Add(span.end, 1, -span.start)) != NATURAL:
                    raise ClaimError(
                        f"{text_of(expression)} may not have a natural number of terms. Run from 0 or 1 to n, "
                        "or from 0 to n - 1."
                    )
            return REAL
    raise ClaimError(
        f"{type(expression).__name__} cannot be used in a claim (in {expression}). Use arithmetic, "
        "comparisons, logic, If, Min, Max, Abs, floor, ceiling, factorial, sqrt, exp, log, Sum, Product, "
        "Integral, or treelemma's own operators."
    )


def _binder_sort(expression: Expression) -> Sort:
    body, bound, *outside = _parts(expression, 2 if isinstance(expression, ForAll | Exists) else 3)
    sort = _bound(bound, NATURAL if isinstance(expression, Every | Some) else None)
    if isinstance(expression, Expect):
        require(outside[0], law_of(sort))
        return widest(REAL, _numeric(body))
    if isinstance(expression, TendsTo):
        _numeric(body, bound, *outside)
        return sort_of(expression.spelled_out())
    for count in outside:
        require(count, NATURAL)
    return require(body, TRUTH)


def _parts(expression: Expression, count: int) -> tuple[Expression, ...]:
    if len(expression.args) != count:
        raise ClaimError(f"{type(expression).__name__} takes {count} arguments: {expression.__doc__}")
    return tuple(expression.args)


def _bound(symbol: Expression, wanted: Sort | None) -> Sort:
    if not isinstance(symbol, Variable) or wanted not in (None, symbol.sort):
        raise ClaimError(
            f"{text_of(symbol)} cannot be bound here: it must be a {wanted or 'declared'} variable."
        )
    return symbol.sort


def _numeric(*parts: Expression) -> Sort:
    return widest(*(require(part, REAL) for part in parts))
