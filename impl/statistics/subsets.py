"""The best way to part a nominal feature's levels in two. Importing this loads Numba."""

from functools import cache

import numpy as np

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.compiling import jit

MOST_ENUMERATED_LEVELS = 12
MOST_ORDERINGS = 8


def _sorting_suffices(sizes: Integers, columns: int, min_leaf: int) -> bool:
    """With one target column, the best of all splits is a cut in the order of the levels' means."""
    return columns == 1 and bool(sizes.min() >= min_leaf)


def is_search_complete(sizes: Integers, columns: int, min_leaf: int) -> bool:
    """If not, only cuts in the order of the levels' means are tried, and a better split may exist."""
    return _sorting_suffices(sizes, columns, min_leaf) or len(sizes) <= MOST_ENUMERATED_LEVELS


@cache
def _gray_code(levels: int) -> Integers:
    """Moves of one level at a time that visit every split once. The last level stays on the right."""
    return np.array([[[(step & -step).bit_length() - 1 for step in range(1, 1 << levels - 1)]]])


def best_subsets(sums: Floats, sizes: Integers, min_leaf: int) -> tuple[Floats, Flags]:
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
    best: tuple[Floats, Flags] = _best_of_each(np.ascontiguousarray(sums), sizes, moves, min_leaf)
    return best


@jit(error_model="numpy")
def _best_of_moves(sums: Floats, sizes: Integers, moves: Integers, min_leaf: int) -> tuple[float, int]:
    """Move levels to the other side in turn, from all on the right: the best gain, and the moves made by then.

    sums[level, column] is centred. If no split on the way is allowed, no move is made.
    """
    rows, left, best, made = sizes.sum(), 0, 0.0, 0
    running, direction = np.zeros(sums.shape[1]), np.ones(len(sizes), dtype=np.int64)
    for step in range(len(moves)):
        level, squares = moves[step], 0.0
        for column in range(len(running)):
            running[column] += direction[level] * sums[level, column]
            squares += running[column] * running[column]
        left += direction[level] * sizes[level]
        direction[level] = -direction[level]
        if min_leaf <= left <= rows - min_leaf and (not made or squares / (left * (rows - left)) > best):
            best, made = squares / (left * (rows - left)), step + 1
    return best, made


@jit()
def _best_of_each(sums: Floats, sizes: Integers, moves: Integers, min_leaf: int) -> tuple[Floats, Flags]:
    """For each k, the best gain on sums[k] by any list of moves in moves[k], and the levels that it puts left."""
    gains, sides = np.zeros(len(sums)), np.zeros((len(sums), len(sizes)), dtype=np.bool_)
    for k in range(len(sums)):
        lists, chosen, length = moves[k % len(moves)], 0, 0
        for each in range(len(lists)):
            gain, made = _best_of_moves(sums[k], sizes, lists[each], min_leaf)
            if made and (not length or gain > gains[k]):
                gains[k], chosen, length = gain, each, made
        for step in range(length):
            sides[k, lists[chosen, step]] = not sides[k, lists[chosen, step]]
    return gains, sides
