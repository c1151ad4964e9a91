"""What terms evaluate to. Numbers are integers, fractions or, past roots, exp and log, intervals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from treelemma.spec.language.operators import Constructor
from treelemma.spec.language.terms import Term

Value: TypeAlias = Any


class Undefined(ArithmeticError):
    """The term has no value here: a division by zero, say."""


class Unsettled(ArithmeticError):
    """Evaluation cannot tell: a quantifier is unbounded, two enclosures overlap, or the work is too much."""


class TooClose(Unsettled):
    """Evaluation cannot tell with this many digits."""


class Built(NamedTuple):
    """A value of an inductive sort."""

    constructor: Constructor
    fields: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Law:
    """A probability law with finitely many outcomes."""

    size: int  # The steps that it takes to go through them.
    outcomes: Callable[[], Iterable[tuple[Value, Fraction]]]  # Each outcome with its probability.


@dataclass(frozen=True, eq=False)
class Function:
    apply: Callable[..., Value]
    term: Term  # Its Lambda.


def is_exact(value: Value) -> bool:
    return (
        all(map(is_exact, value.fields))
        if isinstance(value, Built)
        else isinstance(value, int | Fraction | Law)
    )
