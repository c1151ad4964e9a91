"""The result of an audit."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from treelemma.audit.facts import Facts
from treelemma.audit.finding import Finding
from treelemma.audit.measures import curves, tails
from treelemma.audit.measures.bags import OutOfBag
from treelemma.audit.measures.constraints import Constraint
from treelemma.audit.measures.curves import Steps
from treelemma.audit.measures.shuffling import Rows
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.comparison import ModelFacts
from treelemma.impl.errors import InputError
from treelemma.impl.names import find
from treelemma.impl.wording import counted
from treelemma.jobs._limits import Limits
from treelemma.jobs._sections import in_terminal
from treelemma.jobs.audit import records, sections
from treelemma.jobs.audit.samples import Sampler
from treelemma.output_files import write_whole
from treelemma.report import Report

COLOURS = {"fault": "bold red", "risk": "bold yellow", "note": "dim"}
MOST_IN_TERMINAL = 12  # Features in a table.
KEYS = (
    *("model", "findings", "features", "leaves", "oob", "constraints"),
    *("is_training_data", "shuffled_on", "scope", "domain"),
)


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport(Report):
    """Each key of the JSON is an attribute."""

    findings: tuple[Finding, ...]  # What matters most comes first.
    facts: Facts
    identity: ModelFacts
    target: str | None
    assumptions: tuple[str, ...]  # Made in matching the tables to the model.

    def __repr__(self) -> str:
        return f"<AuditReport: {self.summary}>"

    @property
    def exit_code(self) -> int:
        if any(finding.severity == "fault" for finding in self.findings):
            return 1
        return 3 if any(each.doubt == "time" for each in self.constraints) else 0

    @property
    def summary(self) -> str:
        severities: list[str] = [finding.severity for finding in self.findings]
        return ", ".join(counted(severities.count(severity), severity) for severity in COLOURS)

    @property
    def subject(self) -> str:
        sizes = f"{counted(self.model.trees, 'tree')}, {counted(len(self.facts.reaches), 'feature')}"
        return f"{self.model.library} {self.model.estimator}, {sizes}"

    @property
    def model(self) -> records.ModelRecord:
        return records.model_of(self.facts, self.identity)

    @cached_property
    def features(self) -> tuple[records.FeatureRecord, ...]:
        return records.features_of(self.facts)

    @property
    def leaves(self) -> records.LeavesRecord:
        return records.leaves_of(self.facts)

    @property
    def oob(self) -> OutOfBag | None:
        return self.facts.oob

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.facts.constraints

    @property
    def is_training_data(self) -> bool:
        return self.facts.is_training_data

    @property
    def shuffled_on(self) -> Rows | None:
        return self.facts.selection.shuffled_on

    @property
    def domain(self) -> Limits:
        """The inputs on which constraints are checked, in the form that `verify` gives."""
        return Limits(missing=True)

    @property
    def scope(self) -> tuple[str, ...]:
        return tuple(sections.scope(self.facts, self.assumptions).notes)

    def step_function(self, feature: str, row: Any) -> Steps:
        """The exact prediction as the feature varies in a row: a number in the data, or a table of one row."""
        place = self._ordered(feature)
        if isinstance(row, int | np.integer):
            rows = self._rows(None)
            if not 0 <= row < len(rows):
                raise InputError(f"There is no row {row}. The data have {len(rows):,}, which count from 0.")
        elif len(rows := self._rows(row)) != 1:
            raise InputError(f"The table has {len(rows):,} rows. Give one.")
        else:
            row = 0
        return curves.step_function(self.facts.case.model, place, rows[row])

    def partial_dependence(self, feature: str, rows: Any = None) -> Steps:
        """The exact mean score, before the link, as the feature varies in all the rows: by default, the data's."""
        return curves.partial_dependence(self.facts.case.model, self._ordered(feature), self._rows(rows))

    def new_rows_in_tails(self, feature: str) -> Integers:
        """The numbers of all the new rows that lie where the model is flat in this feature."""
        case, place = self.facts.case, self._ordered(feature)
        if case.new is None:
            raise InputError("The audit had no new rows. Give them as new=.")
        return tails.rows_in_tails(case, case.new, place, self.facts.reaches[place].tails)

    def _ordered(self, feature: str) -> int:
        model = self.facts.case.model
        place = find(model.feature_names, feature)
        if not self.facts.case.has_constant_leaves:
            raise InputError(
                "The model's leaves are linear, so it is no step function. Use its own predictions."
            )
        if model.features[place].is_categorical:
            raise InputError(
                f"{feature!r} is categorical, so its values have no order. Choose a numeric feature."
            )
        return place

    def _rows(self, table: Any) -> Floats:
        case = self.facts.case
        if table is not None:
            return Sampler(case.model, None, self.target).rows_in(table)
        if case.data is None:
            raise InputError("The audit had no data. Give a table of rows.")
        return case.data.rows

    def json_fields(self) -> dict[str, Any]:
        fields = {key: getattr(self, key) for key in KEYS}
        plain: dict[str, Any] = msgspec.json.decode(
            msgspec.json.encode(fields, enc_hook=lambda value: value.item())
        )
        return plain

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = [Text(f"{self.subject}: {self.summary}", "bold")]
        for finding in self.findings:
            label = (f"{finding.severity:<7}", COLOURS[finding.severity])
            body = Group(Text(finding.message), Text.assemble(("To do: ", "dim"), finding.remedy))
            heading = Text.assemble(label, (finding.headline, "bold"), (f"  [{finding.claim}]", "dim"))
            parts += [Text(), heading, Padding(body, (0, 0, 0, 7))]
        tables = sections.all_of(self.facts, MOST_IN_TERMINAL)
        return Group(*parts, Text(), in_terminal([*tables, sections.scope(self.facts, self.assumptions)]))

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page that works offline."""
        from treelemma.jobs.audit.page import page_of

        write_whole(path, page_of(self))
