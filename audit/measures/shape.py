"""Walks over the trees that several measures share."""

from dataclasses import fields, replace

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.nodes import CategorySets, Nodes


def levels(nodes: Nodes) -> list[Integers]:
    """The splits at each depth, from the roots down."""
    found, level = [], nodes.roots
    while len(level := level[~nodes.is_leaf[level]]):
        found.append(level)
        level = np.column_stack([nodes.left[level], nodes.right[level]]).ravel().astype(np.int64)
    return found


def summed_up(nodes: Nodes, at_leaves: Floats) -> Floats:
    """For each node, the sum over the leaves below it."""
    sums = at_leaves.astype(np.float64)
    for level in reversed(levels(nodes)):
        sums[level] = sums[nodes.left[level]] + sums[nodes.right[level]]
    return sums


def first_trees(model: Ensemble, count: int) -> Ensemble:
    """The model cut short. Its nodes keep their numbers."""
    if count >= model.tree_count:
        return model
    nodes, end = model.nodes, model.nodes.starts[count]
    held = {entry.name: getattr(nodes, entry.name) for entry in fields(nodes) if entry.name != "starts"}
    columns = {name: column[:end] for name, column in held.items() if isinstance(column, np.ndarray)}
    sets, kept = nodes.sets, nodes.sets.nodes.searchsorted(end)
    sets = CategorySets(sets.nodes[:kept], sets.starts[: kept + 1], sets.codes[: sets.starts[kept]])
    return replace(
        model,
        nodes=Nodes(**{**columns, "starts": nodes.starts[: count + 1], "sets": sets}),  # type: ignore[arg-type]
        scoring=replace(model.scoring, first_output=model.scoring.first_output[:count]),
    )
