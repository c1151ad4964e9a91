"""From SymPy expressions to the prover's terms. Instances are made here, so SymPy never rewrites one."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import count
from typing import Any

import sympy

from treelemma.proofs_check.prover import core
from treelemma.proofs_check.prover.core import Term
from treelemma.proofs_check.prover.integrability import require_tame
from treelemma.spec.definitions.numbers import factorial, power
from treelemma.spec.language.binders import Every, Exists, Expect, ForAll, Some, TendsTo, range_of
from treelemma.spec.language.operators import Constructor, Defined, Fold, Successor, Zero
from treelemma.spec.language.sorting import sort_of
from treelemma.spec.language.sorts import NATURAL, OUTCOME, REAL, Sort
from treelemma.spec.language.terms import Call, Expression, If, Operator, Test, Variable, entry_for

# Terms for variables, Python functions of terms for function variables, and a sort for OUTCOME.
Scope = Mapping[Any, Any]

MOST_UNROLLED = 64
ZERO, ONE = core.number(0), core.number(1)


def _greater(left: Term, right: Term) -> Term:
    if ZERO in (left, right) and REAL not in (left.sort, right.sort):
        return core.clamp(core.add(left, right))
    return core.choose(core.at_least(left, right), left, right)


def _opposite(term: Term) -> Term:
    return core.subtract(ZERO, term)


_DIRECT: dict[type, Callable[..., Term]] = {
    sympy.Add: core.add,
    sympy.Mul: core.multiply,
    sympy.Max: lambda *terms: reduce(_greater, terms),
    sympy.Min: lambda *terms: reduce(lambda a, b: core.choose(core.at_least(b, a), a, b), terms),
    sympy.Abs: lambda term: _greater(term, _opposite(term)),
    sympy.floor: core.floor,
    sympy.ceiling: lambda term: _opposite(core.floor(_opposite(term))),
    sympy.exp: lambda term: ONE if term == ZERO else Term("exp", (term,), REAL),
    type(sympy.E): lambda: Term("exp", (ONE,), REAL),
    sympy.log: lambda term: Term("log", (term,), REAL),
    sympy.And: core.all_of,
    sympy.Or: core.any_of,
    sympy.Not: core.negate,
    sympy.Implies: core.implies,
    sympy.Equivalent: lambda first, *others: core.all_of(*(core.equal(first, other) for other in others)),
    sympy.Eq: core.equal,
    sympy.Ne: lambda left, right: core.negate(core.equal(left, right)),
    sympy.Ge: core.at_least,
    sympy.Le: lambda left, right: core.at_least(right, left),
    sympy.Lt: lambda left, right: core.negate(core.at_least(left, right)),
    sympy.Gt: lambda left, right: core.negate(core.at_least(right, left)),
    If: core.choose,
}


class Lowering:
    """Lowers the formulas of one query. Its flags are the two axioms that are applied as rewriting rules."""

    def __init__(self, *, linearity: bool = False, antiderivatives: bool = False) -> None:
        self._linearity, self._antiderivatives = linearity, antiderivatives
        self.serials = count()

    def lower(self, expression: Expression, scope: Scope) -> Term:
        match expression:
            case sympy.Symbol():
                return scope.get(expression) or core.symbol(expression.name, expression.sort)
            case sympy.Rational():
                return core.number(Fraction(expression.p, expression.q))
            case sympy.logic.boolalg.BooleanAtom():
                return core.TRUE if expression else core.FALSE
            case Call() | Test():
                operator, arguments = (
                    expression.args[0],
                    [self.lower(part, scope) for part in expression.args[1:]],
                )
                return scope[operator](*arguments) if operator in scope else self.apply(operator, *arguments)
            case sympy.Pow():
                return self._power(expression, scope)
            case sympy.factorial():
                return self.apply(factorial, self.lower(expression.args[0], scope))
            case TendsTo():
                return self.lower(expression.spelled_out(), scope)
            case ForAll() | Exists() | Every() | Some():
                return self._quantifier(expression, scope)
            case Expect():
                body, variable, law = expression.args
                return self._linear("expect", variable, body, scope, self.lower(law, scope))
            case sympy.Integral() | sympy.Sum() | sympy.Product():
                return self._ranged(expression, scope)
        combine = entry_for(_DIRECT, expression)
        assert combine is not None
        return combine(*(self.lower(part, scope) for part in expression.args))

    def apply(self, operator: Operator, *arguments: Term) -> Term:
        """A definition is opened at once, and a fold wherever its first argument shows a constructor."""
        if isinstance(operator, Defined):
            return self.lower(operator.body, dict(zip(operator.variables, arguments, strict=True)))
        if isinstance(operator, Fold):
            whole, *others = arguments
            if whole.sort.is_number:
                if whole == ZERO:
                    return self._case(operator, Zero, (), others)
                if _can_unroll(whole):
                    return self._case(operator, Successor, (core.subtract(whole, ONE),), others)
            elif whole.operation == "call" and isinstance(whole.data, Constructor):
                return self._case(operator, whole.data, whole.arguments, others)
            elif whole.operation == "if":
                condition, *branches = whole.arguments
                return core.choose(condition, *(self.apply(operator, branch, *others) for branch in branches))
        return Term("call", arguments, operator.result, operator)

    def by_cases(self, term: Term) -> Term | None:
        """A fold over a natural number, or a sum or product, as its value at 0 or else its next step."""
        if term.operation == "call" and isinstance(term.data, Fold) and term.data.parameters[0] == NATURAL:
            whole, *others = term.arguments
            before = core.clamp(core.subtract(whole, ONE))
            cases = (
                self._case(term.data, Zero, (), others),
                self._case(term.data, Successor, (before,), others),
            )
            return core.choose(core.equal(whole, ZERO), *cases)
        if term.operation in ("sum", "product") and term.instance:
            variable, body, whole = term.arguments
            before = core.clamp(core.subtract(whole, ONE))
            combine = core.add if term.operation == "sum" else core.multiply
            step = combine(core.binder(term.operation, variable, body, before), term.instance(before))
            return core.choose(core.equal(whole, ZERO), combine(), step)
        return None

    def function(self, written: Expression, scope: Scope) -> Callable[..., Term]:
        """A Lambda or an operator, as a function of terms."""
        if isinstance(written, Operator):
            return scope.get(written) or (lambda *arguments: self.apply(written, *arguments))
        return lambda *arguments: self.lower(
            written.expr, {**scope, **dict(zip(written.variables, arguments, strict=True))}
        )

    def fresh(self, name: str, sort: Sort) -> Term:
        return core.bound_variable(name, sort, next(self.serials))

    def for_all(self, name: str, sort: Sort, instance: Callable[[Term], Term]) -> Term:
        variable = self.fresh(name, sort)
        body = instance(variable)
        if not body.bound & variable.bound:
            return body  # No sort is empty.
        term = core.binder("forall", variable, body)
        term.instance = instance
        return term

    def _case(
        self, operator: Fold, constructor: Constructor, fields: tuple[Term, ...], others: list[Term]
    ) -> Term:
        assert operator.cases is not None
        case = operator.cases[constructor]
        return self.lower(
            case.body, dict(zip((*case.fields, *operator.variables[1:]), (*fields, *others), strict=True))
        )

    def _power(self, expression: Expression, scope: Scope) -> Term:
        base, written = self.lower(expression.base, scope), expression.exp
        if sort_of(written) == REAL:
            base, written = Term("root", (base,), REAL), 2 * written
        exponent = self.lower(written, scope)
        rising = self.apply(power, core.clamp(exponent), base)
        if sort_of(written) == NATURAL:
            return rising
        falling = self.apply(power, core.clamp(_opposite(exponent)), core.reciprocal(base))
        return (
            falling
            if _opposite(exponent).sort == NATURAL
            else core.choose(core.at_least(exponent, ZERO), rising, falling)
        )

    def _quantifier(self, expression: Expression, scope: Scope) -> Term:
        body, variable, *outside = expression.args
        limits = [self.lower(limit, scope) for limit in outside]
        signed = core.negate if isinstance(expression, Exists | Some) else lambda term: term

        def instance(value: Term) -> Term:
            beyond = (core.at_least(value, limit) for limit in limits)
            return core.any_of(*beyond, signed(self.lower(body, {**scope, variable: value})))

        return signed(self.for_all(variable.name, _sort_in(variable, scope), instance))

    def _ranged(self, expression: Expression, scope: Scope) -> Term:
        span = range_of(expression)
        start, end = self.lower(span.start, scope), self.lower(span.end, scope)
        if isinstance(expression, sympy.Integral):
            return self._linear("integral", span.variable, span.body, scope, start, end)
        kind, combine = ("sum", core.add) if isinstance(expression, sympy.Sum) else ("product", core.multiply)

        def instance(offset: Term) -> Term:
            return self.lower(span.body, {**scope, span.variable: core.add(start, offset)})

        remaining, last_terms = core.clamp(core.add(core.subtract(end, start), ONE)), []
        while _can_unroll(remaining):
            remaining = core.subtract(remaining, ONE)
            last_terms.append(instance(remaining))
        if remaining == ZERO:
            return combine(*last_terms)
        variable = self.fresh(span.variable.name, NATURAL)
        if kind == "sum" and self._linearity:
            return combine(self._distribute(kind, variable, instance(variable), remaining), *last_terms)
        rest = core.binder(kind, variable, instance(variable), remaining)
        rest.instance = instance
        return combine(rest, *last_terms)

    def _linear(self, kind: str, written: Variable, body: Expression, scope: Scope, *outside: Term) -> Term:
        variable = self.fresh(written.name, _sort_in(written, scope))
        term = self.lower(body, {**scope, written: variable})
        require_tame(term, variable.bound)
        is_polynomial = all(set(part) <= {variable} for part in core.by_dependent_part(term, variable.bound))
        if self._linearity or (self._antiderivatives and kind == "integral" and is_polynomial):
            return self._distribute(kind, variable, term, *outside)
        return core.binder(kind, variable, term, *outside)

    def _distribute(self, kind: str, variable: Term, body: Term, *outside: Term) -> Term:
        def of_monomial(factors: core.Monomial) -> Term:
            if kind == "integral" and (not factors or (self._antiderivatives and set(factors) == {variable})):
                low, high = (core.multiply(*[limit] * (len(factors) + 1)) for limit in outside)
                return core.multiply(core.subtract(high, low), core.number(Fraction(1, len(factors) + 1)))
            if not factors:
                return ONE if kind == "expect" else outside[0]
            return core.binder(kind, variable, core.multiply(*factors), *outside)

        parts = core.by_dependent_part(body, variable.bound).items()
        return core.add(*(core.multiply(coefficient, of_monomial(factors)) for factors, coefficient in parts))


def _sort_in(variable: Variable, scope: Scope) -> Sort:
    return variable.sort.with_outcome(scope.get(OUTCOME, OUTCOME))


def _can_unroll(whole: Term) -> bool:
    """Whether a natural number is plainly a successor, and not too many times over."""
    return whole.sort == NATURAL and 1 <= core.monomials(whole).get((), 0) <= MOST_UNROLLED
