"""Whether the data are the rows that the model was grown on. It cannot always be told."""

from itertools import islice

import numpy as np

from treelemma.audit.measures.shape import first_trees
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError

TREES = 8
LEAST_LEAVES = 4  # Fewer could match by chance.


def is_training_data(model: Ensemble, rows: Floats, sizes: Integers) -> bool:
    """Whether the rows give the first trees' leaves the very sizes that they stored: in bag, if there are bags."""
    model, bags = first_trees(model, TREES), model.bags
    nodes, sizes = model.nodes, sizes[: len(model.nodes)]
    stored = nodes.weight if nodes.count is None else nodes.count
    if stored is None or (bags is not None and bags.rows != len(rows)):
        return False
    if np.count_nonzero(nodes.is_leaf & (nodes.depth > 0)) < LEAST_LEAVES:
        return False
    if bags is not None:
        try:
            drawn = np.array([bag > 0 for bag in islice(bags.counts(), TREES)]).T
        except InputError:
            return False
        sizes = np.zeros(len(nodes), np.int64)
        for run, leaves in model.blocks(rows):
            sizes += np.bincount(leaves[drawn[run]], minlength=len(nodes))
    if np.array_equal(sizes[nodes.is_leaf], stored[nodes.is_leaf]):
        return True
    # In a booster's first tree, all rows have the same hessian.
    first = np.flatnonzero(nodes.is_leaf[: nodes.starts[1]])
    shares = stored[first] / (stored[first].sum() or 1)
    in_proportion = np.abs(shares * len(rows) - sizes[first]).max() < 0.1
    return bool(nodes.count is None and len(first) >= LEAST_LEAVES and in_proportion)
