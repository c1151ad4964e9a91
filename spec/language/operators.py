"""The ways to define an operator. Recursion is allowed only as a fold, so every definition has one meaning."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from treelemma.spec.errors import ClaimError
from treelemma.spec.language.binders import Binder
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.sorting import require, sort_of
from treelemma.spec.language.sorts import NATURAL, Sort
from treelemma.spec.language.terms import Call, Expression, Operator, Test, Unknown, Variable, exact


class Constructor(Operator):
    """One way to build a value of an inductive sort."""

    fields: tuple[Variable, ...]


class Defined(Operator):
    """A name for an expression."""

    variables: tuple[Variable, ...]
    body: Expression


@dataclass(frozen=True)
class Case:
    pattern: Expression
    fields: tuple[Variable, ...]
    body: Expression


class Fold(Operator):
    """Recursion on the first argument, with one case for each of its constructors."""

    variables: tuple[Variable, ...]
    cases: Mapping[Constructor, Case] | None = None  # None while the definition is being written.


class Computed(Operator):
    """An exact Python function. It can be evaluated, but to a solver it is just some function."""

    variables: tuple[Variable, ...]
    compute: Callable[..., Any]
    requires: Expression


Zero, Successor = Constructor("0", (), NATURAL), Constructor("+1", (NATURAL,), NATURAL)
_CONSTRUCTORS: dict[Sort, tuple[Constructor, ...]] = {NATURAL: (Zero, Successor)}


def constructors_of(sort: Sort) -> tuple[Constructor, ...]:
    """Empty unless the sort is inductive."""
    return _CONSTRUCTORS.get(sort, ())


def inductive(sort: Sort, **fields_by_name: tuple[Variable, ...]) -> tuple[Constructor, ...]:
    """Define a sort by all the ways to build its values. The first must not recur, so that there are some."""
    if (
        sort in _CONSTRUCTORS
        or sort.is_number
        or any(v.sort == sort for v in next(iter(fields_by_name.values())))
    ):
        raise ClaimError(f"“{sort}” must be a new sort whose first constructor does not recur.")
    built = []
    for name, fields in fields_by_name.items():
        constructor = Constructor(name, _sorts(fields), sort)
        constructor.fields = fields
        built.append(constructor)
    _CONSTRUCTORS[sort] = tuple(built)
    return _CONSTRUCTORS[sort]


def define(name: str, parameters: list[Variable], body: Expression, meaning: str) -> Defined:
    """Name an expression in these variables."""
    body = exact(body)
    operator = Defined(name, _sorts(parameters), sort_of(body), meaning)
    _require_closed(operator, body, parameters)
    operator.variables, operator.body = tuple(parameters), body
    return operator


def fold(*parameters: Variable, returns: Sort) -> Callable[[Callable[[Fold], dict[Any, Any]]], Fold]:
    """Decorate a function that takes the fold itself and returns its value on each pattern."""

    def decorate(cases_of: Callable[[Fold], dict[Any, Any]]) -> Fold:
        operator = Fold(cases_of.__name__, _sorts(parameters), returns, cases_of.__doc__ or "")
        operator.variables = parameters
        cases = [_case(operator, exact(pattern), exact(body)) for pattern, body in cases_of(operator).items()]
        needed = constructors_of(parameters[0].sort)
        if not needed or len(cases) != len(needed) or set(dict(cases)) != set(needed):
            raise ClaimError(
                f"{operator} needs exactly one case for each way to build a {parameters[0].sort}."
            )
        operator.cases = dict(cases)
        return operator

    return decorate


def computed(
    *parameters: Variable, returns: Sort, requires: Expression = True
) -> Callable[[Callable[..., Any]], Computed]:
    """Decorate an exact Python function of these variables' values, which is defined where `requires` holds."""

    def decorate(compute: Callable[..., Any]) -> Computed:
        operator = Computed(compute.__name__, _sorts(parameters), returns, compute.__doc__ or "")
        operator.variables, operator.compute, operator.requires = parameters, compute, exact(requires)
        return operator

    return decorate


def _sorts(parameters: Any) -> tuple[Sort, ...]:
    if not all(isinstance(each, Variable) for each in parameters) or len(set(parameters)) < len(parameters):
        raise ClaimError(f"{text_of(sympy.Tuple(*parameters))} must be distinct variables.")
    if any(parameter.sort.is_generic for parameter in parameters):
        raise ClaimError(
            f"A definition needs definite sorts, which {text_of(sympy.Tuple(*parameters))} lack."
        )
    return tuple(parameter.sort for parameter in parameters)


def read_pattern(pattern: Expression) -> tuple[Constructor, list[Variable]]:
    """A pattern is a constructor applied to distinct variables; for naturals, 0 or k + 1."""
    if isinstance(pattern, Call) and isinstance(pattern.args[0], Constructor):
        constructor, *fields = pattern.args
    else:
        constructor, fields = (Zero, []) if pattern == 0 else (Successor, [pattern - 1])
    if _sorts(fields) != constructor.parameters:
        raise ClaimError(f"{text_of(pattern)} is not a pattern: its variables have the wrong sorts.")
    return constructor, fields


def _case(operator: Fold, pattern: Expression, body: Expression) -> tuple[Constructor, Case]:
    constructor, fields = read_pattern(pattern)
    _sorts([*fields, *operator.variables[1:]])
    require(body, operator.result)
    _require_closed(operator, body, [*fields, *operator.variables[1:]])
    rebound = set()
    for part in sympy.preorder_traversal(body):
        if isinstance(part, Binder):
            rebound.add(part.args[1])
        elif isinstance(part, sympy.Sum | sympy.Product):
            rebound.update(part.variables)
    for call in body.atoms(Call, Test):
        if call.args[0] == operator and call.args[1] not in set(fields) - rebound:
            raise ClaimError(
                f"{text_of(call)} is not a fold: {operator} may call itself only on a part of {text_of(pattern)}."
            )
    return constructor, Case(pattern, tuple(fields), body)


def _require_closed(operator: Operator, body: Expression, allowed: list[Variable]) -> None:
    unfinished = {other for other in body.atoms(Fold) if other.cases is None and other != operator}
    generic = {symbol for symbol in body.atoms(Variable) if symbol.sort.is_generic}
    if stray := (body.free_symbols - set(allowed)) | body.atoms(Unknown) | unfinished | generic:
        raise ClaimError(f"The definition of {operator} may not use {', '.join(sorted(map(str, stray)))}.")
