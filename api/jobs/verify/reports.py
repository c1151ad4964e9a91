"""The results of `verify`."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, Literal, TypeAlias

from rich.console import RenderableType

from treelemma.impl.ensemble.comparison import ModelFacts
from treelemma.jobs._limits import Limits
from treelemma.jobs._sections import Section, in_terminal
from treelemma.report import Report

Row: TypeAlias = dict[str, Any]  # A value for each feature, with None for a missing one.
Reason: TypeAlias = Literal["time", "rounding"] | None
EXIT_CODES = {"proved": 0, "refuted": 1, "undecided": 3}
REASONS = {
    "time": "The time ran out; allow more with --seconds, or narrow the inputs with --within.",
    "rounding": "The answer turns on a difference that is within the library's rounding.",
}
MOST_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class _Answer(Report):
    query: str
    scope: str  # The inputs that were searched.
    domain: Limits
    model: ModelFacts
    verdict: Literal["proved", "refuted", "undecided"]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def json_fields(self) -> dict[str, Any]:
        return {key: _plain(value) for key, value in vars(self).items()}


@dataclass(frozen=True, kw_only=True)
class ExtremeReport(_Answer):
    """If proved, only the allowance for rounding parts the bounds."""

    of: str
    lower: float
    upper: float
    witness: Row
    prediction: float  # At the witness.

    def __rich__(self) -> RenderableType:
        heading = f"{self.verdict}: the {self.query}imum of {self.of}, over {self.scope}"
        is_exact = self.lower == self.upper
        bounds = f"is {self.lower!r}." if is_exact else f"lies from {_down(self.lower)} to {_up(self.upper)}."
        notes = [bounds]
        if self.verdict == "undecided":
            notes.append(REASONS["time"])
        elif not is_exact:
            notes.append("The search is complete. The gap allows for rounding in the library's arithmetic.")
        rows = [[name, _shown(value)] for name, value in self.witness.items()]
        witness = Section(
            f"A witness, which gives {self.prediction:.7g}",
            ["feature", ">value"],
            rows,
            [self.model.sentence],
        )
        return in_terminal([Section(heading, notes=notes), witness])


@dataclass(frozen=True, kw_only=True)
class MonotonicityReport(_Answer):
    feature: str
    of: str
    witness: tuple[Row, Row] | None  # They differ in the feature alone, and the lesser is first.
    predictions: tuple[float, float] | None
    reason: Reason

    def __rich__(self) -> RenderableType:
        wrong = "falls" if self.query == "increasing" else "rises"
        claim = f"{self.of} never {wrong} as {self.feature} grows, over {self.scope}"
        if self.witness is None or self.predictions is None:
            notes = [REASONS[self.reason]] if self.reason else []
            heading = f"{self.verdict}: {'whether ' if notes else ''}{claim}"
            return in_terminal([Section(heading, notes=[*notes, self.model.sentence])])
        (first, second), (before, after) = self.witness, self.predictions
        rows = [[name, _shown(first[name]), _shown(second[name]) * (name == self.feature)] for name in first]
        heading = f"refuted: {self.of} {wrong} by {abs(after - before):.4g} as {self.feature} grows"
        note = f"It goes from {before:.9g} to {after:.9g}, and no other feature changes."
        return in_terminal([Section(heading, ["feature", ">from", ">to"], rows, [note, self.model.sentence])])


@dataclass(frozen=True, kw_only=True)
class RowDistance:
    """No input nearer than `lower` gets another decision, and the witness, at `upper`, does."""

    row: int
    decision: Any
    lower: float  # Infinite if no input gets another decision.
    upper: float  # Infinite if there is no witness.
    witness: Row | None
    changed: tuple[str, ...]  # The features in which the witness differs from the row.
    reason: Reason  # Why the bounds differ, if they do.


@dataclass(frozen=True, kw_only=True)
class RobustnessReport(_Answer):
    scales: dict[str, float]
    rows: tuple[RowDistance, ...]
    unseen: dict[str, list[str]]  # By feature, the labels in the rows that are new to the model.

    def __rich__(self) -> RenderableType:
        nearest = sorted(self.rows, key=lambda row: (row.upper, row.lower))[:MOST_SHOWN]
        lines = [
            [str(row.row), str(row.decision), _down(row.lower), _up(row.upper), _changes(row)]
            for row in nearest
        ]
        held = [name for name, scale in self.scales.items() if not scale]
        scaled = [f"{name} {scale:.4g}" for name, scale in self.scales.items() if scale not in {0, 1}]
        notes = ["Rows count from 0. A distance is the greatest change in any feature, divided by its scale."]
        notes.append(f"Scales, where not 1: {_some(scaled, 12)}." if scaled else "Each scale is 1.")
        notes.append(f"The search covers {self.scope}, but missing values stay as they are.")
        notes += [f"Held as they are: {_some(held, 12)}."] * bool(held)
        for name, labels in self.unseen.items():
            notes.append(
                f"The model never saw {_some(labels, 5)} in {name}; the library's rule for that applies."
            )
        if len(nearest) < len(self.rows):
            notes.append(f"These are the {len(nearest)} nearest of {len(self.rows):,} rows.")
        notes.append("--json has every row, with its witness in full.")
        for reason, sentence in REASONS.items():
            if count := sum(row.reason == reason for row in self.rows):
                notes.append(f"Undecided for {count:,} of {len(self.rows):,} rows. {sentence}")
        heading = f"{self.verdict}: each row's distance to the nearest input with another decision"
        columns = [">row", "decision", ">at least", ">at most", "the witness changes"]
        return in_terminal([Section(heading, columns, lines, [*notes, self.model.sentence])])


def _plain(value: Any) -> Any:
    """JSON has no infinity and no tuples."""
    if isinstance(value, RowDistance | ModelFacts | Limits):
        return {key: _plain(entry) for key, entry in vars(value).items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and math.isinf(value) else value


def _down(bound: float) -> str:
    return f"{float(Context(7, ROUND_FLOOR).create_decimal(bound)):.7g}"


def _up(bound: float) -> str:
    return f"{float(Context(7, ROUND_CEILING).create_decimal(bound)):.7g}"


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "missing" if value is None else str(value)


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _changes(row: RowDistance) -> str:
    if row.witness is None:
        return "none found" if row.reason else "no allowed change gets another decision"
    return _some(list(row.changed), 3)
