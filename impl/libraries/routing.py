"""The trees laid out for the kernel, and the sharing of rows among threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

from treelemma.impl.errors import InputError
from treelemma.impl.libraries import kernel
from treelemma.impl.libraries.assembly import offsets, set_spans
from treelemma.impl.libraries.features import Feature
from treelemma.impl.libraries.nodes import Indices, Nodes
from treelemma.impl.models.tree import Floats

STEP = np.dtype([("threshold", "f8"), ("slot", "u4"), ("right", "u4")], align=True)
SPAN = np.dtype([("start", "u4"), ("size", "u4")], align=True)
SLOT = np.dtype([("feature", "i8"), ("missing", "f8"), ("low", "f8"), ("high", "f8")], align=True)
TREE = np.dtype([("root", "u4"), ("depth", "u4"), ("has_sets", "?")], align=True)
CACHE_BYTES = 2**19  # A batch of rows should stay in the second-level cache while the trees pass through it.
MOST_LEAVES = 2**22  # Held by one thread at once.


class Router:
    """Siblings lie side by side, so a step is `right - goes_left`. A leaf steps to itself.

    A slot is a feature and the way that its missing values go, so the kernel never tests for them.
    """

    def __init__(self, nodes: Nodes, features: Sequence[Feature]) -> None:
        splits = np.flatnonzero(~nodes.is_leaf)
        place = np.empty(len(nodes), np.uint32)
        rights = 2 * np.arange(len(splits)) + nodes.tree[splits] + 2
        place[nodes.roots], place[nodes.left[splits]], place[nodes.right[splits]] = (
            nodes.roots,
            rights - 1,
            rights,
        )
        self.numbers = np.empty(len(nodes), np.int32)
        self.numbers[place] = np.arange(len(nodes))
        self.labels = nodes.label[self.numbers]

        keys = 2 * nodes.feature[splits] + nodes.missing_left[splits]
        used = np.bincount(keys, minlength=1) > 0
        used[0] |= not len(splits)  # Leaves read slot 0.
        self.slots = np.array([_slot(features, int(key)) for key in np.flatnonzero(used)], SLOT)

        self.steps = np.zeros(len(nodes), STEP)
        self.steps["threshold"], self.steps["right"] = nodes.threshold[self.numbers], np.arange(len(nodes))
        self.steps["right"][place[splits]] = rights
        self.steps["slot"][place[splits]] = (np.cumsum(used) - 1)[keys]

        self.trees = np.zeros(len(nodes.roots), TREE)
        self.trees["root"], self.trees["depth"] = nodes.roots, nodes.tree_depths
        self._lay_out_sets(nodes, place[nodes.sets.nodes])
        self.symmetric = self._is_symmetric(nodes)
        rows = min(CACHE_BYTES // (8 * len(self.slots)), MOST_LEAVES // len(self.trees), 4096)
        self.batch = max(rows // kernel.GROUP, 1) * kernel.GROUP

    def _lay_out_sets(self, nodes: Nodes, places: np.typing.NDArray[np.uint32]) -> None:
        sets, sizes = nodes.sets, set_spans(nodes.sets)
        starts = offsets(sizes) + 1  # Bit 0 stays clear, for values that are in no set.
        self.spans = np.zeros(len(nodes) if len(places) else 0, SPAN)
        self.spans["start"][places], self.spans["size"][places] = starts[:-1], sizes
        members = np.repeat(starts[:-1], np.diff(sets.starts)) + sets.codes
        self.bits = np.zeros(starts[-1] // 8 + 1, np.uint8)
        np.bitwise_or.at(self.bits, members >> 3, (1 << (members & 7)).astype(np.uint8))
        self.steps["threshold"][places] = -np.inf  # Only a missing value can be that low.
        self.trees["has_sets"][nodes.tree[sets.nodes]] = True

    def _is_symmetric(self, nodes: Nodes) -> bool:
        """Whether every tree is full and listed level by level, with one test to a level, as CatBoost's are."""
        if len(nodes.sets.nodes) or (nodes.leaf_counts != np.exp2(self.trees["depth"].clip(max=32))).any():
            return False
        in_order = np.array_equal(self.numbers, np.arange(len(nodes)))
        slots, thresholds = self.steps["slot"], nodes.threshold
        same_test = (slots[1:] == slots[:-1]) & (thresholds[1:] == thresholds[:-1])
        follows = np.where(nodes.is_leaf[1:], np.diff(nodes.label) == 1, same_test)
        new_level = (np.diff(nodes.depth) == 1) | (nodes.depth[1:] == 0)
        return in_order and bool((new_level | (follows & (np.diff(nodes.depth) == 0))).all())

    def descend(self, rows: Floats, names: Indices, leaves: Indices, start: int = 0) -> None:
        """Fill leaves[tree, start:] with those that a batch reaches, named by `numbers` or by `labels`."""
        padded, slots = -(-len(rows) // kernel.GROUP) * kernel.GROUP, len(self.slots)
        table = np.zeros((slots, padded)).T if self.symmetric else np.zeros((padded, slots))
        kernel.spread(np.ascontiguousarray(rows), self.slots, table)
        output = (self.trees, names, leaves, start, start + len(rows))
        if self.symmetric:
            kernel.descend_symmetric(table.T, self.steps, *output)
        else:
            kernel.descend(table, self.steps, self.spans, self.bits, *output)

    def each_batch(self, rows: int, work: Callable[[slice], None], threads: int | None) -> None:
        batches = [slice(start, start + self.batch) for start in range(0, rows, self.batch)]
        if threads is not None and threads < 1:
            raise InputError(f"threads is {threads}. Give 1 or more, or None for every core.")
        pool = ThreadPoolExecutor(threads or cpu_count()) if len(batches) > 1 and threads != 1 else None
        try:
            list(pool.map(work, batches) if pool else map(work, batches))
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)  # So that Ctrl-C waits for one batch, not for all.


def _slot(features: Sequence[Feature], key: int) -> tuple[int, float, float, float]:
    feature, missing_left = divmod(key, 2)
    low, high = features[feature].missing_range or (np.nan, np.nan)
    return feature, -np.inf if missing_left else np.nan, low, high
