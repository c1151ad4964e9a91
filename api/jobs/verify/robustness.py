"""The query `robust`: how far each row is from an input with another decision."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from treelemma.document import Block, Document, Figure, Note, Numbers, Paragraph, Section, TextTable
from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import as_text
from treelemma.impl.errors import InputError
from treelemma.impl.names import folded
from treelemma.impl.search.branch_and_bound import Doubt
from treelemma.impl.search.robustness import Distance, robustness
from treelemma.impl.wording import counted, listed
from treelemma.jobs.verify.domain import by_place, checked_number
from treelemma.jobs.verify.question import Question, SharedOptions, VerifyQuery
from treelemma.jobs.verify.report import LARGEST_DRAWN, REASONS, NamedRow, VerifyReport, in_full, rounded
from treelemma.tables.model_rows import unseen_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SHOWN = 20


class RobustnessOptions(SharedOptions, total=False):
    scales: Mapping[Any, Any] | None
    standardize: bool
    threshold: float | None


@dataclass(frozen=True, kw_only=True)
class RowDistance:
    """No input nearer than `lower` gets another decision, and the witness, at `upper`, does."""

    row: int
    decision: Any
    lower: float  # Infinite if no input gets another decision.
    upper: float  # Infinite if there is no witness.
    witness: NamedRow | None
    changed: tuple[str, ...]  # The features in which the witness differs from the row.
    reason: Doubt | None  # Why the bounds differ, if they do.


@dataclass(frozen=True, kw_only=True)
class RobustnessReport(VerifyReport):
    scales: dict[str, float]
    rows: tuple[RowDistance, ...]
    unseen: dict[str, list[str]]  # By feature, the labels in the rows that are new to the model.

    def document(self) -> Document:
        rows = sorted(self.rows, key=lambda row: (row.upper, row.lower))
        held = [name for name, scale in self.scales.items() if not scale]
        scaled = [f"{scale:.4g} for {name}" for name, scale in self.scales.items() if scale not in {0, 1}]
        body: list[Block] = [
            Paragraph(
                "A distance is the greatest change in any one feature, divided by its scale. "
                + (f"Scales, where not 1: {listed(scaled)}. " if scaled else "Each scale is 1. ")
                + (f"Held as they are: {listed(held)}. " if held else "")
                + "Missing values stay as they are."
            )
        ]
        for name, labels in self.unseen.items():
            body.append(Note(f"The model never saw {listed(labels)} in {name}; the library's rule applies."))
        if sum(row.upper < LARGEST_DRAWN for row in rows) > 1:
            description = "How many rows are within each distance of another decision"
            caption = f"{description}. The sooner the line rises, the more easily decisions change."
            body.append(Figure(self._draw, description, caption))
        lines = [
            [
                str(row.row),
                str(row.decision),
                rounded(row.lower, "down"),
                rounded(row.upper, "up"),
                _changes(row),
            ]
            for row in rows[:MOST_SHOWN]
        ]
        columns = Numbers("row"), "decision", Numbers("at least"), Numbers("at most"), "the witness changes"
        part = f"These are the {len(lines)} nearest of {len(rows):,} rows. " if len(lines) < len(rows) else ""
        note = Note(f"{part}Rows count from 0. The JSON has every row, with its witness in full.")
        body.append(Section("The rows, nearest first", [TextTable(columns, lines), note]))
        if witness := rows[0].witness:
            values = [[name, in_full(value), f"{self.scales[name]:.4g}"] for name, value in witness.items()]
            table = TextTable(["feature", Numbers("value"), Numbers("scale")], values)
            body.append(Section(f"The witness for row {rows[0].row}", [table], in_terminal=False))
        question = "How much must each row change before the model gives it another decision?"
        return self._document("Distances to another decision", question, _answer(rows), body)

    def _draw(self, axes: "Axes") -> None:
        uppers, lowers = np.sort([[row.upper for row in self.rows], [row.lower for row in self.rows]])
        end = 1.05 * uppers[uppers < LARGEST_DRAWN].max()
        lines = [(uppers, "-", "another decision was found")]
        if self.verdict == "undecided":
            lines.append((lowers, ":", "it is not ruled out"))
        for distances, style, label in lines:
            near = distances[distances <= end]
            counts = [*range(len(near) + 1), len(near)]
            axes.step([0, *near, end], counts, style, where="post", color="#1558a6", label=label)
        axes.set(xlabel="distance", ylabel=f"rows, of {len(self.rows):,}", ylim=(0, 1.03 * len(self.rows)))
        axes.locator_params(axis="y", integer=True)
        axes.locator_params(axis="x", nbins=6)
        if len(lines) > 1:
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def _answer(rows: list[RowDistance]) -> str:
    """The rows come nearest first."""
    nearest, middle, total = rows[0], rows[(len(rows) - 1) // 2], counted(len(rows), "row")
    sentences = [
        f"For {count:,} of {total}, the distance is not settled. {sentence}"
        for reason, sentence in REASONS.items()
        if (count := sum(row.reason == reason for row in rows))
    ] or ["Each row's distance to another decision is settled."]
    if nearest.witness:
        sentences.append(f"The least found is {rounded(nearest.upper, 'up')}, for row {nearest.row}.")
    if middle.witness and middle is not nearest:
        sentences.append(f"For at least half of the {total}, it is {rounded(middle.upper, 'up')} or less.")
    if fixed := sum(row.lower == math.inf for row in rows):
        sentences.append(f"For {fixed:,} of {total}, no allowed change alters the decision.")
    return " ".join(sentences)


def _changes(row: RowDistance) -> str:
    if row.witness is None:
        return "none found" if row.reason else "no allowed change gets another decision"
    return listed(row.changed[:3], len(row.changed))


def run(question: Question, options: RobustnessOptions) -> RobustnessReport:
    ensemble, table, threshold = question.ensemble, question.table, options.get("threshold")
    if table is None:
        raise InputError("robust measures from rows. Give a table of them with `data=`.")
    scales, names = _scales(ensemble, table.coded, options), ensemble.feature_names
    called = np.asarray(ensemble.scoring.classes).tolist()
    if threshold is not None:
        threshold = checked_number("`threshold=`", threshold)
        called = [f"{side} {in_full(threshold)}" for side in "≤>"]
    unseen, is_unseen = _unseen_labels(ensemble, table.labels), np.zeros(table.coded.shape, np.bool_)
    for place, labels in table.labels.items():
        is_present = [label is not None and label == label for label in labels]
        is_unseen[:, place] = np.isnan(table.coded[:, place]) & is_present

    space, clock = question.start()
    distances = robustness(
        space,
        table.coded,
        threshold=threshold,
        scales=scales,
        domain=question.domain,
        clock=clock,
        is_unseen=is_unseen,
    )
    question.comparison.on(np.array([found.witness for found in distances if found.witness is not None]))

    def described(row: int, found: Distance) -> RowDistance:
        witness, changed = None, []
        if found.witness is not None:
            changed = np.flatnonzero((found.witness != table.coded[row]) & ~np.isnan(found.witness)).tolist()
            # Several labels may share a code, so one that does not change is taken from the table.
            kept = {place: labels[row] for place, labels in table.labels.items() if place not in changed}
            witness = question.named(found.witness, kept)
        return RowDistance(
            row=row,
            decision=called[found.decision],
            lower=found.lower,
            upper=found.upper,
            witness=witness,
            changed=tuple(names[place] for place in changed),
            reason=found.doubt,
        )

    return RobustnessReport(
        **question.report_fields(),
        verdict="undecided" if any(found.doubt for found in distances) else "proved",
        scales=dict(zip(names, scales.tolist(), strict=True)),
        rows=tuple(described(row, found) for row, found in enumerate(distances)),
        unseen=unseen,
    )


def _scales(ensemble: Ensemble, rows: Floats, options: RobustnessOptions) -> Floats:
    scales = np.array([float(feature.categories is None) for feature in ensemble.features])
    if options.get("standardize"):
        scales *= np.ma.masked_invalid(rows).std(axis=0).filled(0)
    for place, scale in by_place(ensemble, options.get("scales"), "scales").items():
        scales[place] = checked_number(f"The scale of {ensemble.features[place].name!r}", scale, least=0)
    if not scales.any():
        raise InputError("Every feature is held as it is, so nothing can change. Free one with `scales=`.")
    return scales


def _unseen_labels(ensemble: Ensemble, labels: Mapping[int, list[Any]]) -> dict[str, list[str]]:
    """By feature, the table's labels that the model never saw. One that may be a known label misspelt is refused."""
    found = {}
    for place, column in labels.items():
        feature = ensemble.features[place]
        assert feature.categories is not None
        known = {folded(as_text(label)): label for label in feature.categories.labels}
        if unseen := unseen_in(feature, column):
            found[feature.name] = unseen
        for label in unseen:
            if folded(label) in known:
                raise InputError(
                    f"{feature.name!r} holds {label!r}, which the model would not take for its category "
                    f"{known[folded(label)]!r}. Spell it as the model does."
                )
    return found


QUERY = VerifyQuery(("robust",), RobustnessOptions, run)
