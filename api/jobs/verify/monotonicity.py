"""The queries `increasing` and `decreasing`: whether a prediction goes only one way as a feature grows."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from treelemma.document import Block, Document, Figure, Numbers, Paragraph, Section, TextTable, strong
from treelemma.impl.search.branch_and_bound import Doubt
from treelemma.impl.search.monotonicity import StepFunction, monotonicity
from treelemma.impl.wording import clipped, number
from treelemma.jobs.verify.domain import feature_place
from treelemma.jobs.verify.question import PredictionOptions, Question, VerifyQuery
from treelemma.jobs.verify.report import LARGEST_DRAWN, REASONS, NamedRow, VerifyReport, in_full

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DIRECTIONS = {"increasing": 1, "decreasing": -1}


@dataclass(frozen=True, kw_only=True)
class MonotonicityReport(VerifyReport):
    feature: str
    of: str
    witness: tuple[NamedRow, NamedRow] | None  # They differ in the feature alone, and the lesser is first.
    predictions: tuple[float, float] | None
    reason: Doubt | None
    _steps: StepFunction | None = field(repr=False, compare=False)

    def document(self) -> Document:
        wrong, feature = "fall" if self.query == "increasing" else "rise", self.feature
        claim = f"{self.of} never {wrong}s as {feature} grows"
        title, question = f"Monotonicity in {feature}", f"Is it true that {claim}, all else being equal?"
        if self.witness is None or self.predictions is None:
            answer = f"Yes: {claim}, for any of the inputs described below."
            if self.reason:
                answer = f"No {wrong} was shown, but one is not ruled out. {REASONS[self.reason]}"
            return self._document(title, question, answer, [])
        (first, second), (before, after) = self.witness, self.predictions
        ends, size = (in_full(first[feature]), in_full(second[feature])), number(abs(after - before), 4)
        answer = f"No. In one case, {self.of} {wrong}s by {size} as {feature} grows from {' to '.join(ends)}."
        rows = [[name, in_full(value), "same"] for name, value in first.items() if name != feature]
        blocks: list[Block] = [
            Paragraph(f"It goes from {before:.9g} to {after:.9g}. There may be a larger {wrong} elsewhere.")
        ]
        if (steps := self._steps) and np.abs([*steps.breach, *steps.values]).max() < LARGEST_DRAWN:
            caption = f"The model along {feature}, with the other features as below. The {wrong} is in red."
            blocks.append(Figure(partial(self._draw, steps, ends), caption, caption))
        moved = [strong(text) for text in (feature, *ends)]
        blocks.append(TextTable(["feature", Numbers("from"), Numbers("to")], [moved, *rows]))
        return self._document(title, question, answer, [Section("The witness", blocks)])

    def _draw(self, steps: StepFunction, ends: tuple[str, str], axes: "Axes") -> None:
        lows, highs, values, breach = steps
        axes.locator_params(axis="x", nbins=6)
        if (lows == highs).all():  # Ordered categories. Those that are in the domain stand side by side.
            breach = np.searchsorted(lows, breach).astype(float)
            edges = np.arange(-0.5, len(lows), dtype=np.float64)
            lows, highs = edges[:-1], edges[1:]
            axes.set_xticks(breach, list(map(clipped, ends)))
        else:  # The outer cells may run on without end, so the view stops a little past the last jump.
            jumps = highs[:-1][values[1:] != values[:-1]]
            shown = np.append(jumps[np.abs(jumps) < LARGEST_DRAWN], breach)
            border = np.ptp(shown) / 10
            edges = np.append(lows, highs[-1]).clip(shown.min() - border, shown.max() + border)
        axes.step(edges, [*values, values[-1]], where="post", color="#1558a6")
        cells = np.flatnonzero((highs >= breach[0]) & (lows <= breach[1]))
        path = [breach[0], *edges[cells[1:]], breach[1]], values[[*cells, cells[-1]]]
        axes.step(*path, "o-", where="post", markevery=[0, -1], color="#c62820", linewidth=2.5)
        axes.set(xlabel=clipped(self.feature), ylabel=clipped(self.of.removeprefix("the ")))


def run(question: Question, options: PredictionOptions) -> MonotonicityReport:
    assert question.feature is not None
    target, called = question.target_of(options.get("output"), options.get("raw", False))
    place, direction = feature_place(question.ensemble, question.feature), DIRECTIONS[question.query]
    space, clock = question.start(raw=target.raw)
    found = monotonicity(space, place, direction, target=target, domain=question.domain, clock=clock)
    witness = None
    if found.rows is not None:
        question.comparison.on(found.rows)
        witness = question.named(found.rows[0]), question.named(found.rows[1])
    return MonotonicityReport(
        **question.report_fields(),
        verdict=found.verdict,
        feature=question.ensemble.features[place].name,
        of=called,
        witness=witness,
        predictions=found.values,
        reason=found.doubt,
        _steps=found.steps,
    )


QUERY = VerifyQuery(tuple(DIRECTIONS), PredictionOptions, run, takes_feature=True)
