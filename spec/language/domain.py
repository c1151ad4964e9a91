"""The condition under which an expression has a value: no division by zero, no logarithm of zero, and so on."""

from functools import cache

import sympy

from treelemma.spec.language.binders import Every, Exists, Expect, ForAll, Some, TendsTo, range_of
from treelemma.spec.language.operators import Computed, Defined, Fold, define
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.sorts import NATURAL
from treelemma.spec.language.terms import Call, Expression, If, Operator, Test, Variable, variable


def domain_of(expression: Expression) -> Expression:
    """Only an implication's premise, an If's condition and a binder's range guard what follows them."""
    match expression:
        case sympy.Implies():
            premise, conclusion = expression.args
            return sympy.And(domain_of(premise), _guarded(premise, domain_of(conclusion)))
        case If():
            condition, then, otherwise = expression.args
            branches = (
                _guarded(condition, domain_of(then)),
                _guarded(sympy.Not(condition), domain_of(otherwise)),
            )
            return sympy.And(domain_of(condition), *branches)
        case TendsTo():
            quantity, index, limit = expression.args
            start = variable("n₀", index.sort)
            late = _throughout(quantity, index, index >= start, [])
            return sympy.And(sympy.true if late == sympy.true else Exists(late, start), domain_of(limit))
        case ForAll() | Exists() | Expect() | Every() | Some():
            body, bound, *outside = expression.args
            within = bound < outside[0] if isinstance(expression, Every | Some) else sympy.true
            return sympy.And(_throughout(body, bound, within, outside), *map(domain_of, outside))
        case sympy.Integral() | sympy.Sum() | sympy.Product():
            span = range_of(expression)
            within, limits = (
                sympy.And(span.start <= span.variable, span.variable <= span.end),
                [span.start, span.end],
            )
            if isinstance(expression, sympy.Integral):
                within |= sympy.And(span.end <= span.variable, span.variable <= span.start)
            return sympy.And(_throughout(span.body, span.variable, within, limits), *map(domain_of, limits))
    return sympy.And(_own_condition(expression), *map(domain_of, expression.args))


def _own_condition(expression: Expression) -> Expression:
    match expression:
        case sympy.log():
            return expression.args[0] > 0
        case sympy.Pow() if expression.exp.is_Rational and expression.exp.q == 2:
            return expression.base > 0 if expression.exp < 0 else expression.base >= 0
        case sympy.Pow() if sort_of(expression.exp) != NATURAL:
            return sympy.Or(sympy.Ne(expression.base, 0), expression.exp >= 0)
        case Call() | Test():
            operator, *arguments = expression.args
            if isinstance(operator, Computed) and operator.requires != sympy.true:
                return _requirement(operator)(*arguments)
            return _totality(operator)
    return sympy.true


@cache
def _requirement(operator: Computed) -> Defined:
    return define(f"{operator}_is_defined", list(operator.variables), operator.requires, "")


_TOTALITY: dict[Operator, Expression] = {}


def _totality(operator: Operator) -> Expression:
    """A definition must have a value for all its arguments."""
    if operator not in _TOTALITY:
        _TOTALITY[operator] = sympy.true  # A fold's recursive calls add no condition.
        bodies = [operator.body] if isinstance(operator, Defined) else []
        if isinstance(operator, Fold) and operator.cases:
            bodies = [case.body for case in operator.cases.values()]
        condition = sympy.And(*map(domain_of, bodies))
        for symbol in sorted(condition.free_symbols, key=str):
            condition = ForAll(condition, symbol)
        _TOTALITY[operator] = condition
    return _TOTALITY[operator]


def _guarded(guard: Expression, condition: Expression) -> Expression:
    return sympy.true if condition == sympy.true else sympy.Implies(guard, condition)


def _throughout(
    body: Expression, bound: Variable, within: Expression, outside: list[Expression]
) -> Expression:
    condition = domain_of(body)
    if any(bound in part.free_symbols for part in outside):
        within = sympy.true  # There the name means an outer variable, so the range cannot be used.
    return sympy.true if condition == sympy.true else ForAll(_guarded(within, condition), bound)
