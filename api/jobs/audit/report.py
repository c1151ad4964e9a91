"""The result of an audit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from treelemma.audit.finding import AuditFinding
from treelemma.audit.measurements import Measurements
from treelemma.audit.measures import tails
from treelemma.audit.measures.bags import OutOfBag
from treelemma.audit.measures.constraints import ConstraintCheck
from treelemma.audit.measures.geometry import FeatureGeometry
from treelemma.audit.measures.leaves import Occupancy, TreeSizes
from treelemma.audit.measures.selection import FeatureRelevance, ShuffledOn
from treelemma.audit.measures.tails import FeatureProfile
from treelemma.document import Document
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble import curves
from treelemma.impl.ensemble.comparison import ModelFacts
from treelemma.impl.ensemble.curves import Steps
from treelemma.impl.errors import InputError
from treelemma.impl.names import find
from treelemma.jobs._limits import Limits
from treelemma.jobs.audit import document
from treelemma.jobs.audit.datasets import DatasetReader
from treelemma.report import Report

KEYS = (
    *("model", "findings", "features", "leaves", "oob", "constraints"),
    *("is_training_data", "shuffled_on", "scope", "domain"),
)


@dataclass(frozen=True, kw_only=True)
class ModelRecord(ModelFacts):
    estimator: str
    constant_leaves: bool


@dataclass(frozen=True, kw_only=True)
class FeatureRecord(FeatureRelevance, FeatureGeometry, FeatureProfile):
    """All that was measured of one feature."""


@dataclass(frozen=True, kw_only=True)
class LeavesRecord(TreeSizes):
    empty: int | None  # This and `smallest` are over the data.
    smallest: int | None
    fill: int
    data: Occupancy | None
    new: Occupancy | None


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport(Report):
    """Each key of the JSON is an attribute."""

    findings: tuple[AuditFinding, ...]  # What matters most comes first.
    measurements: Measurements
    identity: ModelFacts
    target: str | None
    file_names: dict[str, str]  # Of the model, the data and the new rows, if they were files.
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
        return document.summary(self.findings)

    @property
    def model(self) -> ModelRecord:
        inputs = self.measurements.inputs
        return ModelRecord(
            **vars(self.identity),
            estimator=inputs.model.estimator,
            constant_leaves=inputs.has_constant_leaves,
        )

    @cached_property
    def features(self) -> tuple[FeatureRecord, ...]:
        measured = self.measurements
        parts = zip(measured.features, measured.geometry.features, measured.selection.features, strict=True)
        return tuple(
            FeatureRecord(**vars(profile), **vars(geometry), **vars(relevance))
            for profile, geometry, relevance in parts
        )

    @property
    def leaves(self) -> LeavesRecord:
        measured, data = self.measurements, self.measurements.on_data
        return LeavesRecord(
            **vars(measured.tree_sizes),
            empty=None if data is None else data.empty,
            smallest=None if data is None else data.smallest,
            fill=measured.inputs.fill,
            data=data,
            new=measured.on_new,
        )

    @property
    def oob(self) -> OutOfBag | None:
        return self.measurements.oob

    @property
    def constraints(self) -> tuple[ConstraintCheck, ...]:
        return self.measurements.constraints

    @property
    def is_training_data(self) -> bool:
        return self.measurements.is_training_data

    @property
    def shuffled_on(self) -> ShuffledOn | None:
        return self.measurements.selection.shuffled_on

    @property
    def domain(self) -> Limits:
        """The inputs on which constraints are checked, in the form that `verify` gives."""
        return Limits(missing=True)

    @property
    def scope(self) -> tuple[str, ...]:
        return (*self.assumptions, *document.scope(self.measurements))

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
        return curves.step_function(self.measurements.inputs.model, place, rows[row])

    def partial_dependence(self, feature: str, rows: Any = None) -> Steps:
        """The exact mean score, before the link, as the feature varies in all the rows: by default, the data's."""
        return curves.partial_dependence(
            self.measurements.inputs.model, self._ordered(feature), self._rows(rows)
        )

    def new_rows_in_tails(self, feature: str) -> Integers:
        """The numbers of all the new rows that lie where the model is flat in this feature."""
        inputs, place = self.measurements.inputs, self._ordered(feature)
        if inputs.new is None:
            raise InputError("The audit had no new rows. Give them as `new=`.")
        return tails.rows_in_tails(inputs, inputs.new, place, self.measurements.features[place].tails)

    def _ordered(self, feature: str) -> int:
        model = self.measurements.inputs.model
        place = find(model.feature_names, feature)
        if not self.measurements.inputs.has_constant_leaves:
            raise InputError(
                "The model's leaves are linear, so it is no step function. Use its own predictions."
            )
        if model.features[place].is_categorical:
            raise InputError(
                f"{feature!r} is categorical, so its values have no order. Choose a numeric feature."
            )
        return place

    def _rows(self, table: Any) -> Floats:
        inputs = self.measurements.inputs
        if table is not None:
            return DatasetReader(inputs.model, None, self.target).rows_in(table)
        if inputs.data is None:
            raise InputError("The audit had no data. Give a table of rows.")
        return inputs.data.rows

    def json_fields(self) -> dict[str, Any]:
        fields = {key: getattr(self, key) for key in KEYS}
        plain: dict[str, Any] = msgspec.json.decode(
            msgspec.json.encode(fields, enc_hook=lambda value: value.item())
        )
        return plain

    def document(self) -> Document:
        return document.describe(
            self.measurements, self.findings, self.assumptions, self.target, self.file_names
        )
