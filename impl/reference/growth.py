"""Growing CART's partition. It splits only on positive gain; ties go to the lowest feature, then threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.reference.exact import Rationals
from treelemma.impl.reference.kernel import gains, nodes, suited
from treelemma.impl.reference.kernel.layout import CONTENDER, EPSILON, IN_DOUBT, NODE, NONE, Sample, Scratch
from treelemma.impl.reference.thresholds import midpoints
from treelemma.impl.reference.tree import Tree


class Targets(NamedTuple):
    """What a tree is grown to explain: the fields of the kernel's `Sample`, and the truth behind them."""

    values: Floats
    columns: NDArray[np.uint32]
    exact: Callable[[], Rationals]  # Asked for only at a node that floating point leaves in doubt.
    blur: float = 0.0

    @classmethod
    def of_numbers(cls, values: Floats, exact: Callable[[], Rationals], blur: float = 0.0) -> Self:
        return cls(values.copy(), np.zeros(len(values), np.uint32), exact, blur)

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
        limits = (
            min(self.min_leaf, int(counts.sum())),
            rows if self.max_depth is None else min(self.max_depth, rows),
        )
        sample = Sample(features, order, counts, targets.values, targets.columns, targets.blur, *limits)
        scratch, records = _scratch_for(sample, int(targets.columns.max()) + 1), np.zeros(2 * rows + 1, NODE)
        records["end"][0] = rows
        advance, judge = suited(nodes.advance, self.X.size), _Judge(sample, scratch, targets.exact)
        done, made, chosen = 0, 1, IN_DOUBT
        while done < made:
            done, made, found = advance(sample, scratch, records, done, made, chosen)
            chosen = judge.decide(records["start"][done], records["end"][done], found) if found else IN_DOUBT
        grown = records[:made]
        return Tree.level_by_level(grown["feature"].copy(), self.place(grown["below"], grown["above"]))


@dataclass(eq=False)
class _Judge:
    """Decides, in unbounded integers, the nodes that the kernel leaves in doubt."""

    sample: Sample
    scratch: Scratch
    exact: Callable[[], Rationals]

    @cached_property
    def _integers(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.sample.counts.astype(object), self.exact().numerators

    def decide(self, start: int, end: int, found: int) -> int:
        sample, scratch, (counts, units) = self.sample, self.scratch, self._integers
        order = sample.order[:, start:end]
        if sample.blur:  # Floats that are made afresh for this node may rule out far more cuts.
            shifted = units[order[0]] - units[order[0, 0]]
            if not (largest := np.abs(shifted).max()):
                return NONE
            scratch.amounts[order[0]] = shifted / largest
            blur = EPSILON * float(sample.counts[order[0]].sum()) ** 0.5
            sharper = sample._replace(targets=scratch.amounts.copy(), blur=blur)
            chosen, found = suited(gains.choose, sample.features.size)(sharper, scratch, start, end)
            if chosen != IN_DOUBT:
                return int(chosen)
        space = np.empty(scratch.sums.shape, dtype=object)
        return gains.settle(order, counts, units, sample.columns, scratch.contenders[:found], space)


def _scratch_for(sample: Sample, width: int) -> Scratch:
    rows = len(sample.counts)
    return Scratch(
        np.empty(rows),
        np.empty(rows, np.int64),
        np.empty(rows, np.uint8),
        np.empty(rows, np.uint32),
        np.empty((2, width)),
        np.empty((2, width), np.int64),
        np.empty(sample.order.size, CONTENDER),  # Few of its pages are ever touched.
    )
