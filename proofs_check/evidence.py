"""What one method found out about one claim."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["sympy", "z3", "interval", "enumeration", "property", "simulation"]
# `passed` is agreement within the scope, and no more. `conflict` is the reference implementation against the spec.
Outcome = Literal["proved", "passed", "refuted", "undecided", "conflict"]


@dataclass(frozen=True)
class Sides:
    """A comparison that makes a claim false at a witness, and the values of its two sides there."""

    formula: str
    left: str
    right: str


@dataclass(frozen=True)
class Evidence:
    method: Method
    outcome: Outcome
    scope: str
    witness: dict[str, str] | None = None
    sides: tuple[Sides, ...] = ()
