"""The result of an audit."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from treelemma import document as doc
from treelemma.audit.finding import SEVERITIES, AuditFinding, Severity, all_rules
from treelemma.audit.measurements import Measurements
from treelemma.audit.measures.selection import ShuffledOn
from treelemma.audit.measures.tails import ordinary_values
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble import curves
from treelemma.impl.ensemble.comparison import ModelFacts
from treelemma.impl.errors import InputError
from treelemma.impl.names import find
from treelemma.impl.wording import counted
from treelemma.jobs._limits import Limits
from treelemma.jobs.audit import figures, sections
from treelemma.jobs.audit.datasets import rows_in
from treelemma.report import Report

KEYS = (
    *("model", "findings", "features", "leaves", "oob", "constraints"),
    *("is_training_data", "shuffled_on", "scope", "domain"),
)
MOST_IN_ANSWER = 3  # Headlines.
TONES: dict[Severity, doc.Tone] = {"fault": "bad", "risk": "open", "note": "plain"}
MEANINGS: dict[Severity, str] = {
    "fault": " A fault is a setting that the model breaks, or a wrong number that it reports.",
    "risk": " A risk may make predictions or conclusions wrong.",
}
FALLACIES = {each.claim for each in all_rules() if each.cites_fallacy}
# The words around a finding's claim, by their relation and by whether the claim is a fallacy.
CITATIONS = {
    ("follows", False): ("This follows from ", "."),
    ("follows", True): ("This follows from the refutation of the fallacy ", "."),
    ("related", False): ("The claim ", " is related, but does not imply this."),
    ("related", True): ("The fallacy ", " is related, but its refutation does not imply this."),
}


@dataclass(frozen=True, kw_only=True)
class ModelRecord(ModelFacts):
    estimator: str
    constant_leaves: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport(Measurements, Report):
    """Each key of the JSON is an attribute."""

    findings: tuple[AuditFinding, ...]  # What matters most comes first.
    model: ModelRecord
    target: str | None
    file_names: dict[str, str]  # Of the model, the data and the new rows, if they were files.
    assumptions: tuple[str, ...]  # Made in matching the tables to the model.
    domain = Limits(missing=True)  # The inputs on which constraints are checked, as `verify` gives them.

    def __repr__(self) -> str:
        return f"<AuditReport: {self.summary}>"

    @property
    def exit_code(self) -> int:
        if any(finding.severity == "fault" for finding in self.findings):
            return 1
        return 3 if any(each.doubt == "time" for each in self.constraints) else 0

    @property
    def summary(self) -> str:
        found = [finding.severity for finding in self.findings]
        return ", ".join(counted(found.count(severity), severity) for severity in SEVERITIES)

    @property
    def shuffled_on(self) -> ShuffledOn | None:
        return self.selection.shuffled_on

    @property
    def scope(self) -> tuple[str, ...]:
        return (self.model.sentence, *self.assumptions, *sections.scope(self))

    def step_function(self, feature: str, row: Any) -> curves.Steps:
        """The exact prediction as the feature varies in a row: a number in the data, or a table of one row."""
        place, is_number = self._ordered(feature), isinstance(row, int | np.integer)
        rows = self._rows(None if is_number else row)
        if is_number and not 0 <= row < len(rows):
            raise InputError(f"There is no row {row}. The data have {len(rows):,}, which count from 0.")
        if not is_number and len(rows) != 1:
            raise InputError(f"The table has {len(rows):,} rows. Give one.")
        return curves.step_function(self.inputs.model, place, rows[row if is_number else 0])

    def partial_dependence(self, feature: str, rows: Any = None) -> curves.Steps:
        """The exact mean score, before the link, as the feature varies in all the rows: by default, the data's."""
        return curves.partial_dependence(self.inputs.model, self._ordered(feature), self._rows(rows))

    def new_rows_in_tails(self, feature: str) -> Integers:
        """The numbers of all the new rows that lie where the model is flat in this feature."""
        inputs, place = self.inputs, self._ordered(feature)
        if inputs.new is None:
            raise InputError("The audit had no new rows. Give them as `new=`.")
        values = ordinary_values(inputs, inputs.new, place)
        return np.flatnonzero(np.any([tail.holds(values) for tail in self.features[place].tails], axis=0))

    def _ordered(self, feature: str) -> int:
        model = self.inputs.model
        place = find(model.feature_names, feature)
        if not self.inputs.has_constant_leaves:
            raise InputError(
                "The model's leaves are linear, so it is no step function. Use its own predictions."
            )
        if model.features[place].is_categorical:
            raise InputError(
                f"{feature!r} is categorical, so its values have no order. Choose a numeric feature."
            )
        return place

    def _rows(self, table: Any) -> Floats:
        if table is not None:
            return rows_in(self.inputs.model, table, self.target)
        if self.inputs.data is None:
            raise InputError("The audit had no data. Give a table of rows.")
        return self.inputs.data.rows

    def json_fields(self) -> dict[str, Any]:
        fields = {key: getattr(self, key) for key in KEYS}
        return dict(msgspec.json.decode(msgspec.json.encode(fields, enc_hook=lambda value: value.item())))

    def document(self) -> doc.Document:
        serious = [each for each in self.findings if each.severity != "note"]
        # A figure goes beside the fault or risk that it shows, or else with its measurements.
        plots = figures.by_rule(self, serious, self.target or "target")
        scope = [self.model.sentence, *self.assumptions, *map(_marked_up, sections.scope(self))]
        body: dict[str, Iterable[doc.Block]] = {
            "Faults and risks": [_card(each, *plots.pop(each.id, ())) for each in serious],
            "Notes": [_card(each) for each in self.findings if each.severity == "note"],
            "Flat tails": sections.flat_tails(self),
            "Leaves": sections.leaves(self),
            "Geometry": sections.geometry(self),
            "Out of bag": [*plots.get(figures.OUT_OF_BAG, ()), *sections.out_of_bag(self.oob)],
            "Importance": [*plots.get(figures.IMPORTANCE, ()), *sections.importance(self)],
            "Scope": [doc.Items(scope)],
        }
        verdict, answer = self._answer(sorted(serious, key=lambda each: SEVERITIES.index(each.severity)))
        return doc.Document(
            title=f"Audit of {self.file_names.get('model', self.model.estimator)}",
            question="What can this model not do, and does it keep its own settings?",
            verdict=verdict,
            answer=answer,
            about=[*self._about(), ("target", self.target or "")],
            body=[doc.Section(heading, list(blocks)) for heading, blocks in body.items()],
        )

    def _answer(self, serious: list[AuditFinding]) -> tuple[doc.Span, doc.Text]:
        """The worst come first here, so that the verdict's reason is never left out."""
        total = f"In all: {self.summary}."
        if not serious:
            caveat = "This does not show that the model is good. The scope, below, says what was covered."
            return doc.badge("nothing serious found", "tested"), f"{total} {caveat}"
        severities = list(dict.fromkeys(each.severity for each in serious))
        headlines = [doc.strong(f"{each.headline}. ") for each in serious[:MOST_IN_ANSWER]]
        verdict = doc.badge(f"{severities[0]} found", TONES[severities[0]])
        return verdict, [headlines, total, [MEANINGS[severity] for severity in severities]]

    def _about(self) -> Iterator[tuple[str, str]]:
        sizes = f"{counted(self.model.trees, 'tree')}, {counted(len(self.features), 'feature')}"
        yield "model", f"{self.model.library} {self.model.estimator}, {sizes}"
        for part, dataset in self.inputs.datasets.items():
            source = f" of {self.file_names[part]}" if part in self.file_names else ""
            yield part, counted(len(dataset), "row") + source


def _card(finding: AuditFinding, *plots: doc.Figure) -> doc.Card:
    before, after = CITATIONS[finding.claim_relation, finding.claim in FALLACIES]
    return doc.Card(
        [doc.badge(finding.severity, TONES[finding.severity]), " ", finding.headline],
        [
            doc.Paragraph(finding.message),
            *plots,
            doc.Paragraph([doc.strong("What to do. "), _marked_up(finding.remedy)]),
            doc.Note([before, doc.cite(finding.claim), after]),
        ],
    )


def _marked_up(sentences: str) -> doc.Text:
    """Our own sentences, which hold no user's text, write `code` and (claim-ids) like this."""
    parts = re.findall(r"`(.*?)`|(?<=\()([a-z]+(?:-[a-z]+)+)(?=\))|(\(|[^`(]+)", sentences)
    return [words or (doc.cite(claim) if claim else doc.code(quoted)) for quoted, claim, words in parts]
