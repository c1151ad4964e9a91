"""The best cut for each vector of a group.

A cut's score is the sum, over both sides and all channels, of total² ÷ size; the gain rises with it. While
the amounts are small integers, a score is one correctly rounded division of exact numbers, and two scores
compare as their fractions do. Otherwise any vector with a close call is decided again in long integers.
"""

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.enumeration.kernel.layout import LIMB_BITS, Record, Sample, Scratch


def lanes_of(tile: Record, members: NDArray[np.uint32]) -> int:
    """How many members there are, as a constant if the tile has only one lane."""
    return 1 if len(tile["size"]) == 1 else len(members)


def gather(tile: Record, counts: NDArray[np.uint8], members: NDArray[np.uint32], held: int) -> None:
    """Lay the members' counts of the node's rows side by side."""
    count, size, lanes = tile["count"], tile["size"], lanes_of(tile, members)
    for lane in range(lanes):
        size[lane] = 0
    for index in range(held):
        place = tile["place"][tile["rows"][index]]
        for lane in range(lanes):
            count[place, lane] = counts[place, members[lane]]
        for lane in range(lanes):
            size[lane] += count[place, lane]


def score(
    sample: Sample, scratch: Scratch, tile: Record, members: NDArray[np.uint32], held: int, steps: int
) -> None:
    """Leave each lane's first best cut in `choice`, or 0 if no cut gains."""
    count, total, left, size, squares = (
        tile["count"],
        tile["total"],
        tile["left"],
        tile["size"],
        tile["squares"],
    )
    left_size, left_squares, right_squares = tile["left_size"], tile["left_squares"], tile["right_squares"]
    best, runner_up, choice = tile["best"], tile["runner_up"], tile["choice"]
    lanes = lanes_of(tile, members)
    for lane in range(lanes):
        squares[lane] = 0
    channels = 0
    for index in range(held):
        row = tile["rows"][index]
        place, channel, amount = tile["place"][row], sample.channel[row], sample.amount[row]
        if not (channels >> channel) & 1:
            channels |= 1 << channel
            for lane in range(lanes):
                total[channel, lane] = 0
        for lane in range(lanes):
            added = count[place, lane] * amount
            squares[lane] += added * (2 * total[channel, lane] + added)
            total[channel, lane] += added
    for lane in range(lanes):
        best[lane], runner_up[lane], choice[lane] = squares[lane] / size[lane], -np.inf, 0

    least = float(sample.min_leaf)
    for step in range(steps):
        row, cut = scratch.steps[step, 0], scratch.steps[step, 1]
        if row < 0:
            for lane in range(lanes):
                left_size[lane], left_squares[lane], right_squares[lane] = 0, 0, squares[lane]
            channels = 0
            continue
        place, channel, amount = tile["place"][row], sample.channel[row], sample.amount[row]
        begun = float((channels >> channel) & 1)  # Else `left` holds what an earlier sweep put there.
        channels |= 1 << channel
        for lane in range(lanes):
            moved, before = count[place, lane] * amount, left[channel, lane] * begun
            left_size[lane] += count[place, lane]
            left_squares[lane] += moved * (2 * before + moved)
            right_squares[lane] -= moved * (2 * (total[channel, lane] - before) - moved)
            left[channel, lane] = before + moved
        if cut:
            for lane in range(lanes):
                low, high = left_size[lane], size[lane] - left_size[lane]
                value = (left_squares[lane] * high + right_squares[lane] * low) / (low * high)
                value = value if (low >= least) & (high >= least) else -np.inf
                leader, second, better = best[lane], runner_up[lane], value > best[lane]
                beaten = leader if better else value
                runner_up[lane] = beaten if beaten > second else second
                choice[lane] = cut if better else choice[lane]
                best[lane] = value if better else leader


def choose_exactly(sample: Sample, scratch: Scratch, tile: Record, lane: int, held: int, cuts: int) -> int:
    """One lane's first best cut for regression, whose gain is proportional to imbalance² ÷ (left × right)."""
    imbalance, limbs = scratch.digits, sample.limbs.shape[1]  # Row 0 is the best cut's, row 1 this cut's.
    for limb in range(limbs):
        imbalance[0, limb] = 0
    chosen, chosen_sizes, size = 0, 1, int(tile["size"][lane])
    for cut in range(1, cuts + 1):
        left, low = scratch.cuts[cut]["left"], 0
        for index in range(held):
            row = tile["rows"][index]
            low += int(tile["count"][tile["place"][row], lane]) * ((left >> row) & 1)
        if low < sample.min_leaf or size - low < sample.min_leaf:
            continue
        for limb in range(limbs):
            imbalance[1, limb] = 0
        for index in range(held):
            row = tile["rows"][index]
            factor = int(tile["count"][tile["place"][row], lane]) * (size * ((left >> row) & 1) - low)
            for limb in range(limbs):
                imbalance[1, limb] += factor * sample.limbs[row, limb]
        # Long multiplication of best² × these sizes − this² × best sizes; its last carry has its sign.
        sizes, carry = low * (size - low), 0
        for column in range(2 * limbs - 1):
            for limb in range(max(0, column - limbs + 1), min(limbs, column + 1)):
                carry += imbalance[0, limb] * imbalance[0, column - limb] * sizes
                carry -= imbalance[1, limb] * imbalance[1, column - limb] * chosen_sizes
            carry >>= LIMB_BITS
        if carry < 0:
            chosen, chosen_sizes = cut, sizes
            for limb in range(limbs):
                imbalance[0, limb] = imbalance[1, limb]
    return chosen
