"""The parts of a `SplitReport`."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from treelemma.impl.statistics.hints import Flag
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.significance import SplitTest


@dataclass(frozen=True, kw_only=True)
class FeatureSplit(SplitTest):
    name: str
    kind: Literal["ordered", "nominal"]
    missing: int
    missing_p_value: float | None  # See `gap_p_values`.
    flags: tuple[Flag, ...]
    goes_left: tuple[str, ...] | None  # The names of `left_levels`.

    def to_json(self) -> dict[str, Any]:
        fields = {"name": self.name, **asdict(self)}
        fields["left_levels"] = fields.pop("goes_left")
        return fields


@dataclass(frozen=True)
class GroupImportance:
    name: str
    features: tuple[str, ...]
    impurity: float  # Its share of the forest's gains on the training rows.
    permutation: Estimate  # The rise in the holdout's Brier score or squared error when it is shuffled.


@dataclass(frozen=True)
class Importances:
    trees: int
    training_rows: int
    holdout_rows: int
    features: tuple[GroupImportance, ...]
    groups: tuple[GroupImportance, ...]


@dataclass(frozen=True)
class TreeNode:
    depth: int
    condition: str  # What leads here from the parent.
    rows: int
    feature: str | None = None  # At a split, with its adjusted p-value.
    p_value: float | None = None
    prediction: str | float | None = None  # At a leaf.
