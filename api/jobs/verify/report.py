"""What the reports of all the queries share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, is_dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, Literal, TypeAlias

from treelemma.document import VERDICT_TONES, Block, Document, Text, badge
from treelemma.impl.ensemble.comparison import ModelFacts
from treelemma.impl.wording import counted
from treelemma.jobs._limits import Limits
from treelemma.jobs.verify.domain import LARGEST_TYPED
from treelemma.report import Report

NamedRow: TypeAlias = dict[str, Any]  # A value for each feature, with None for a missing one.
EXIT_CODES = {"proved": 0, "refuted": 1, "undecided": 3}
REASONS = {
    "time": "The time ran out. Allow more with the option `seconds`, or narrow the inputs with the option `within`.",
    "rounding": "The answer turns on a difference that is within the library's rounding error.",
}
LARGEST_DRAWN = 1e30  # Past this lie the splits that only part numbers from missing values.


@dataclass(frozen=True, kw_only=True)
class VerifyReport(Report):
    """The fields are the JSON's keys. One that starts with an underscore is for the document alone."""

    query: str
    scope: str  # The inputs that were searched.
    domain: Limits
    model: ModelFacts
    verdict: Literal["proved", "refuted", "undecided"]
    _names: tuple[str, str] = field(repr=False, compare=False)  # Of the model, and of the table's file.

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def json_fields(self) -> dict[str, Any]:
        return {key: _as_json(value) for key, value in vars(self).items() if not key.startswith("_")}

    def _document(self, title: str, question: str, answer: Text, body: Sequence[Block]) -> Document:
        (name, table), model = self._names, self.model
        library = f"{model.library} {model.version}" if model.version else model.library
        limits = [
            f"{feature} {_range(*ends)}"
            for feature, ends in self.domain.ranges.items()
            if ends != [-LARGEST_TYPED, LARGEST_TYPED]  # The scope says as much.
        ]
        limits += [f"{feature} is {' or '.join(own)}" for feature, own in self.domain.categories.items()]
        return Document(
            title=title,
            question=question,
            verdict=badge(self.verdict, VERDICT_TONES[self.verdict]),
            answer=answer,
            about=[
                ("Model", f"{name} ({library}, {counted(model.trees, 'tree')}). {model.sentence}"),
                ("Table", table),
                ("Inputs", f"{self.scope.replace('all', 'All', 1)}."),
                ("Limits", "\n".join(limits)),
            ],
            body=body,
        )


def rounded(bound: float, way: Literal["down", "up"]) -> str:
    context = Context(7, ROUND_FLOOR if way == "down" else ROUND_CEILING)
    return f"{float(context.create_decimal(bound)):.7g}".replace("inf", "∞")


def in_full(value: Any) -> str:
    """A witness keeps all its digits, as one fewer may put it on a split's other side."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "missing" if value is None else str(value)


def _range(low: float | None, high: float | None) -> str:
    if low is None:
        return "is any number" if high is None else f"is {in_full(high)} or less"
    if high is None:
        return f"is {in_full(low)} or more"
    return f"is {in_full(low)}" if low == high else f"is from {in_full(low)} to {in_full(high)}"


def _as_json(value: Any) -> Any:
    """JSON has no infinity and no tuples."""
    if is_dataclass(value):
        return {key: _as_json(entry) for key, entry in vars(value).items()}
    if isinstance(value, tuple):
        return list(map(_as_json, value))
    return None if isinstance(value, float) and math.isinf(value) else value
