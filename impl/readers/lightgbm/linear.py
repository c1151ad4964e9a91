"""LightGBM's linear leaves: a constant plus slopes, or the leaf's plain value if a feature of theirs is missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.assembly import joined, offsets
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import require


@dataclass(frozen=True, eq=False)
class Lines:
    """Node n has the terms from `starts[n]` up to `starts[n + 1]`."""

    constant: Floats
    starts: Integers
    feature: Integers
    slope: Floats

    def scores(self, ensemble: Ensemble, rows: Floats) -> Floats:
        scoring, terms = ensemble.scoring, np.diff(self.starts)
        sums = np.zeros((len(rows), scoring.outputs))
        outputs = scoring.first_output[:, None] == np.arange(scoring.outputs)
        for run, leaves in ensemble.blocks(rows):
            values = self.constant[leaves]
            for k in range(terms.max()):
                row, tree = np.nonzero(terms[leaves] > k)
                term = self.starts[leaves[row, tree]] + k
                values[row, tree] += self.slope[term] * rows[run][row, self.feature[term]]
            sums[run] = np.where(np.isnan(values), ensemble.nodes.value[leaves, 0], values) @ outputs
        return sums / scoring.divisor


def lines_of(trees: list[dict[bytes, bytes]], ensemble: Ensemble) -> Lines | None:
    """None if every leaf predicts its plain value."""
    linear = [tree.get(b"is_linear") == b"1" for tree in trees]
    # A linear tree with no slopes still predicts by its constants, not by its leaves' values.
    if not any(
        is_linear and (tree[b"leaf_coeff"].strip() or tree[b"leaf_const"] != tree[b"leaf_value"])
        for tree, is_linear in zip(trees, linear, strict=True)
    ):
        return None

    def column(name: bytes, dtype: Any) -> Any:
        own = (tree[name].split() for tree, is_linear in zip(trees, linear, strict=True) if is_linear)
        return joined((np.array(words, dtype) for words in own), dtype)

    nodes = ensemble.nodes
    leaves = np.flatnonzero(nodes.is_leaf & np.array(linear)[nodes.tree])
    leaves = leaves[np.lexsort((nodes.label[leaves], nodes.tree[leaves]))]
    constant, terms = nodes.value[:, 0].copy(), np.zeros(len(nodes), np.int64)
    constant[leaves], terms[leaves] = column(b"leaf_const", np.float64), column(b"num_features", np.int64)
    feature, slope = column(b"leaf_features", np.int64), column(b"leaf_coeff", np.float64)
    fits = terms.min() >= 0 and terms.sum() == len(feature) == len(slope)
    require(
        fits and ((feature >= 0) & (feature < len(ensemble.features))).all(), "a linear leaf is malformed"
    )
    order = np.argsort(np.repeat(leaves, terms[leaves]), kind="stable")
    return Lines(constant, offsets(terms), feature[order], slope[order])
