"""What a model declares about how it was trained."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from treelemma.impl.arrays import Floats, Integers

Counted: TypeAlias = Literal[
    "rows",  # Whatever their weights.
    "draws",  # A row counts as often as the bootstrap drew it.
    "distinct rows",  # In the bag, and of positive weight.
    "rows estimated from hessians",
    "rows of the parent",
    "nothing",  # The library takes the setting and ignores it.
]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None is no limit, or none that is known."""

    known: bool = True  # False if the model has lost its settings, as XGBoost's files do.
    objective: str = ""  # The loss or criterion, by the library's name.
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    min_leaf_counts: Counted = "rows"
    min_leaf_weight: float | None = None  # In the units of `Nodes.weight`.
    monotone: Mapping[int, int] = field(default_factory=dict)  # By feature: 1 to rise, -1 to fall.
    subsampled: bool = False  # Whether a tree may have been grown on fewer than all the training rows.
    parameters: Mapping[str, Any] = field(default_factory=dict)  # Everything, by the library's own names.


@dataclass(frozen=True, eq=False, kw_only=True)
class Bags:
    """The rows that each tree drew, and what the library made of those that it did not."""

    rows: int  # In the training table.
    counts: Callable[[], Iterator[Integers]]  # For each tree in turn, how often it drew each row.
    draws: int  # For each tree.
    replacement: bool = True
    weights: Floats | None = None  # A row's chance at each draw is in proportion; None if all are equal.
    oob_outputs: Floats | None = None  # The library's own: [row] or [row, class].
    oob_score: float | None = None


def directions(signs: Any) -> dict[int, int]:
    """A sign for each feature, or None, as `Settings.monotone`."""
    return {} if signs is None else {feature: int(sign) for feature, sign in enumerate(signs) if int(sign)}
