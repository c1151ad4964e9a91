"""What a group's trees say at a leaf whose rows differ in target."""

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.enumeration.kernel.layout import MAJORITY, Integers, Record, Sample, Scratch
from treelemma.impl.enumeration.kernel.scores import lanes_of


def deposit(scratch: Scratch, filled: int, outcome: int, weight: int) -> int:
    """Add weight to an outcome's bin; return how many bins are in use."""
    scratch.filled[filled] = outcome
    filled += int(scratch.bins[outcome] == 0)
    scratch.bins[outcome] += weight
    return filled


def bin_classes(
    sample: Sample,
    scratch: Scratch,
    tile: Record,
    weights: Integers,
    members: NDArray[np.uint32],
    held: int,
    filled: int,
) -> int:
    """Deposit each gathered lane's weight on its outcome; return how many bins are in use."""
    count, rows, place, lanes = tile["count"], tile["rows"], tile["place"], lanes_of(tile, members)
    drawn, most, outcomes = tile["left_size"], tile["best"], tile["choice"]
    for lane in range(lanes):
        drawn[lane], most[lane], outcomes[lane] = 0, 0, 0
    for label in range(len(sample.histogram_rank)):
        for index in range(held):
            if sample.label[rows[index]] == label:
                own = place[rows[index]]
                for lane in range(lanes):
                    drawn[lane] += count[own, lane]
        if sample.mode == MAJORITY:
            for lane in range(lanes):
                ahead = drawn[lane] > most[lane]
                outcomes[lane] = label if ahead else outcomes[lane]
                most[lane] = drawn[lane] if ahead else most[lane]
                drawn[lane] = 0
        else:
            for lane in range(lanes):
                outcomes[lane] += sample.histogram_rank[label, int(drawn[lane])]
    for lane in range(lanes):
        filled = deposit(scratch, filled, outcomes[lane], weights[members[lane]])
    return filled


def bin_products(
    sample: Sample,
    scratch: Scratch,
    tile: Record,
    weights: Integers,
    members: NDArray[np.uint32],
    held: int,
    filled: int,
) -> int:
    """Deposit each gathered lane's weight times each product of two counts; return how many bins are in use."""
    rows, counts, bins = tile["rows"], tile["sorted"], scratch.bins
    pairs = len(sample.label) * (len(sample.label) + 1) // 2
    for lane in range(len(members)):
        base, weight = (int(tile["size"][lane]) - 1) * pairs, weights[members[lane]]
        # Every count is positive, so the bins of one leaf size all fill at once.
        fresh = bins[base + rows[0] * (rows[0] + 3) // 2] == 0
        for high in range(held):
            counts[high] = int(tile["count"][tile["place"][rows[high]], lane])
            start, weighted = base + (rows[high] * (rows[high] + 1) >> 1), weight * counts[high]
            for low in range(high + 1):
                bins[np.uint64(start + rows[low])] += weighted * counts[low]
            if fresh:
                for low in range(high + 1):
                    scratch.filled[filled] = start + rows[low]
                    filled += 1
    return filled
