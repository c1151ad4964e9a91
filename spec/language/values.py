"""What expressions evaluate to. Numbers are integers, fractions or, past exp and log, intervals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import sympy

from treelemma.spec.language.notation import text_of
from treelemma.spec.language.operators import Constructor
from treelemma.spec.language.terms import Expression, exact

Value: TypeAlias = Any


class Undefined(ArithmeticError):
    """The expression has no value here: a division by zero, say."""


class Unsettled(ArithmeticError):
    """Evaluation cannot tell: a quantifier is unbounded, two enclosures overlap, or the work is too much."""


class Built(NamedTuple):
    """A value of an inductive sort."""

    constructor: Constructor
    fields: tuple[Value, ...]


@dataclass(frozen=True)
class Law:
    """A probability law with finitely many outcomes."""

    size: int  # The steps that it takes to go through them.
    outcomes: Callable[[], Iterable[tuple[Value, Fraction]]]  # Each outcome with its probability.


@dataclass(frozen=True)
class Function:
    """The value of a function variable."""

    apply: Callable[..., Value]
    text: str


def is_exact(value: Value) -> bool:
    if isinstance(value, Built):
        return all(map(is_exact, value.fields))
    return isinstance(value, int | Fraction | Law)


def expression_of(value: Value) -> Expression:
    if isinstance(value, Built):
        return value.constructor(*map(expression_of, value.fields))
    return exact(value) if isinstance(value, int | Fraction) else sympy.Symbol(show(value))


def show(value: Value) -> str:
    if isinstance(value, Law):
        return "{" + ", ".join(f"{show(outcome)}: {chance}" for outcome, chance in value.outcomes()) + "}"
    if isinstance(value, Function):
        return value.text
    return text_of(expression_of(value)) if isinstance(value, Built) else str(value)
