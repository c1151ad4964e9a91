"""Growing CART's partition. It splits only on positive gain; ties go to the lowest feature, then threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.reference import kernel
from treelemma.impl.reference.dispatch import dispatch
from treelemma.impl.reference.exact import Rationals
from treelemma.impl.reference.kernel import CANDIDATE, EPSILON, NODE, UNDECIDED, GrowthBuffers, SortedSample
from treelemma.impl.reference.tree import Tree
from treelemma.impl.thresholds import midpoints


class Targets(NamedTuple):
    """What a tree is grown to explain: the fields of the kernel's `SortedSample`, and the truth behind them."""

    values: Floats
    columns: NDArray[np.uint32]
    exact: Callable[[], Rationals]  # Asked for only at a node that floating point leaves undecided.
    target_error: float = 0.0

    @classmethod
    def of_numbers(cls, values: Floats, exact: Callable[[], Rationals], target_error: float = 0.0) -> Self:
        return cls(values.copy(), np.zeros(len(values), np.uint32), exact, target_error)

    @classmethod
    def of_classes(cls, codes: Integers) -> Self:
        # The indicators of two classes gain the same, so one will do.
        values, columns = (codes, 0 * codes) if codes.max() < 2 else (np.ones_like(codes), codes)
        return cls(
            values.astype(np.float64), columns.astype(np.uint32), lambda: Rationals(values.astype(object), 1)
        )


@dataclass(frozen=True, eq=False)
class Grower:
    """A table, sorted once for all the trees that are grown on it."""

    X: Floats
    max_depth: int | None
    min_leaf: int
    # The thresholds of cuts, from the values on either side of them.
    place: Callable[[Floats, Floats], Floats] = midpoints

    @cached_property
    def _sorted(self) -> tuple[Floats, NDArray[np.uint32]]:
        features = self.X.T.copy()
        return features, features.argsort(axis=1).astype(np.uint32)

    def grow(self, targets: Targets, counts: Integers) -> Tree:
        """The partition of the rows with a positive count. Its leaves are yet to be given values."""
        features, order = self._sorted
        order = order.copy() if counts.all() else order.compress((counts > 0).take(order.ravel()))
        order = order.reshape(len(features), -1)
        rows = order.shape[1]
        # Past these, a limit changes nothing, and might not fit the kernel's integers.
        depth = rows if self.max_depth is None else min(self.max_depth, rows)
        limits = min(self.min_leaf, int(counts.sum())), depth
        sample = SortedSample(
            features, order, counts, targets.values, targets.columns, targets.target_error, *limits
        )
        buffers, nodes = _buffers_for(sample, int(targets.columns.max()) + 1), np.zeros(2 * rows + 1, NODE)
        nodes["end"][0] = rows
        split_nodes = dispatch(kernel.split_nodes, self.X.size)
        splitter = _ExactSplitter(sample, buffers, targets.exact)
        done, made, chosen = 0, 1, UNDECIDED
        while done < made:
            done, made, found = split_nodes(sample, buffers, nodes, done, made, chosen)
            chosen = splitter.decide(nodes["start"][done], nodes["end"][done], found) if found else UNDECIDED
        grown = nodes[:made]
        return Tree.level_by_level(grown["feature"].copy(), self.place(grown["below"], grown["above"]))


@dataclass(eq=False)
class _ExactSplitter:
    """Decides, in unbounded integers, the nodes that the kernel leaves undecided."""

    sample: SortedSample
    buffers: GrowthBuffers
    exact: Callable[[], Rationals]

    @cached_property
    def _integers(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.sample.counts.astype(object), self.exact().numerators

    def decide(self, start: int, end: int, found: int) -> int:
        sample, buffers, (counts, units) = self.sample, self.buffers, self._integers
        order = sample.order[:, start:end]
        if sample.target_error:  # Floats that are made afresh for this node may rule out far more cuts.
            shifted = units[order[0]] - units[order[0, 0]]
            if not (largest := np.abs(shifted).max()):
                return NONE
            buffers.amounts[order[0]] = shifted / largest
            target_error = EPSILON * float(sample.counts[order[0]].sum()) ** 0.5
            rescaled = sample._replace(targets=buffers.amounts.copy(), target_error=target_error)
            chosen, found = dispatch(kernel.best_cut, sample.features.size)(rescaled, buffers, start, end)
            if chosen != UNDECIDED:
                return int(chosen)
        space = np.empty(buffers.sums.shape, dtype=object)
        return kernel.best_cut_exactly(
            order, counts, units, sample.columns, buffers.candidates[:found], space
        )


def _buffers_for(sample: SortedSample, width: int) -> GrowthBuffers:
    rows = len(sample.counts)
    return GrowthBuffers(
        np.empty(rows),
        np.empty(rows, np.int64),
        np.empty(rows, np.uint8),
        np.empty(rows, np.uint32),
        np.empty((2, width)),
        np.empty((2, width), np.int64),
        np.empty(sample.order.size, CANDIDATE),  # Few of its pages are ever touched.
    )
