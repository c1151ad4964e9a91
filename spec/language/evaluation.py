"""The meaning of an expression: its value, given values for its variables."""

import math
import operator as builtin
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import sympy

from treelemma.spec.errors import ClaimError
from treelemma.spec.language import arithmetic
from treelemma.spec.language.binders import Every, Exists, Expect, ForAll, Some, TendsTo, range_of
from treelemma.spec.language.integration import integrate
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.operators import Computed, Constructor, Defined, Fold, Successor, Zero
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.sorts import NATURAL, TRUTH
from treelemma.spec.language.terms import Call, Expression, If, Operator, Test, Unknown, entry_for, exact
from treelemma.spec.language.values import Built, Function, Law, Undefined, Unsettled, Value, is_exact

Assignment = Mapping[Any, Value]  # From variables and function variables.
_Compiled = Callable[[Assignment], Value]

MOST_STEPS = 2_000_000
LARGEST_FACTORIAL = 20_000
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


def _factorial(value: Value) -> int:
    if arithmetic.is_interval(value) or value > LARGEST_FACTORIAL:
        raise Unsettled(f"factorials are computed up to {LARGEST_FACTORIAL:,}")
    return math.factorial(int(value))


_STRICT: dict[type, Callable[..., Value]] = {
    sympy.Add: lambda *terms: reduce(arithmetic.add, terms),
    sympy.Mul: lambda *factors: reduce(arithmetic.multiply, factors),
    sympy.Pow: arithmetic.power,
    sympy.Min: lambda *values: reduce(_least, values),
    sympy.Max: lambda *values: reduce(_greatest, values),
    sympy.Abs: lambda value: arithmetic.multiply(arithmetic.sign(value), value),
    sympy.floor: arithmetic.floor,
    sympy.ceiling: lambda value: -arithmetic.floor(arithmetic.multiply(-1, value)),
    sympy.factorial: _factorial,
    sympy.exp: arithmetic.exp,
    type(sympy.E): lambda: arithmetic.exp(1),
    sympy.log: arithmetic.log,
    sympy.Not: builtin.not_,
    sympy.Equivalent: lambda *truths: len(set(truths)) == 1,
}


class Evaluator:
    """Evaluates expressions. A stand-in is other code for an operator; it may decline with NotImplemented."""

    def __init__(
        self,
        stand_ins: Mapping[Operator, Callable[..., Value]] | None = None,
        *,
        most_steps: int = MOST_STEPS,
    ) -> None:
        self._stand_ins, self._most_steps = stand_ins or {}, most_steps
        self._steps_left: float = math.inf
        self._compiled: Callable[[Expression], _Compiled] = cache(self._compile)
        self.stood_in: set[Operator] = set()

    def value_of(self, expression: Expression, assignment: Assignment | None = None) -> Value:
        """Raises Undefined or Unsettled where there is no value to give."""
        before, self._steps_left = self._steps_left, self._most_steps
        try:
            return self._compiled(expression)(assignment or {})
        except RecursionError:
            raise Unsettled("the recursion is too deep to evaluate") from None
        finally:
            self._steps_left = before

    def mean(self, expression: Expression, assignment: Assignment) -> Value:
        """The value of an Expect, by going through all the outcomes."""
        body, drawn, written_law = expression.args
        quantity, law = self._compiled(body), self._compiled(written_law)(assignment)
        self._spend(law.size)
        possible = ((outcome, chance) for outcome, chance in law.outcomes() if chance)
        terms = (
            arithmetic.multiply(chance, quantity({**assignment, drawn: outcome}))
            for outcome, chance in possible
        )
        return reduce(arithmetic.add, terms, 0)

    def _spend(self, steps: Value) -> range:
        if arithmetic.is_interval(steps) or steps > self._steps_left:
            raise Unsettled(f"evaluation takes more than {self._most_steps:,} steps")
        self._steps_left -= int(steps)
        return range(int(steps))

    def apply(self, operator: Operator, *values: Value) -> Value:
        self._spend(1)
        if isinstance(operator, Computed):
            if not all(map(is_exact, values)):
                raise Unsettled(f"{operator} is computed for exact values only")
            sorts = operator.parameters
            values = tuple(
                int(each) if sort == NATURAL else each for each, sort in zip(values, sorts, strict=True)
            )
            if not self._compiled(operator.requires)(dict(zip(operator.variables, values, strict=True))):
                raise Undefined(f"{operator} needs {text_of(operator.requires)}")
        if (
            operator in self._stand_ins
            and (value := self._stand_ins[operator](*values)) is not NotImplemented
        ):
            self.stood_in.add(operator)
            return value
        if isinstance(operator, Computed):
            return _checked(operator, operator.compute(*values))
        if isinstance(operator, Constructor):
            return Built(operator, values)
        assignment = dict(zip(operator.variables, values, strict=True))
        if isinstance(operator, Defined):
            return self._compiled(operator.body)(assignment)
        assert isinstance(operator, Fold)
        assert operator.cases is not None
        whole = values[0]
        if not isinstance(whole, Built):
            whole = Built(Successor, (whole - 1,)) if _natural(whole) else Built(Zero, ())
        case = operator.cases[whole.constructor]
        assignment.update(zip(case.fields, whole.fields, strict=True))
        return self._compiled(case.body)(assignment)

    def _compile(self, expression: Expression) -> _Compiled:
        match expression:
            case sympy.Symbol():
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
            case Expect():
                return lambda at: self.mean(expression, at)
            case Every() | Some() | sympy.Integral() | sympy.Sum() | sympy.Product() | sympy.Lambda():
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
        combine = entry_for(_STRICT, expression)
        assert combine is not None
        return lambda at: combine(*[part(at) for part in parts])

    def _compile_binder(self, expression: Expression) -> _Compiled:
        if isinstance(expression, sympy.Lambda):
            result, names, text = self._compiled(expression.expr), expression.variables, text_of(expression)
            return lambda at: Function(
                lambda *values: result({**at, **dict(zip(names, values, strict=True))}), text
            )
        if isinstance(expression, Every | Some):
            body, bound, over = (
                self._compiled(expression.args[0]),
                expression.args[1],
                self._compiled(expression.args[2]),
            )
            quantifier = all if isinstance(expression, Every) else any
            return lambda at: quantifier(body({**at, bound: index}) for index in self._spend(over(at)))
        span = range_of(expression)
        body, start, end = map(self._compiled, (span.body, span.start, span.end))
        if isinstance(expression, sympy.Integral):
            return lambda at: integrate(lambda x: body({**at, span.variable: x}), start(at), end(at))
        combine, empty = (
            (arithmetic.add, 0) if isinstance(expression, sympy.Sum) else (arithmetic.multiply, 1)
        )
        return lambda at: reduce(
            combine,
            (body({**at, span.variable: start(at) + i}) for i in self._spend(end(at) + 1 - start(at))),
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


def _natural(value: Value) -> int:
    if not is_exact(value):
        raise Unsettled("a natural number is too large to hold exactly")
    return int(value)


def _comparable(value: Value) -> Value:
    if isinstance(value, Law) or not is_exact(value):
        raise Unsettled("laws, and structures that hold inexact numbers, cannot be compared")
    return value


def _checked(operator: Computed, value: Value) -> Value:
    """The prover relies on a computed operator's declared sort, so its code is held to it."""
    sort = operator.result
    if sort.is_number:
        fits = isinstance(value, int | Fraction) and sort_of(exact(Fraction(value))).fits(sort)
    else:
        fits = isinstance(value, bool if sort == TRUTH else Law if sort.outcome else Built)
    if not fits:
        raise ClaimError(
            f"{operator} returned {value!r}, which is not an exact {sort}. Use int and Fraction."
        )
    return value


SPEC = Evaluator()


def value_of(expression: Expression) -> Value:
    """The value of an expression without variables, by the spec's own definitions."""
    return SPEC.value_of(exact(expression))
