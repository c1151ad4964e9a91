"""How many rows of a table reach each leaf. Memory does not grow with the table. Importing this loads Numba."""

from collections.abc import Callable

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble import kernel
from treelemma.impl.ensemble.assembly import offsets
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import missing_ranges
from treelemma.impl.ensemble.routing import in_threads

SPLIT = np.dtype([(name, "u4") for name in ("node", "left", "right", "cut", "missing")])
# Past these, following each row down is quicker than taking 64 rows at a time to every node.
MOST_NODES_IN_A_TREE, MOST_CUTS = 2_500, 30_000
RUN = 16 * kernel.BLOCK


def leaf_sizes(model: Ensemble, rows: Floats, tell: Callable[[int], None] = lambda done: None) -> Integers:
    """For each node: its rows if it is a leaf, else 0. `tell` hears how many rows are done."""
    nodes = model.nodes
    if not len(nodes.sets.nodes) and np.diff(nodes.starts).max() <= MOST_NODES_IN_A_TREE:
        cuts = [np.append(model.thresholds(feature), np.nan) for feature in range(len(model.features))]
        if sum(map(len, cuts)) <= MOST_CUTS:
            return _by_bits(model, cuts, rows, tell)
    sizes = np.zeros(len(nodes), np.int64)
    for run, leaves in model.blocks(rows):
        kernel.count_leaves(leaves.T.ravel(), sizes)
        tell(run.stop)
    return sizes


def _by_bits(model: Ensemble, cuts: list[Floats], rows: Floats, tell: Callable[[int], None]) -> Integers:
    nodes, starts, joined = model.nodes, offsets(list(map(len, cuts))), np.concatenate(cuts)
    inner, cut = np.flatnonzero(~nodes.is_leaf), np.zeros(len(nodes), np.int64)
    for feature, own in enumerate(cuts):
        at = model.splits(feature)
        cut[at] = starts[feature] + own.searchsorted(nodes.threshold[at])
    splits, root = np.empty(len(inner), SPLIT), nodes.roots[nodes.tree[inner]]
    for name, node in ("node", inner), ("left", nodes.left[inner]), ("right", nodes.right[inner]):
        splits[name] = node - root
    splits["cut"] = cut[inner]
    splits["missing"] = np.where(nodes.missing_left[inner], starts[nodes.feature[inner] + 1] - 1, cut[inner])
    ranges = missing_ranges(model.features)

    def count(start: int) -> Integers:
        masks = np.empty((len(joined), kernel.WORDS), np.uint64)
        held = np.empty((np.diff(nodes.starts).max(), kernel.WORDS), np.uint64)
        lefts = np.zeros(len(inner), np.uint64)
        for first in range(start, min(start + RUN, len(rows)), kernel.BLOCK):
            block = np.array(rows[first : first + kernel.BLOCK], order="C")
            kernel.mark(block, joined, starts, ranges, masks)
            kernel.count_left(len(block), splits, masks, held, lefts)
        return lefts.astype(np.int64)

    sizes, sent_left = np.zeros(len(nodes), np.int64), np.zeros(len(inner), np.int64)
    for done, counts in enumerate(in_threads(count, range(0, len(rows), RUN), None), 1):
        sent_left += counts
        tell(min(done * RUN, len(rows)))
    sizes[nodes.left[inner]], sizes[nodes.roots] = sent_left, len(rows)
    for level in nodes.levels():
        sizes[nodes.right[level]] = sizes[level] - sizes[nodes.left[level]]
    return sizes * nodes.is_leaf
