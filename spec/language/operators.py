"""The ways to define an operator. Recursion is allowed only as a fold, so every definition has one meaning."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from treelemma.spec.errors import ClaimError
from treelemma.spec.language.sorts import INTEGER, NATURAL, REAL, TRUTH, Sort
from treelemma.spec.language.terms import (
    TRUE,
    Expression,
    Term,
    number,
    require,
    require_visible,
    substituted,
    subterms,
    term_of,
    variable,
    written,
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Operator:
    """A named function of its variables. Two operators are the same only if they are the same object."""

    name: str
    variables: tuple[Term, ...]
    result: Sort
    meaning: str

    def __post_init__(self) -> None:
        require_visible(str(self.name))
        _require_variables(self.variables)
        if self.result.is_generic or self.result.result:
            raise ClaimError(f"{self} cannot give a {self.result}.")

    @property
    def parameters(self) -> tuple[Sort, ...]:
        return tuple(each.sort for each in self.variables)

    def __call__(self, *arguments: Expression) -> Term:
        return written("call", *arguments, data=self)

    def __repr__(self) -> str:
        return self.name


class Constructor(Operator):
    """One way to build a value of an inductive sort."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.result in (*CONSTRUCTORS, *OBSERVERS, INTEGER, REAL, TRUTH) or self.result.outcome:
            raise ClaimError(f"The sort “{self.result}” can have no new constructor.")
        if self.result.has_equality and any(
            each.outcome or not each.has_equality for each in self.parameters
        ):
            raise ClaimError(f"“{self.result}” holds laws or points, so declare it with has_equality=False.")


@dataclass(frozen=True, eq=False, repr=False)
class Defined(Operator):
    """A name for a term."""

    body: Term

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.body, self.result)
        _require_closed(self, self.body, self.variables)


class FoldCase(NamedTuple):
    pattern: Term
    fields: tuple[Term, ...]
    body: Term


@dataclass(frozen=True, eq=False, repr=False)
class Fold(Operator):
    """Recursion on the first argument, with one case for each of its constructors."""

    cases: Mapping[Constructor, FoldCase] = field(
        default_factory=lambda: MappingProxyType({}), init=False
    )  # Empty until the definition is accepted.

    def on(self, constructor: Constructor, fields: Iterable[Term], others: Iterable[Term]) -> Term:
        """Its value where the first argument is built from these fields."""
        _, names, body = self.cases[constructor]
        return substituted(body, dict(zip((*names, *self.variables[1:]), (*fields, *others), strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class Computed(Operator):
    """An exact Python function, trusted to depend on its arguments alone. To a solver it is just some function."""

    compute: Callable[..., Any]
    requires: Term


def _require_variables(names: tuple[Term, ...]) -> None:
    if not all(term_of(each).kind == "variable" for each in names) or len(set(names)) < len(names):
        raise ClaimError(f"{', '.join(map(str, names))} must be distinct variables.")
    if any(each.sort.is_generic or each.sort.result for each in names):
        raise ClaimError(f"A definition takes values of definite sorts, unlike {', '.join(map(str, names))}.")


CONSTRUCTORS: dict[Sort, tuple[Constructor, ...]] = {}
OBSERVERS: dict[Sort, Fold] = {}


def inductive(sort: Sort, **fields: tuple[Term, ...]) -> tuple[Constructor, ...]:
    """Define a sort by all the ways to build its values. The first must not recur, so that there are some."""
    built = tuple(Constructor(name, variables, sort, "") for name, variables in fields.items())
    if not all(map(_has_values, built[0].parameters)):
        raise ClaimError(f"The first constructor of “{sort}” must not recur, or take a sort not yet defined.")
    return CONSTRUCTORS.setdefault(sort, built)


def _has_values(sort: Sort) -> bool:
    """A sort that is not yet defined may turn out to need the one that needs it."""
    return (
        _has_values(sort.outcome)
        if sort.outcome
        else sort in (*CONSTRUCTORS, *OBSERVERS, INTEGER, REAL, TRUTH)
    )


# These two only name the cases of a fold. Their sort keeps a call of them from passing for a number.
Zero, Successor = CONSTRUCTORS[NATURAL] = inductive(
    Sort("case"), Zero=(), Successor=(variable("k", NATURAL),)
)


def observed_only_by(observer: Fold) -> None:
    """Make two values one wherever this fold cannot tell them apart. No other fold may then take them apart."""
    del CONSTRUCTORS[observer.parameters[0]]
    OBSERVERS[observer.parameters[0]] = observer


def define(name: str, parameters: list[Term], body: Expression, meaning: str) -> Defined:
    """Name an expression in these variables."""
    body = term_of(body, may_be_truth=True)
    return Defined(name, tuple(parameters), body.sort, meaning, body)


def computed(
    *parameters: Term, returns: Sort, requires: Term = TRUE
) -> Callable[[Callable[..., Any]], Computed]:
    """Decorate an exact Python function of these variables' values, which must give one wherever `requires` holds."""
    return lambda compute: Computed(
        compute.__name__, parameters, returns, compute.__doc__ or "", compute, requires
    )


def fold(whole: Term, *others: Term, returns: Sort) -> Callable[[Callable[[Fold], dict[Any, Any]]], Fold]:
    """Decorate a function that takes the fold itself and returns its value on each pattern."""

    def decorate(cases_of: Callable[[Fold], dict[Any, Any]]) -> Fold:
        operator = Fold(cases_of.__name__, (whole, *others), returns, cases_of.__doc__ or "")
        if whole.sort in OBSERVERS:
            raise ClaimError(
                f"{operator} cannot take a {whole.sort} apart: one {whole.sort} can be built in many ways, and "
                f"would get many values. Read it with {OBSERVERS[whole.sort]}."
            )
        cases = [_case(operator, pattern, body) for pattern, body in cases_of(operator).items()]
        needed = CONSTRUCTORS.get(whole.sort, ())
        if not needed or len(cases) != len(needed) or set(dict(cases)) != set(needed):
            raise ClaimError(f"{operator} needs exactly one case for each way to build a {whole.sort}.")
        object.__setattr__(operator, "cases", MappingProxyType(dict(cases)))
        return operator

    return decorate


def read_pattern(pattern: Term) -> tuple[Constructor, tuple[Term, ...]]:
    """A pattern is a constructor applied to distinct variables; for natural numbers, 0 or k + 1."""
    if pattern is number(0):
        return Zero, ()
    constructor, fields = pattern.data, pattern.arguments
    if pattern.kind == "+" and len(fields) == 2:
        constructor, fields = Successor, tuple(each for each in fields if each is not number(1))
    if (
        not isinstance(constructor, Constructor)
        or tuple(each.sort for each in fields) != constructor.parameters
    ):
        raise ClaimError(
            f"{pattern} is not a pattern, such as 0, k + 1 or a constructor of distinct variables."
        )
    _require_variables(fields)
    return constructor, fields


def _case(operator: Fold, pattern: Expression, body: Expression) -> tuple[Constructor, FoldCase]:
    pattern, body = term_of(pattern), term_of(body, may_be_truth=True)
    constructor, fields = read_pattern(pattern)
    _require_variables((*fields, *operator.variables[1:]))
    require(body, operator.result)
    _require_closed(operator, body, (*fields, *operator.variables[1:]))
    parts = set(fields).difference(*(each.bound for each in subterms(body)))
    for call in subterms(body):
        if call.data is operator and call.arguments[0] not in parts:
            raise ClaimError(f"{call} is not a fold: {operator} may call itself only on a part of {pattern}.")
    return constructor, FoldCase(pattern, fields, body)


def _require_closed(operator: Operator, body: Term, allowed: tuple[Term, ...]) -> None:
    inside = subterms(body)
    unfinished = {each.data for each in inside if isinstance(each.data, Fold) and not each.data.cases} - {
        operator
    }
    generic = {name for each in inside for name in each.bound if name.sort.is_generic}
    if stray := [*body.free.difference(allowed), *unfinished, *generic]:
        raise ClaimError(f"The definition of {operator} may not use {', '.join(sorted(map(str, stray)))}.")


def inlined(term: Term) -> Term | None:
    """What a call of a definition, or of a Lambda, stands for."""
    if isinstance(term.data, Defined):
        return substituted(term.data.body, dict(zip(term.data.variables, term.arguments, strict=True)))
    if term.kind == "apply" and (head := term.arguments[0]).kind == "lambda":
        return substituted(head.arguments[0], dict(zip(head.bound, term.arguments[1:], strict=True)))
    return None
