"""What a law is, and what comes of trying it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from hypothesis.strategies import SearchStrategy

# One comparison, with the keys `what`, `expected`, `actual`, `kept` (whether the law was) and `telling`
# (whether a faulty model could have failed it). A plain dict, so that a script needs nothing of ours.
Comparisons: TypeAlias = Iterator[dict[str, Any]]
Outcome: TypeAlias = Literal["holds", "violated", "not-applicable", "blocked"]


@dataclass(frozen=True)
class Law:
    id: str
    claim: str
    statement: str
    # Takes the fitted `model` and its training table `X`. Further positional parameters name the readers
    # that it needs, unless they default to None; keyword-only ones name the settings that it must be told.
    judge: Callable[..., Comparisons]
    telling: str  # What a telling comparison is, in the plural.
    examples: int = 60
    varies: Mapping[str, SearchStrategy[Any]] = field(default_factory=dict)  # Settings tried, unless given.
    switches: Mapping[str, Any] = field(default_factory=dict)  # Settings made even if given otherwise.
    # Why the law cannot apply under these given settings, if it cannot.
    excuse: Callable[[Mapping[str, Any]], str | None] = lambda given: None
    # By optional reader: what is assumed in its absence.
    assumes: Mapping[str, str] = field(default_factory=dict)

    @property
    def readers(self) -> list[str]:
        return inspect.getfullargspec(self.judge).args[2:]

    @property
    def told(self) -> list[str]:
        return inspect.getfullargspec(self.judge).kwonlyargs


@dataclass(frozen=True)
class Violation:
    estimator: str  # The call that makes it.
    X: list[list[float]]
    y: list[int]
    what: str
    expected: Any
    actual: Any


@dataclass(frozen=True)
class LawResult:
    id: str
    claim: str
    statement: str
    outcome: Outcome
    detail: str  # The scope within which the law holds, or else the reason for the outcome.
    witness: Violation | None = None
    reproduction: str | None = (
        None  # A script that fails on the witness, and needs only the library under test.
    )
