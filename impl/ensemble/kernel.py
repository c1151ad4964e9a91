"""Routing, summing and counting as machine code. Importing this loads Numba. Nothing here checks an index."""

from typing import Any

import numpy as np
from numba import uint32, uint64

from treelemma.impl.compiling import jit
from treelemma.impl.ensemble import features

# Rows go down a tree side by side and without branches, so that the processor overlaps their loads.
GROUP = 16
STEPS_IN_LINE = 4  # Of the cache.
STAY = np.int32(0)
WORDS = 32
BLOCK = 64 * WORDS  # Rows that are counted together, a bit for each.
compiled = jit(error_model="numpy")
# Numba's cache watches only this file, so touch it after changing that function.
is_missing = jit(inline="always")(features.is_missing)


@compiled
def spread(rows: Any, slots: Any, table: Any) -> None:
    """Copy out what the splits read. A missing value becomes -inf, which goes left, or NaN, which goes right.

    In a slot that has a code, so does every other value: left if it is that code.
    """
    for place in range(len(slots)):
        slot = slots[place]
        feature, missing, low, high, code = (
            slot["feature"],
            slot["missing"],
            slot["low"],
            slot["high"],
            slot["code"],
        )
        for row in range(len(rows)):
            x = rows[row, feature]
            present = x if code != code else (-np.inf if x == code else np.nan)
            table[row, place] = missing if is_missing(x, low, high) else present


@compiled
def lay_out(nodes: Any, slot_of: Any, steps: Any, trees: Any, place: Any, numbers: Any) -> None:
    """Fill in the steps, the trees' depths, and each node's `place` among the steps, with its inverse `numbers`."""
    starts, left, right, feature, missing_left, threshold = nodes
    depth = np.zeros(np.diff(starts).max(), np.uint32)
    for tree in range(len(trees)):
        root = last = place[starts[tree]] = starts[tree]
        for node in range(root, starts[tree + 1]):
            at = place[node]
            numbers[at], step = node, steps[at]
            step["threshold"], step["slot"], step["right"] = threshold[node], 0, at
            if left[node] >= 0:
                last += 2
                place[left[node]], place[right[node]] = last - 1, last
                depth[last - 1 - root] = depth[last - root] = depth[at - root] + 1
                step["slot"], step["right"] = slot_of[2 * feature[node] + missing_left[node]], last
        trees[tree]["depth"] = depth[: last + 1 - root].max()


@compiled
def descend(
    table: Any, steps: Any, spans: Any, bits: Any, trees: Any, names: Any, leaves: Any, low: int, high: int
) -> None:
    """leaves[tree, low:high] = the names of the leaves. `table` is padded to a whole number of groups."""
    at = np.empty(GROUP, np.uint32)
    width, flat = uint64(table.shape[1]), table.ravel()
    for number in range(len(trees)):
        tree, found = trees[number], leaves[number, low:high]
        if 4 * len(found) * tree["depth"] > tree["end"] - tree["root"]:
            # Reading the tree in order brings it into the cache much sooner than the rows' jumps would.
            touched = uint32(0)
            for node in range(tree["root"], tree["end"], STEPS_IN_LINE):
                touched ^= steps[uint64(node)]["right"] ^ names[uint64(node)]
            found[0] = touched  # Overwritten below. Without it, the compiler would drop the loop.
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
def is_symmetric(nodes: Any, label: Any, code: Any) -> bool:
    """Whether trees of 2**k - 1 nodes come level by level, with one test to a level, and labels in turn."""
    starts, left, right, feature, missing_left, threshold = nodes
    for tree in range(len(starts) - 1):
        root, first, end = starts[tree], starts[tree], starts[tree] + 1
        while end < starts[tree + 1]:
            swapped, alike = left[first] > right[first], True
            for node in range(first, end):
                child = 2 * node + 1 - root
                alike &= (left[node] == child + swapped) & (right[node] == child + 1 - swapped)
                alike &= (feature[node] == feature[first]) & (missing_left[node] == missing_left[first])
                alike &= (threshold[node] == threshold[first]) | (code[node] == code[first])
            if not alike:
                return False
            first, end = end, 2 * end + 1 - root
        for node in range(first, end):
            if label[node] - label[first] != node - first:
                return False
    return True


@compiled
def descend_symmetric(
    columns: Any, tests: Any, depths: Any, names: Any, leaves: Any, low: int, high: int
) -> None:
    """As `descend`, for many rows at once. `names` has each tree's rightmost leaf, and going left moves from it."""
    for tree in range(len(tests)):
        found = leaves[tree, low:high]
        found[:] = names[tree]
        for level in range(0, depths[tree], 2):
            upper, lower = tests[tree, level], tests[tree, level + 1]
            x, x_most, x_move = columns[upper["slot"]], upper["threshold"], upper["move"]
            y, y_most, y_move = columns[lower["slot"]], lower["threshold"], lower["move"]
            for row in range(len(found)):
                found[row] += (x_move if x[row] <= x_most else STAY) + (y_move if y[row] <= y_most else STAY)


@compiled
def add(leaves: Any, value: Any, first_output: Any, sums: Any) -> None:
    """Add the trees in turn to sums[output, row], in the type of `value` and `sums`."""
    for tree in range(len(leaves)):
        for k in range(value.shape[1]):
            total = sums[first_output[tree] + k]
            for row in range(leaves.shape[1]):
                total[row] += value[uint32(leaves[tree, row]), k]


@compiled
def count_leaves(leaves: Any, sizes: Any) -> None:
    for leaf in leaves:
        sizes[uint64(leaf)] += 1


@compiled
def mark(rows: Any, cuts: Any, starts: Any, ranges: Any, masks: Any) -> None:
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
        low, high = ranges[feature]
        for row in range(len(rows)):
            x, place, bit = values[row], places[row], uint64(1) << uint64(row & 63)
            if is_missing(x, low, high):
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
