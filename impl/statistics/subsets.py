"""The best way to part a nominal feature's levels in two."""

from functools import cache

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.statistics.kernels import best_of_lines
from treelemma.impl.statistics.sample import Mask

MOST_ENUMERATED_LEVELS = 12
MOST_ORDERINGS = 8


def _sorting_suffices(sizes: Integers, width: int, min_leaf: int) -> bool:
    """With one target column, the best of all splits is a cut in the order of the levels' means."""
    return width == 1 and bool(sizes.min() >= min_leaf)


def is_search_complete(sizes: Integers, width: int, min_leaf: int) -> bool:
    """If not, only cuts in the order of the levels' means are tried, and a better split may exist."""
    return _sorting_suffices(sizes, width, min_leaf) or len(sizes) <= MOST_ENUMERATED_LEVELS


@cache
def _gray_code(levels: int) -> Integers:
    """Moves of one level at a time that visit every split once. The last level stays on the right."""
    return np.array([[[(step & -step).bit_length() - 1 for step in range(1, 1 << levels - 1)]]])


def best_subsets(sums: Floats, sizes: Integers, min_leaf: int) -> tuple[Floats, Mask]:
    """For each k, the best gain and the levels that go left; none go left if no split is allowed.

    sums[k, level, column] is the sum of a centred target column over the level's rows.
    """
    if _sorting_suffices(sizes, sums.shape[2], min_leaf) or len(sizes) > MOST_ENUMERATED_LEVELS:
        means = sums.transpose(0, 2, 1) / sizes
        if sums.shape[2] > MOST_ORDERINGS:
            varied = (means**2 * sizes).sum(axis=2).argsort(axis=1)[:, -MOST_ORDERINGS:]
            means = np.take_along_axis(means, varied[:, :, None], axis=1)
        moves = np.ascontiguousarray(means.argsort(axis=2, kind="stable"))
    else:
        moves = _gray_code(len(sizes))
    best: tuple[Floats, Mask] = best_of_lines(np.ascontiguousarray(sums), sizes, moves, min_leaf)
    return best
