"""Sending rows through the trees, in batches that threads share."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble import kernel
from treelemma.impl.ensemble.features import Feature
from treelemma.impl.ensemble.layouts import layout_of
from treelemma.impl.ensemble.nodes import Indices, Nodes
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.errors import InputError

CACHE_BYTES = 2**19  # A batch of rows should stay in the second-level cache while the trees pass through it.
MOST_LEAVES = 2**22  # Held by one thread at once.
MOST_ROWS = 4096  # In a batch.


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

        def work(start: int, batch: Floats) -> None:
            self.layout.descend(batch, names, leaves, start)

        self._each_batch(rows, work, threads)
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
        if threads is not None and threads < 1:
            raise InputError(f"threads is {threads}. Give 1 or more, or None for every core.")

        def run(start: int) -> None:
            work(start, np.ascontiguousarray(rows[start : start + self.batch]))

        starts = range(0, len(rows), self.batch)
        pool = ThreadPoolExecutor(threads or cpu_count()) if len(starts) > 1 and threads != 1 else None
        try:
            list(pool.map(run, starts) if pool else map(run, starts))
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)  # So that Ctrl-C waits for one batch, not for all.
