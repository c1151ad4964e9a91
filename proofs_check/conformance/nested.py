"""Trees as an adapter's `trees` gives them: nested tuples. Scripts quote the first three functions."""

from dataclasses import replace
from typing import Any

import numpy as np

from treelemma.impl.arrays import NONE
from treelemma.impl.ensemble.assembly import Draft, assemble
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import Feature, default_names
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.ensemble.settings import Settings
from treelemma.proofs_check.conformance.adapter import Adapter


def is_split(node: Any) -> bool:
    return isinstance(node, tuple) and len(node) == 4


def leaf_depths(node: Any) -> list[int]:
    return [1 + depth for child in node[2:] for depth in leaf_depths(child)] if is_split(node) else [0]


def descend(node: Any, x: Any, strict: bool, path: str = "") -> tuple[str, Any]:
    if not is_split(node):
        return path, node
    left = x[node[0]] < node[1] if strict else x[node[0]] <= node[1]
    return descend(node[2 if left else 3], x, strict, path + ("L" if left else "R"))


def completed(adapter: Adapter, width: int) -> Adapter:
    """The adapter, with all that follows from its `trees`."""
    if (trees := adapter.trees) is None:
        return adapter
    strict = adapter.goes_left == "<"
    return replace(
        adapter,
        read=lambda model: _shape(list(trees(model)), width, strict),
        leaves=adapter.leaves
        or (
            lambda model, X: np.transpose([[descend(root, x, strict)[0] for x in X] for root in trees(model)])
        ),
        tree_outputs=adapter.tree_outputs
        or (lambda model, X: [[descend(root, x, strict)[1] for x in X] for root in trees(model)]),
        quoted={
            "depths": lambda model: [max(leaf_depths(root)) for root in trees(model)],
            "leaf_counts": lambda model: [len(leaf_depths(root)) for root in trees(model)],
        },
    )


def _shape(roots: list[Any], width: int, strict: bool) -> Ensemble:
    """The partitions alone: the values are NaN."""
    records, sizes = [], []
    for root in roots:
        nodes = [root]
        for node in nodes:  # The list grows as it is walked.
            records.append(
                (*node[:2], len(nodes), len(nodes) + 1) if is_split(node) else (NONE, 0, NONE, NONE)
            )
            nodes += node[2:] if is_split(node) else ()
        sizes.append(len(nodes))
    feature, threshold, left, right = map(np.array, zip(*records, strict=True))
    draft = Draft(
        sizes=np.array(sizes),
        left=left,
        right=right,
        feature=feature,
        threshold=threshold.astype(np.float64),
        missing_left=np.zeros(len(left), np.bool_),
        value=np.zeros(len(left)),
    )
    shape = assemble(draft, lambda stated: np.nextafter(stated, -np.inf) if strict else stated)
    return Ensemble(
        library="an adapter",
        estimator="trees",
        features=tuple(Feature(name=name) for name in default_names(width)),
        named=False,
        nodes=replace(shape, value=shape.value + np.nan),
        scoring=Scoring(base=np.zeros(1), first_output=np.zeros(len(roots), np.int64)),
        settings=Settings(known=False),
    )
