"""What a law is, and what comes of trying it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from treelemma.proofs_check.conformance.cases import Case

if TYPE_CHECKING:
    from treelemma.proofs_check.conformance.trial import Trial

Outcome: TypeAlias = Literal["holds", "violated", "not-applicable", "blocked"]
FITTED = "model = ESTIMATOR\nmodel.fit(X, y)"
TWINS = "def new():\n    return ESTIMATOR\n\nmodel, other = new(), new()"


class NotApplicable(Exception):
    """The estimator is outside the law's hypotheses, or does not show what the law needs. Says which."""


@dataclass(frozen=True)
class Finding:
    """A broken comparison, and the lines with which a script makes it again.

    `code` follows `start`, and sets `expected` and `actual`. It may call the adapter's functions, and `uses`.
    """

    what: str
    expected: Any
    actual: Any
    code: str
    test: str  # What the script asserts.
    start: str = FITTED
    uses: Mapping[str, Callable[..., Any]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Law:
    id: str
    claim: str
    statement: str
    judge: Callable[["Trial"], Finding | None]
    # What the judge counts in `Trial.telling`: comparisons that a faulty model could have failed.
    telling: str
    examples: int = 40
    # The values to try, simplest first: of settings that the user has not given, of settings made in any
    # case, and of the judge's own options. None leaves a setting as the estimator has it.
    varies: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    forces: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    options: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tests: Sequence[str] = ()  # Varied after all, if the given values never put the law to the test.
    steady: bool = False  # Whether to make the adapter's steady settings.
    most_classes: int = 3
    tries_gaps: bool = False  # Whether the judge can take missing values, and they could break the law.
    # Given whether the task is regression, and the number of features. Never shrunk.
    own_cases: Callable[[bool, int], list[Case]] | None = None
    remark: Callable[[Counter[str]], str] = lambda seen: ""  # On what the judge put in `Trial.seen`.
    caveat: Callable[[Counter[str]], str] = lambda seen: ""  # The same, said only if the law holds.


@dataclass(frozen=True)
class Violation:
    estimator: str  # The call that makes it.
    X: list[list[float]]
    y: list[float]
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
    # A script that fails on the witness, and needs only the library under test.
    reproduction: str | None = None
    causes: tuple[str, ...] = ()  # The given settings without any one of which the law finds no violation.
    documented: str | None = None  # What the library's manual says of such a violation.
    expected_failure: str | None = None  # The user's reason to expect a violation.

    @property
    def surprising(self) -> bool:
        """A violation that was not expected, or an expected one that did not come."""
        if self.expected_failure is None:
            return self.outcome == "violated"
        return self.outcome in {"holds", "not-applicable"}

    @property
    def explanation(self) -> str:
        """The detail, with what the library and the user have said."""
        parts = [self.detail, self.documented and f"Documented: {self.documented}"]
        if self.expected_failure is not None:
            lead = "Expected to fail" if self.outcome == "violated" else "Expected to fail, but did not"
            parts.append(f"{lead}: {self.expected_failure}")
        return " ".join(filter(None, parts))
