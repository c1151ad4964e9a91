"""Whether the data are the rows that the model was grown on. It cannot always be told."""

from itertools import islice

import numpy as np

from treelemma.audit.case import Case
from treelemma.audit.measures.shape import first_trees
from treelemma.impl.errors import InputError

TREES = 8
LEAST_LEAVES = 4  # Fewer could match by chance.


def is_training_data(case: Case) -> bool:
    """Whether the data give the first trees' leaves the very sizes that they stored: in bag, if there are bags."""
    data, model, bags = case.data, first_trees(case.model, TREES), case.model.bags
    nodes = model.nodes
    stored = nodes.weight if nodes.count is None else nodes.count
    if data is None or stored is None or (bags is not None and bags.rows != len(data)):
        return False
    try:
        drawn = None if bags is None else np.array([bag > 0 for bag in islice(bags.counts(), TREES)]).T
    except InputError:
        return False
    sizes = np.zeros(len(nodes), np.int64)
    for run, leaves in model.blocks(data.rows):
        sizes += np.bincount(leaves.ravel("K") if drawn is None else leaves[drawn[run]], minlength=len(nodes))
    if np.array_equal(sizes[nodes.is_leaf], stored[nodes.is_leaf]):
        return True
    # In a booster's first tree, all rows have the same hessian.
    first = np.flatnonzero(nodes.is_leaf[: nodes.starts[1]])
    shares = stored[first] / (stored[first].sum() or 1)
    in_proportion = np.abs(shares * len(data) - sizes[first]).max() < 0.1
    return bool(nodes.count is None and len(first) >= LEAST_LEAVES and in_proportion)
