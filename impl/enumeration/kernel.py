"""Grows the tree of every count vector, and tallies what each tree says at each point.

Vectors with the same support (the rows drawn at least once) have the same candidate cuts, the same
thresholds and the same pure nodes. So they go down the tree together: at each node the group is scored side
by side, sorted by winning cut, and each part goes on. Everything but the scores is found once for a group.
A subsample is alone in its group; `merge` shares its work instead.

The code is plain Python that Numba can compile. Sets of rows and of points are bit masks.
"""

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Integers
from treelemma.impl.enumeration.encoding import (
    BIT_PLACE,
    LANES,
    LIMB_BITS,
    MAJORITY,
    PRODUCTS,
    SLOTS,
    SPLITS,
    EncodedSample,
    Record,
    WalkBuffers,
)

Group = NDArray[np.uint32]  # Vectors of one support, by number.


def walk_supports(
    sample: EncodedSample, buffers: WalkBuffers, tile: Record, support: int, supports: int
) -> None:
    """Go through this support and the next ones of its size, adding to the tally."""
    whole = 0
    for weight in buffers.weights:
        whole += weight
    root = buffers.stack[0]
    for done in range(supports):
        if not len(buffers.waiting):  # Merged nodes come from any support, but all their counts are 1.
            held = 0
            for row in range(len(sample.label)):
                tile["place"][row] = held
                held += (support >> row) & 1
        root["rows"], root["points"], root["depth"], root["weight"] = support, sample.points, 0, whole
        grow(sample, buffers, tile, done)
        # The next greater mask with as many bits.
        lowest = support & -support
        support = (support + lowest) | (((support ^ (support + lowest)) // lowest) >> 2)
    for depth in range(len(buffers.waiting)):  # In this order, as a node's children wait one deeper.
        for entry in buffers.waiting[depth]:
            if entry["weight"]:
                root["rows"], root["points"], root["weight"] = entry["rows"], entry["points"], entry["weight"]
                root["depth"] = depth
                grow(sample, buffers, tile, 0)


def grow(sample: EncodedSample, buffers: WalkBuffers, tile: Record, done: int) -> None:
    """Take all the vectors down from the node at the foot of the stack. `done` supports have been logged."""
    size, stack, members, merges = len(sample.label), buffers.stack, buffers.members, len(buffers.waiting) > 0
    stack[0]["level"], stack[0]["start"], stack[0]["end"] = 0, 0, len(buffers.weights)
    height = 1
    while height:
        height -= 1
        node = stack[height]
        rows, points, depth, weight = node["rows"], node["points"], node["depth"], node["weight"]
        level, start, end = node["level"], node["start"], node["end"]
        if merges:
            buffers.weights[0] = weight  # The lone vector stands for every subsample that was merged.
        held = 0
        for row in range(size):
            tile["rows"][held] = row
            held += (rows >> row) & 1
        pure = rows & ~sample.alike[tile["rows"][0]] == 0
        cuts = steps = 0
        if not pure and depth < sample.depth:
            tile["visit"] += 1
            cuts, steps = list_cuts(sample, buffers, tile, rows)

        if cuts == 0:
            if sample.mode == SPLITS:
                continue
            if pure:
                filled = deposit(buffers, 0, sample.pure_outcome[tile["rows"][0]], weight)
            else:
                filled = bin_group(sample, buffers, tile, members[level, start:end], held)
            # Of the rows that reach a leaf, those that it does not hold were not drawn.
            credit(buffers, filled, points, ~rows & ((1 << size) - 1))
            continue

        if steps:
            choose(sample, buffers, tile, members[level, start:end], held, cuts, steps)
            sort_by_choice(buffers, level, start, end, cuts)
            level += 1
        else:
            buffers.cuts[cuts]["end"], buffers.cuts[cuts]["weight"] = end, weight

        for index in range(0 if steps else cuts, cuts + 1):
            cut = buffers.cuts[index]
            if cut["end"] == start:
                continue
            left = sample.goes_left[cut["feature"], cut["below"], cut["above"]]
            for side in range(2 if index else 1):
                child = stack[height]
                height += 1
                child["level"], child["start"], child["end"] = level, start, cut["end"]
                child["weight"] = cut["weight"]
                if index:
                    child["rows"] = rows ^ cut["left"] if side else cut["left"]
                    child["points"] = points & ~left if side else points & left
                    child["depth"] = depth + 1
                    if merges and not merge(buffers, child):
                        height -= 1
                else:  # No cut gains: the same node comes up again, as a leaf.
                    child["rows"], child["points"], child["depth"] = rows, points, sample.depth
            if index and sample.mode == SPLITS:
                for member in range(start, cut["end"]):
                    log_split(buffers.tally, done * len(buffers.weights) + members[level, member], rows, cut)
            start = cut["end"]


def bin_group(sample: EncodedSample, buffers: WalkBuffers, tile: Record, group: Group, held: int) -> int:
    """Deposit the group's weights on what its trees say at a mixed leaf; return how many bins are in use."""
    filled = 0
    for first in range(0, len(group), LANES):
        lanes = group[first : first + LANES]
        gather(tile, buffers.counts, lanes, held)
        if sample.mode == PRODUCTS:
            filled = bin_products(sample, buffers, tile, lanes, held, filled)
        else:
            filled = bin_classes(sample, buffers, tile, lanes, held, filled)
    return filled


def choose(
    sample: EncodedSample, buffers: WalkBuffers, tile: Record, group: Group, held: int, cuts: int, steps: int
) -> None:
    """Leave each member's cut in `choices`."""
    error = 0.0
    for index in range(held):
        amount = sample.amount[tile["rows"][index]]
        error = max(error, sample.slack * amount * amount)
    for first in range(0, len(group), LANES):
        lanes, choices = group[first : first + LANES], buffers.choices[first:]
        gather(tile, buffers.counts, lanes, held)
        score(sample, buffers, tile, lanes, held, steps)
        for lane in range(len(lanes)):
            choices[lane] = tile["choice"][lane]
        if error:
            for lane in range(len(lanes)):
                if tile["best"][lane] - tile["runner_up"][lane] <= error:
                    choices[lane] = choose_exactly(sample, buffers, tile, lane, held, cuts)


def sort_by_choice(buffers: WalkBuffers, level: int, start: int, end: int, cuts: int) -> None:
    """Copy the group to the next level, cut by cut; give each cut the end and the weight of its part."""
    for index in range(cuts + 1):
        buffers.cuts[index]["end"], buffers.cuts[index]["weight"] = 0, 0
    choices, members = buffers.choices[: end - start], buffers.members[level, start:end]
    for member in range(len(choices)):
        buffers.cuts[choices[member]]["end"] += 1
    for index in range(cuts + 1):
        cut = buffers.cuts[index]
        cut["end"], start = start, start + cut["end"]
    for member in range(len(choices)):
        cut, vector = buffers.cuts[choices[member]], members[member]
        buffers.members[level + 1, np.uint64(cut["end"])] = vector
        cut["end"] += 1
        cut["weight"] += buffers.weights[vector]


def credit(buffers: WalkBuffers, filled: int, points: int, out_of_bag: int) -> None:
    """Empty the bins into the tally of each point that reaches the leaf."""
    while points:
        lowest = points & -points
        points ^= lowest
        point = BIT_PLACE[lowest % 67]
        for index in range(filled):
            outcome = buffers.filled[index]
            buffers.tally[point, (out_of_bag >> point) & 1, outcome] += buffers.bins[outcome]
    for index in range(filled):
        buffers.bins[buffers.filled[index]] = 0


def log_split(log: Integers, tree: int, rows: int, cut: Record) -> None:
    free = 0
    while log[tree, free, 0]:
        free += 1
    log[tree, free, 0], log[tree, free, 1] = rows, cut["feature"]
    log[tree, free, 2], log[tree, free, 3] = cut["below"], cut["above"]


def merge(buffers: WalkBuffers, node: Record) -> bool:
    """Leave the node in the table. If that puts out another, of the same depth, `node` becomes it: return True.

    No two subsamples have the same support, but below the root many have the same nodes. So a node waits in a
    table, and gathers the weight of its equals, until another needs its slot.
    """
    rows, points, weight = node["rows"], node["points"], node["weight"]
    entry = buffers.waiting[node["depth"], ((rows << 20) ^ points) % buffers.waiting.shape[1]]
    if entry["rows"] == rows and entry["points"] == points:
        entry["weight"] += weight
        return False
    node["rows"], node["points"], node["weight"] = entry["rows"], entry["points"], entry["weight"]
    entry["rows"], entry["points"], entry["weight"] = rows, points, weight
    return bool(node["weight"])


def list_cuts(sample: EncodedSample, buffers: WalkBuffers, tile: Record, rows: int) -> tuple[int, int]:
    """Fill in the cuts, in the order that breaks ties, and the steps that sweep over them; return how many.

    They depend on which rows the node holds, and not on how often. No steps means that there is nothing to
    score: every vector takes the last cut.
    """
    ordered, seen_left, seen_on = tile["sorted"], tile["seen_left"], tile["seen_on"]
    free = sample.min_leaf == 1
    cuts = steps = 0
    for feature in range(len(sample.order)):
        held = 0
        for place in range(sample.order.shape[1]):
            ordered[held] = sample.order[feature, place]
            held += (rows >> ordered[held]) & 1
        first = steps
        buffers.steps[first, 0] = -1
        left = 0
        for place in range(held - 1):
            below, above = ordered[place], ordered[place + 1]
            left |= 1 << below
            buffers.steps[first + place + 1, 0] = below
            buffers.steps[first + place + 1, 1] = 0
            lower, upper = sample.tied[feature, below], sample.tied[feature, above]
            # The gain is convex along a run of equal targets, so no cut inside one is the first best.
            if lower == upper or (free and (lower | upper) & rows & ~sample.alike[below] == 0):
                continue
            # A cut that parts the rows as an earlier one does can only tie with it, and lose.
            side = min(left, rows ^ left)
            slot = side % SLOTS
            if seen_on[slot] == tile["visit"] and seen_left[slot] == side:
                continue
            seen_on[slot], seen_left[slot] = tile["visit"], side
            cuts += 1
            cut = buffers.cuts[cuts]
            cut["left"], cut["feature"], cut["below"], cut["above"] = left, feature, below, above
            if free and (left & ~sample.alike[below]) | ((rows ^ left) & ~sample.alike[above]) == 0:
                return cuts, 0  # Two pure children cannot be beaten.
            steps = first + place + 2
            buffers.steps[steps - 1, 1] = cuts
    return cuts, steps


def lanes_of(tile: Record, members: Group) -> int:
    """How many members there are, as a constant if the tile has only one lane."""
    return 1 if len(tile["size"]) == 1 else len(members)


def gather(tile: Record, counts: NDArray[np.uint8], members: Group, held: int) -> None:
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
    sample: EncodedSample, buffers: WalkBuffers, tile: Record, members: Group, held: int, steps: int
) -> None:
    """Leave each lane's first best cut in `choice`, or 0 if no cut gains.

    A cut's score is the sum, over both sides and all channels, of total² ÷ size; the gain rises with it. While
    the amounts are small integers, a score is one correctly rounded division of exact numbers, and two scores
    compare as their fractions do. Otherwise any vector with a close call is decided again in long integers.
    """
    count, total, left = tile["count"], tile["total"], tile["left"]
    size, squares = tile["size"], tile["squares"]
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
        row, cut = buffers.steps[step, 0], buffers.steps[step, 1]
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


def choose_exactly(
    sample: EncodedSample, buffers: WalkBuffers, tile: Record, lane: int, held: int, cuts: int
) -> int:
    """One lane's first best cut for regression, whose gain is proportional to imbalance² ÷ (left × right)."""
    imbalance, limbs = buffers.digits, sample.limbs.shape[1]  # Row 0 is the best cut's, row 1 this cut's.
    for limb in range(limbs):
        imbalance[0, limb] = 0
    chosen, chosen_sizes, size = 0, 1, int(tile["size"][lane])
    for cut in range(1, cuts + 1):
        left, low = buffers.cuts[cut]["left"], 0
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


def deposit(buffers: WalkBuffers, filled: int, outcome: int, weight: int) -> int:
    """Add weight to an outcome's bin; return how many bins are in use."""
    buffers.filled[filled] = outcome
    filled += int(buffers.bins[outcome] == 0)
    buffers.bins[outcome] += weight
    return filled


def bin_classes(
    sample: EncodedSample, buffers: WalkBuffers, tile: Record, members: Group, held: int, filled: int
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
        filled = deposit(buffers, filled, outcomes[lane], buffers.weights[members[lane]])
    return filled


def bin_products(
    sample: EncodedSample, buffers: WalkBuffers, tile: Record, members: Group, held: int, filled: int
) -> int:
    """Deposit each gathered lane's weight times each product of two counts; return how many bins are in use."""
    rows, counts, bins = tile["rows"], tile["sorted"], buffers.bins
    pairs = len(sample.label) * (len(sample.label) + 1) // 2
    for lane in range(len(members)):
        base, weight = (int(tile["size"][lane]) - 1) * pairs, buffers.weights[members[lane]]
        # Every count is positive, so the bins of one leaf size all fill at once.
        fresh = bins[base + rows[0] * (rows[0] + 3) // 2] == 0
        for high in range(held):
            counts[high] = int(tile["count"][tile["place"][rows[high]], lane])
            start, weighted = base + (rows[high] * (rows[high] + 1) >> 1), weight * counts[high]
            for low in range(high + 1):
                bins[np.uint64(start + rows[low])] += weighted * counts[low]
            if fresh:
                for low in range(high + 1):
                    buffers.filled[filled] = start + rows[low]
                    filled += 1
    return filled
