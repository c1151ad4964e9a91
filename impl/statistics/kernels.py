"""Shuffling, and the gains of shuffled targets, as machine code. Importing this loads Numba.

A target is one column of numbers with mean 0 (`width` 1), or the codes of `width` classes. If a split leaves m of
n rows on the left, and the centred columns sum to s there, it gains Σ s² / (m·(n − m)).
"""

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.compiling import jit
from treelemma.impl.statistics.sample import Mask


def stream(seed: int, *purpose: int) -> NDArray[np.uint64]:
    """The state of a generator for `uniform`. Streams with different purposes are independent."""
    return np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64).astype(np.uint64)


@jit(inline="always")
def uniform(state: NDArray[np.uint64]) -> float:
    """A draw from [0, 1) by SplitMix64. It inlines, which makes a shuffle several times faster than NumPy's."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@jit()
def shuffle_into(block: Floats, values: Floats, state: NDArray[np.uint64]) -> None:
    """Fill each line of the block with an independent, uniform permutation of the values."""
    for k in range(len(block)):
        line = block[k]
        for row in range(len(values)):
            other = np.uint64(np.int64(uniform(state) * (row + 1)))
            line[row] = line[other]
            line[other] = values[row]


@jit(error_model="numpy")
def cut_gains(block: Floats, width: int, gains: Floats) -> None:
    """Set gains[k, m − 1] to the gain of cutting line k after m rows."""
    rows = block.shape[1]
    totals, inverse = np.zeros(width), 1.0 / np.arange(1.0, rows + 1)
    share = 1.0 / rows
    if width > 1:
        for code in block[0]:
            totals[int(code)] += 1
    for k in range(len(block)):
        line, out = block[k], gains[k]
        if width == 1:
            running = 0.0
            for row in range(rows - 1):
                running += line[row]
                out[row] = running * running * inverse[row] * inverse[np.uint64(rows - row - 2)]
            continue
        # The sums of the squared class counts on each side change in one term for each row that moves.
        held, whole = np.zeros(width), 0.0
        for total in totals:
            whole += total * total
        left, right = 0.0, whole
        for row in range(rows - 1):
            place = np.uint64(np.int64(line[row]))
            left += 2 * held[place] + 1
            right -= 2 * (totals[place] - held[place]) - 1
            held[place] += 1
            sides = left * inverse[row] + right * inverse[np.uint64(rows - row - 2)]
            out[row] = (sides - whole * share) * share


@jit()
def greatest_at(gains: Floats, cuts: Integers) -> Floats:
    """Each line's greatest gain among these cuts."""
    best = np.zeros(len(gains))
    for k in range(len(gains)):
        line, highest = gains[k], 0.0
        for cut in cuts:
            if line[np.uint64(cut - 1)] > highest:
                highest = line[np.uint64(cut - 1)]
        best[k] = highest
    return best


@jit(error_model="numpy")
def best_of_moves(sums: Floats, sizes: Integers, moves: Integers, min_leaf: int) -> tuple[float, int]:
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
def best_of_lines(sums: Floats, sizes: Integers, moves: Integers, min_leaf: int) -> tuple[Floats, Mask]:
    """For each k, the best gain on sums[k] by any list of moves in moves[k], and the levels that it puts left."""
    gains, sides = np.zeros(len(sums)), np.zeros((len(sums), len(sizes)), dtype=np.bool_)
    for k in range(len(sums)):
        lists, chosen, length = moves[k % len(moves)], 0, 0
        for each in range(len(lists)):
            gain, made = best_of_moves(sums[k], sizes, lists[each], min_leaf)
            if made and (not length or gain > gains[k]):
                gains[k], chosen, length = gain, each, made
        for step in range(length):
            sides[k, lists[chosen, step]] = not sides[k, lists[chosen, step]]
    return gains, sides
