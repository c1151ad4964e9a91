"""Routing and summing as machine code. Importing this loads Numba. Nothing here checks an index."""

from typing import Any

import numpy as np
from numba import uint32, uint64

from treelemma.impl.compiling import jit

# Rows go down a tree side by side and without branches, so that the processor overlaps their loads.
GROUP = 16
compiled = jit(error_model="numpy")


@compiled
def spread(rows: Any, slots: Any, table: Any) -> None:
    """Copy out what the splits read. A missing value becomes -inf, which goes left, or NaN, which goes right."""
    for row in range(len(rows)):
        for place in range(len(slots)):
            slot = slots[place]
            x = rows[row, slot["feature"]]
            table[row, place] = slot["missing"] if x != x or slot["low"] <= x <= slot["high"] else x


@compiled
def descend(
    table: Any, steps: Any, spans: Any, bits: Any, trees: Any, names: Any, leaves: Any, low: int, high: int
) -> None:
    """leaves[tree, low:high] = the names of the leaves. `table` is padded to a whole number of groups."""
    at = np.empty(GROUP, np.uint32)
    width, flat = uint64(table.shape[1]), table.ravel()
    for number in range(len(trees)):
        tree, found = trees[number], leaves[number, low:high]
        for first in range(0, len(found), GROUP):
            at[:] = tree["root"]
            start = uint64(first) * width
            for _ in range(tree["depth"]):
                moved = uint32(0)
                if tree["has_sets"]:
                    for k in range(GROUP):
                        node = at[k]
                        step, span = steps[node], spans[node]
                        x = flat[start + uint64(k) * width + step["slot"]]
                        bit = uint64(span["start"]) + uint64(x) if 0 <= x < span["size"] else uint64(0)
                        listed = (bits[bit >> uint64(3)] >> (bit & uint64(7))) & uint64(1)
                        at[k] = step["right"] - (uint64(x <= step["threshold"]) | listed)
                        moved |= at[k] ^ node
                else:
                    for k in range(GROUP):
                        node = at[k]
                        step = steps[node]
                        x = flat[start + uint64(k) * width + step["slot"]]
                        at[k] = step["right"] - uint32(x <= step["threshold"])
                        moved |= at[k] ^ node
                if not moved:
                    break
            for k in range(min(GROUP, len(found) - first)):
                found[uint64(first + k)] = names[at[k]]


@compiled
def descend_symmetric(
    columns: Any, steps: Any, trees: Any, names: Any, leaves: Any, low: int, high: int
) -> None:
    """As `descend`, where each level has one test, and so gives one bit of the leaf's number for many rows at once."""
    number = np.empty(high - low, np.int64)  # As wide as the floats, so that vectors need no repacking.
    for tree in range(len(trees)):
        root, depth = trees[tree]["root"], trees[tree]["depth"]
        number[:] = 0
        for level in range(0, depth, 2):
            upper = steps[root + (1 << level) - 1]
            x, threshold = columns[upper["slot"]], upper["threshold"]
            if level + 1 == depth:
                for row in range(len(number)):
                    number[row] = 2 * number[row] + (x[row] <= threshold)
            else:
                lower = steps[root + (2 << level) - 1]
                y, second = columns[lower["slot"]], lower["threshold"]
                for row in range(len(number)):
                    number[row] = 4 * number[row] + 2 * (x[row] <= threshold) + (y[row] <= second)
        found, last = leaves[tree, low:high], names[root + (2 << depth) - 2]
        for row in range(len(number)):
            found[row] = last - number[row]


@compiled
def add(leaves: Any, value: Any, first_output: Any, sums: Any) -> None:
    """Add the trees in turn to sums[output, row], in the type of `value` and `sums`."""
    for tree in range(len(leaves)):
        for k in range(value.shape[1]):
            total = sums[first_output[tree] + k]
            for row in range(leaves.shape[1]):
                total[row] += value[uint32(leaves[tree, row]), k]
