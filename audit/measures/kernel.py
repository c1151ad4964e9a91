"""Counting rows as machine code. Importing this loads Numba. Nothing here checks an index."""

from typing import Any

import numpy as np
from numba import uint64

from treelemma.impl.ensemble.kernel import compiled

WORDS = 32
BLOCK = 64 * WORDS  # Rows that go down a tree together, a bit for each.


@compiled
def count_leaves(leaves: Any, sizes: Any) -> None:
    for leaf in leaves:
        sizes[uint64(leaf)] += 1


@compiled
def mark(rows: Any, cuts: Any, starts: Any, bands: Any, masks: Any) -> None:
    """masks[c] = the rows at or below cut c. Each feature's cuts end with NaN, whose mask is its missing rows."""
    masks[:] = 0
    values, places = np.empty(len(rows)), np.empty(len(rows), np.uint64)
    for feature in range(len(starts) - 1):
        first, last = starts[feature], starts[feature + 1] - 1
        if first == last:
            continue
        values[:], places[:], left = rows[:, feature], first, last - first
        # The rows' binary searches run side by side and without branches.
        while left > 1:
            half = uint64(left // 2)
            for row in range(len(rows)):
                places[row] += half * uint64(cuts[places[row] + half - uint64(1)] < values[row])
            left -= left // 2
        low, high = bands[feature]
        for row in range(len(rows)):
            x, place, bit = values[row], places[row], uint64(1) << uint64(row & 63)
            if x != x or low <= x <= high:
                masks[last, row >> 6] |= bit
            elif x <= cuts[place]:
                masks[place, row >> 6] |= bit
        for cut in range(first + 1, last):
            for word in range(WORDS):
                masks[cut, word] |= masks[cut - 1, word]


@compiled
def count_left(rows: int, splits: Any, masks: Any, held: Any, lefts: Any) -> None:
    """Add to lefts[s] the rows that split s sends left. held[k] is the rows at a tree's k-th node."""
    held[0] = 0
    for row in range(rows):
        held[0, row >> 6] |= uint64(1) << uint64(row & 63)
    for number in range(len(splits)):
        split, total = splits[number], uint64(0)
        here, left, right = held[split["node"]], held[split["left"]], held[split["right"]]
        below, missing = masks[split["cut"]], masks[split["missing"]]
        for word in range(len(here)):
            bits = here[word] & (below[word] | missing[word])
            left[word], right[word] = bits, here[word] ^ bits
            # The compiler knows this for a count of the ones.
            bits -= (bits >> uint64(1)) & uint64(0x5555555555555555)
            bits = (bits & uint64(0x3333333333333333)) + ((bits >> uint64(2)) & uint64(0x3333333333333333))
            bits = (bits + (bits >> uint64(4))) & uint64(0x0F0F0F0F0F0F0F0F)
            total += (bits * uint64(0x0101010101010101)) >> uint64(56)
        lefts[number] += total
