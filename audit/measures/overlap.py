"""Whether a table is the training rows, and whether new rows were copied from the data. Neither can always be told."""

from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from treelemma.audit.inputs import AuditDataset
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError

TREES = 8
LEAST_LEAVES = 4  # Fewer could match by chance.
LEVEL = 0.01  # The chance that each test takes an independent sample for a copy.

Keys = NDArray[np.uint64]


def is_training_data(model: Ensemble, rows: Floats, sizes: Integers) -> bool:
    """Whether the rows give the first trees' leaves the very sizes that they stored: in bag, if there are bags."""
    model, bags = model.first_trees(TREES), model.bags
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


def copied_rows(data: AuditDataset, new: AuditDataset) -> int:
    """How many new rows are also rows of the data; or 0, if chance explains them."""
    old_keys, new_keys = _keys(data.rows), _keys(new.rows)
    if np.array_equal(old_keys, new_keys):
        return len(new)
    # A target tells apart rows whose features are alike by chance.
    if data.target is not None and new.target is not None:
        with_targets = _mixed(old_keys, data.target), _mixed(new_keys, new.target)
        if copied := _shared_beyond_chance(*with_targets):
            return copied
    return _shared_beyond_chance(old_keys, new_keys)


def _shared_beyond_chance(old: Keys, new: Keys) -> int:
    """In independent samples, the repeats of a row fall into the two tables at random."""
    _, places, repeats = np.unique(np.concatenate([old, new]), return_inverse=True, return_counts=True)
    in_new = np.bincount(places[len(old) :], minlength=len(repeats))
    is_shared = (in_new > 0) & (in_new < repeats)
    shared = int(in_new[is_shared].sum())
    # A few shared rows may be natural duplicates that a split has parted. But half of the new rows are not, if
    # neither table repeats a row of its own, and the test below cannot show that in a small table.
    if 2 * shared >= len(new) and len(repeats) + np.count_nonzero(is_shared) == len(places):
        return shared
    # Rows that occur equally often are tested together, so that oversampled data cannot hide a copy.
    times, group, rows = np.unique(repeats, return_inverse=True, return_counts=True)
    share = len(new) / len(places)
    chance = np.clip(1 - share**times - (1 - share) ** times, 0, 1)
    p_values = bdtrc(np.bincount(group, is_shared) - 1, rows, chance)
    return shared if p_values.min() * len(times) < LEVEL else 0


def _keys(rows: Floats) -> Keys:
    return reduce(_mixed, rows.T, np.zeros(len(rows), np.uint64))


def _mixed(keys: Keys, column: Floats) -> Keys:
    """Hashes that take in one more column. It is rounded to float32, as a copy may have been on its way."""
    with np.errstate(over="ignore"):
        values = column.astype(np.float32) + np.float32(0)  # Adding 0 turns −0 into 0.
    values[np.isnan(values)] = np.nan  # NaN has many spellings.
    mixed = (keys + values.view(np.uint32) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(mixed ^ (mixed >> np.uint64(32)))
