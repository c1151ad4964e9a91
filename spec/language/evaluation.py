"""The meaning of an expression: its value, given values for its variables."""

import math
import operator as builtin
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import sympy

from treelemma.spec.language import arithmetic
from treelemma.spec.language.binders import Every, Exists, Expect, ForAll, Some, TendsTo, range_of
from treelemma.spec.language.integration import integrate
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.operators import Computed, Constructor, Defined, Fold, Successor, Zero
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.terms import Call, Expression, If, Operator, Test, Unknown, Variable, exact
from treelemma.spec.language.values import Built, Function, Undefined, Unsettled, Value

Assignment = Mapping[Any, Value]  # From variables and function variables.
_Compiled = Callable[[Assignment], Value]

MOST_TERMS = 200_000
_RELATIONS = {
    "==": builtin.eq,
    "!=": builtin.ne,
    "<": builtin.lt,
    "<=": builtin.le,
    ">": builtin.gt,
    ">=": builtin.ge,
}


def _least(left: Value, right: Value) -> Value:
    return left if arithmetic.compare(left, right) <= 0 else right


def _greatest(left: Value, right: Value) -> Value:
    return left if arithmetic.compare(left, right) >= 0 else right


_STRICT: dict[type, Callable[..., Value]] = {
    sympy.Add: lambda *terms: reduce(arithmetic.add, terms),
    sympy.Mul: lambda *factors: reduce(arithmetic.multiply, factors),
    sympy.Pow: arithmetic.power,
    sympy.Min: lambda *values: reduce(_least, values),
    sympy.Max: lambda *values: reduce(_greatest, values),
    sympy.Abs: lambda value: arithmetic.multiply(arithmetic.sign(value), value),
    sympy.floor: arithmetic.floor,
    sympy.ceiling: lambda value: -arithmetic.floor(arithmetic.multiply(-1, value)),
    sympy.factorial: lambda value: math.factorial(len(_count(value))),
    sympy.exp: arithmetic.exp,
    type(sympy.E): lambda: arithmetic.exp(1),
    sympy.log: arithmetic.log,
    sympy.Not: builtin.not_,
    sympy.Equivalent: lambda *truths: len(set(truths)) == 1,
}


def _count(value: Value) -> range:
    if arithmetic.is_interval(value) or value > MOST_TERMS:
        raise Unsettled(f"more than {MOST_TERMS:,} terms are needed")
    return range(int(value))


class Evaluator:
    """Evaluates expressions. `stand_ins` replace the spec's own meaning of some operators with other code."""

    def __init__(self, stand_ins: Mapping[Operator, Callable[..., Value]] | None = None) -> None:
        self._stand_ins = stand_ins or {}
        self._compiled: Callable[[Expression], _Compiled] = cache(self._compile)

    def value_of(self, expression: Expression, assignment: Assignment | None = None) -> Value:
        """Raises Undefined or Unsettled where there is no value to give."""
        try:
            return self._compiled(expression)(assignment or {})
        except RecursionError:
            raise Unsettled("the recursion is too deep to evaluate") from None

    def apply(self, operator: Operator, *values: Value) -> Value:
        if operator in self._stand_ins:
            return self._stand_ins[operator](*values)
        if isinstance(operator, Constructor):
            return Built(operator, values)
        assignment = dict(zip(operator.variables, values, strict=True))
        if isinstance(operator, Defined):
            return self._compiled(operator.body)(assignment)
        if isinstance(operator, Computed):
            if not self._compiled(operator.requires)(assignment):
                raise Undefined(f"{operator} needs {text_of(operator.requires)}")
            return operator.compute(*values)
        assert isinstance(operator, Fold)
        assert operator.cases is not None
        whole = values[0]
        if not isinstance(whole, Built):
            whole = Built(Successor, (whole - 1,)) if _count(whole) else Built(Zero, ())
        case = operator.cases[whole.constructor]
        assignment.update(zip(case.fields, whole.fields, strict=True))
        return self._compiled(case.body)(assignment)

    def _compile(self, expression: Expression) -> _Compiled:
        match expression:
            case Variable():
                return builtin.itemgetter(expression)
            case sympy.Rational() | sympy.logic.boolalg.BooleanAtom():
                constant = bool(expression) if expression.is_Boolean else Fraction(expression.p, expression.q)
                number = int(expression) if expression.is_Integer else constant
                return lambda _: number
            case Call() | Test():
                operator, arguments = (
                    expression.args[0],
                    [self._compiled(each) for each in expression.args[1:]],
                )
                if isinstance(operator, Unknown):
                    return lambda at: at[operator].apply(*[argument(at) for argument in arguments])
                return lambda at: self.apply(operator, *[argument(at) for argument in arguments])
            case ForAll() | Exists() | TendsTo():
                return _unbounded
            case (
                Every()
                | Some()
                | Expect()
                | sympy.Integral()
                | sympy.Sum()
                | sympy.Product()
                | sympy.Lambda()
            ):
                return self._compile_binder(expression)
        parts = [self._compiled(part) for part in expression.args]
        match expression:
            case If():
                return lambda at: parts[1](at) if parts[0](at) else parts[2](at)
            case sympy.Implies():
                return lambda at: not parts[0](at) or parts[1](at)
            case sympy.And() | sympy.Or():
                deciding = isinstance(expression, sympy.Or)
                return lambda at: _connective(parts, at, deciding)
            case sympy.Rel():
                holds, (left, right) = _RELATIONS[expression.rel_op], parts
                if sort_of(expression.lhs).is_number:
                    return lambda at: holds(arithmetic.compare(left(at), right(at)), 0)
                return lambda at: holds(_comparable(left(at)), _comparable(right(at)))
        combine = _STRICT[type(expression)]
        return lambda at: combine(*[part(at) for part in parts])

    def _compile_binder(self, expression: Expression) -> _Compiled:
        if isinstance(expression, sympy.Lambda):
            result, names, text = self._compiled(expression.expr), expression.variables, text_of(expression)
            return lambda at: Function(
                lambda *values: result({**at, **dict(zip(names, values, strict=True))}), text
            )
        if isinstance(expression, Every | Some | Expect):
            body, bound, over = (
                self._compiled(expression.args[0]),
                expression.args[1],
                self._compiled(expression.args[2]),
            )
            if isinstance(expression, Expect):
                return lambda at: _mean(lambda outcome: body({**at, bound: outcome}), over(at))
            quantifier = all if isinstance(expression, Every) else any
            return lambda at: quantifier(body({**at, bound: index}) for index in _count(over(at)))
        span = range_of(expression)
        body, start, end = map(self._compiled, (span.body, span.start, span.end))
        if isinstance(expression, sympy.Integral):
            return lambda at: integrate(lambda x: body({**at, span.variable: x}), start(at), end(at))
        combine, empty = (
            (arithmetic.add, 0) if isinstance(expression, sympy.Sum) else (arithmetic.multiply, 1)
        )
        return lambda at: reduce(
            combine,
            (body({**at, span.variable: start(at) + i}) for i in _count(end(at) + 1 - start(at))),
            empty,
        )


def _unbounded(_: Assignment) -> Value:
    raise Unsettled("a quantifier or a limit ranges over infinitely many values")


def _connective(parts: list[_Compiled], assignment: Assignment, deciding: bool) -> bool:
    """One part that decides is enough, even where evaluation cannot settle another."""
    truths, doubt = [], None
    for part in parts:
        try:
            truths.append(part(assignment))
        except Unsettled as unsettled:
            doubt = unsettled
    if deciding in truths or doubt is None:
        return deciding if deciding in truths else not deciding
    raise doubt


def _comparable(value: Value) -> Value:
    """Equality of structures means something only if they are exact throughout."""
    if isinstance(value, Built):
        return value.constructor, *map(_comparable, value.fields)
    if isinstance(value, int | Fraction):
        return value
    raise Unsettled("laws, and structures that hold inexact numbers, cannot be compared")


def _mean(quantity: Callable[[Value], Value], law: Value) -> Value:
    _count(law.size)
    terms = (arithmetic.multiply(chance, quantity(outcome)) for outcome, chance in law.outcomes() if chance)
    return reduce(arithmetic.add, terms, 0)


SPEC = Evaluator()


def value_of(expression: Expression) -> Value:
    """The value of an expression without variables, by the spec's own definitions."""
    return SPEC.value_of(exact(expression))
