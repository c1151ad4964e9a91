"""What is audited: a model, its tables, and how much work to spend."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.progress import Progress


@dataclass(frozen=True, eq=False, kw_only=True)
class AuditDataset:
    rows: Floats  # Coded as the model takes them.
    target: Floats | None = None  # Numbers, or places in the model's classes. NaN where missing.
    # Labels new to the model, by feature.
    unseen: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def labelled(self) -> Integers:
        """The numbers of the rows that have a target."""
        return np.flatnonzero([] if self.target is None else ~np.isnan(self.target))


@dataclass(frozen=True, eq=False, kw_only=True)
class AuditInputs:
    model: Ensemble
    # Set if the leaves are not constant. The model then holds only the splits, and this gives the scores.
    own_scores: Callable[[Floats], Floats] | None = None
    data: AuditDataset | None = None  # Perhaps the training rows, so never taken for an independent sample.
    new: AuditDataset | None = None  # Rows that played no part in the fit.
    sample_size: int  # For the costly measures.
    fill: int  # The rows that a leaf should have.
    seconds: float  # For all the monotone constraints together.
    seed: int
    replay: Callable[[Floats], None]  # Raises unless the model itself agrees on these rows.
    progress: Progress

    @property
    def has_constant_leaves(self) -> bool:
        return self.own_scores is None

    @property
    def datasets(self) -> dict[str, AuditDataset]:
        """Those that were given, by what a report calls them."""
        return {name: each for name, each in (("data", self.data), ("new rows", self.new)) if each}

    def scores(self, rows: Floats) -> Floats:
        return (self.own_scores or self.model.scores)(rows)

    def sampled(self, rows: int, most: int | None = None) -> Integers:
        """The row numbers that a costly measure uses, increasing: all, or a seeded random few."""
        size = min(rows, self.sample_size, most or rows)
        return np.sort(np.random.default_rng(self.seed).choice(rows, size, replace=False))

    def some_of(self, rows: NDArray[Any], most: int | None = None) -> NDArray[Any]:
        """The rows, or row numbers, at those places."""
        return rows[self.sampled(len(rows), most)]

    def column(self, rows: Floats, feature: int) -> Floats:
        """A feature's values, with NaN for all that the model reads as missing."""
        return self.model.features[feature].with_gaps(np.ascontiguousarray(rows[:, feature]))
