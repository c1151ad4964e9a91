"""Sending rows through the trees: laid out for the kernels, in batches that threads share.

A slot is a column as the splits read it: see `kernel.spread`.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble import kernel
from treelemma.impl.ensemble.assembly import offsets, set_spans
from treelemma.impl.ensemble.features import Feature, missing_ranges
from treelemma.impl.ensemble.nodes import Indices, Nodes
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.errors import InputError

CACHE_BYTES = 2**19  # A batch of rows should stay in the second-level cache while the trees pass through it.
MOST_LEAVES = 2**22  # Held by one thread at once.
MOST_ROWS = 4096  # In a batch.

SLOT = np.dtype(
    [("feature", "i8"), ("missing", "f8"), ("low", "f8"), ("high", "f8"), ("code", "f8")], align=True
)
STEP = np.dtype([("threshold", "f8"), ("slot", "u4"), ("right", "u4")], align=True)
SPAN = np.dtype([("start", "u4"), ("size", "u4")], align=True)
TREE = np.dtype([("root", "u4"), ("end", "u4"), ("depth", "u4"), ("has_sets", "?")], align=True)
TEST = np.dtype([("threshold", "f8"), ("slot", "u4"), ("move", "i4")], align=True)


def layout_of(nodes: Nodes, features: Sequence[Feature]) -> "GeneralLayout | SymmetricLayout":
    sizes, sets = np.diff(nodes.starts), nodes.sets
    if not (sizes & (sizes + 1)).any() and (np.diff(sets.starts) == 1).all():
        code = np.full(len(nodes), np.nan)
        code[sets.nodes] = sets.codes
        if kernel.is_symmetric(_arrays(nodes), nodes.label, code):
            return SymmetricLayout(nodes, features, code)
    return GeneralLayout(nodes, features)


class GeneralLayout:
    """Siblings lie side by side, so a step is `right - goes_left`. A leaf steps to itself."""

    def __init__(self, nodes: Nodes, features: Sequence[Feature]) -> None:
        # The last two take the leaves, whose feature is NONE.
        used = np.zeros(2 * len(features) + 2, np.bool_)
        used[2 * nodes.feature + nodes.missing_left] = True
        used[0] |= not used[:-2].any()  # Leaves read slot 0.
        self.slots = _slots(features, np.flatnonzero(used[:-2]), np.nan)
        self.steps, self.trees = np.empty(len(nodes), STEP), np.zeros(len(nodes.roots), TREE)
        self.trees["root"], self.trees["end"] = nodes.roots, nodes.starts[1:]
        place, self.numbers = np.empty(len(nodes), np.int32), np.empty(len(nodes), np.int32)
        kernel.lay_out(_arrays(nodes), np.cumsum(used) - 1, self.steps, self.trees, place, self.numbers)
        self.labels = nodes.label.take(self.numbers)
        self._lay_out_sets(nodes, place[nodes.sets.nodes])

    def _lay_out_sets(self, nodes: Nodes, places: Indices) -> None:
        sets, sizes = nodes.sets, set_spans(nodes.sets)
        starts = offsets(sizes) + 1  # Bit 0 stays clear, for values that are in no set.
        self.spans = np.zeros(len(nodes) if len(places) else 0, SPAN)
        self.spans["start"][places], self.spans["size"][places] = starts[:-1], sizes
        members = np.repeat(starts[:-1], np.diff(sets.starts)) + sets.codes
        self.bits = np.zeros(starts[-1] // 8 + 1, np.uint8)
        np.bitwise_or.at(self.bits, members >> 3, (1 << (members & 7)).astype(np.uint8))
        self.steps["threshold"][places] = -np.inf  # Only a missing value can be that low.
        self.trees["has_sets"][np.searchsorted(nodes.starts, sets.nodes, side="right") - 1] = True

    def descend(self, rows: Floats, names: Indices, leaves: Indices, start: int) -> None:
        """Fill leaves[tree, start:] with those that the rows reach, named by `numbers` or by `labels`."""
        table = np.zeros((-(-len(rows) // kernel.GROUP) * kernel.GROUP, len(self.slots)))
        kernel.spread(rows, self.slots, table)
        kernel.descend(
            table, self.steps, self.spans, self.bits, self.trees, names, leaves, start, start + len(rows)
        )


class SymmetricLayout:
    """Full trees with one test to a level, as CatBoost's are. `code` is the one category of each split that has one."""

    def __init__(self, nodes: Nodes, features: Sequence[Feature], code: Floats) -> None:
        self.depths = np.log2(nodes.leaf_counts).round().astype(np.int64)
        # Levels are taken in pairs, so a test that moves nothing may follow a tree's last.
        self.tests = np.zeros((len(self.depths), self.depths.max() + 1), TEST)
        tree, level = np.nonzero(np.arange(self.depths.max()) < self.depths[:, None])
        first = nodes.roots[tree] + (1 << level) - 1

        keys, codes = 2 * nodes.feature[first] + nodes.missing_left[first], code[first]
        kinds = (keys.astype(np.int64) << 32) + np.nan_to_num(codes).astype(np.int64)
        _, examples, slot = np.unique(kinds, return_index=True, return_inverse=True)
        self.slots = _slots(features, keys[examples], codes[examples])
        # Going left moves back by the leaves under one child; or on by them, if the left child is listed second.
        move = (nodes.left[first] - nodes.right[first]) << (self.depths[tree] - 1 - level)
        self.tests["slot"][tree, level], self.tests["move"][tree, level] = slot, move
        self.tests["threshold"][tree, level] = np.fmax(nodes.threshold[first], -np.inf)
        self.numbers = (nodes.starts[1:] - 1 - self.tests["move"].clip(min=0).sum(axis=1)).astype(np.int32)
        self.labels = nodes.label[self.numbers]

    def descend(self, rows: Floats, names: Indices, leaves: Indices, start: int) -> None:
        columns = np.empty((len(self.slots), len(rows)))
        kernel.spread(rows, self.slots, columns.T)
        kernel.descend_symmetric(columns, self.tests, self.depths, names, leaves, start, start + len(rows))


def _arrays(nodes: Nodes) -> tuple[NDArray[Any], ...]:
    return nodes.starts, nodes.left, nodes.right, nodes.feature, nodes.missing_left, nodes.threshold


def _slots(features: Sequence[Feature], keys: NDArray[Any], codes: Floats | float) -> NDArray[Any]:
    """A key is twice the feature, and one more if missing values go left."""
    slots = np.zeros(len(keys), SLOT)
    slots["feature"], slots["missing"], slots["code"] = keys // 2, np.where(keys % 2, -np.inf, np.nan), codes
    slots["low"], slots["high"] = missing_ranges(features)[slots["feature"]].T
    return slots


class Router:
    def __init__(self, nodes: Nodes, features: Sequence[Feature], scoring: Scoring) -> None:
        self.nodes, self.scoring, self.layout = nodes, scoring, layout_of(nodes, features)
        self.trees, slots = len(nodes.roots), max(len(self.layout.slots), 1)
        rows = min(CACHE_BYTES // (8 * slots), MOST_LEAVES // self.trees, MOST_ROWS)
        self.batch = max(rows // kernel.GROUP, 1) * kernel.GROUP

    def leaves(self, rows: Floats, threads: int | None, *, labelled: bool = False) -> Indices:
        """[row, tree]: the leaves' places in the nodes, or their labels."""
        leaves = np.empty((self.trees, len(rows)), np.int32)
        names = self.layout.labels if labelled else self.layout.numbers
        self._each_batch(rows, lambda start, batch: self.layout.descend(batch, names, leaves, start), threads)
        return leaves.T

    def scores(self, rows: Floats, threads: int | None) -> Floats:
        scoring, values = self.scoring, self._values
        scores = np.empty((len(rows), scoring.outputs))

        def work(start: int, batch: Floats) -> None:
            sums = np.repeat(scoring.base.astype(scoring.dtype)[:, None], len(batch), axis=1)
            kernel.add(self.leaves(batch, 1).T, values, scoring.first_output, sums)
            scores[start : start + len(batch)] = sums.T / scoring.divisor

        self._each_batch(rows, work, threads)
        return scores

    @cached_property
    def _values(self) -> NDArray[Any]:
        return np.ascontiguousarray(self.nodes.value, self.scoring.dtype)

    def _each_batch(self, rows: Floats, work: Callable[[int, Floats], None], threads: int | None) -> None:
        def run(start: int) -> None:
            work(start, np.ascontiguousarray(rows[start : start + self.batch]))

        list(in_threads(run, range(0, len(rows), self.batch), threads))


def in_threads(work: Callable[[int], Any], starts: range, threads: int | None) -> Iterator[Any]:
    if threads is not None and threads < 1:
        raise InputError(f"threads is {threads}. Give 1 or more, or None for every core.")
    pool = ThreadPoolExecutor(threads or cpu_count()) if len(starts) > 1 and threads != 1 else None
    try:
        yield from pool.map(work, starts) if pool else map(work, starts)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)  # So that Ctrl-C waits for one batch, not for all.
