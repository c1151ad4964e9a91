"""Taking each support's vectors down their trees together."""

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.enumeration.kernel.cuts import list_cuts
from treelemma.impl.enumeration.kernel.layout import (
    BIT_PLACE,
    LANES,
    PRODUCTS,
    SPLITS,
    Integers,
    Record,
    Sample,
    Scratch,
)
from treelemma.impl.enumeration.kernel.leaves import bin_classes, bin_products, deposit
from treelemma.impl.enumeration.kernel.merging import merge
from treelemma.impl.enumeration.kernel.scores import choose_exactly, gather, score


def walk(
    sample: Sample,
    scratch: Scratch,
    tile: Record,
    counts: NDArray[np.uint8],
    weights: Integers,
    support: int,
    supports: int,
    tally: Integers,
) -> None:
    """Go through this support and the next ones of its size, adding to tally[point, out of bag, outcome].

    When splits are logged, tally[vector, split] gets the node's rows, the feature and the two rows astride it.
    """
    whole = 0
    for vector in range(len(weights)):
        whole += weights[vector]
    root = scratch.stack[0]
    for done in range(supports):
        if not len(scratch.waiting):  # Merged nodes come from any support, but all their counts are 1.
            held = 0
            for row in range(len(sample.label)):
                tile["place"][row] = held
                held += (support >> row) & 1
        root["rows"], root["points"], root["depth"], root["weight"] = support, sample.points, 0, whole
        grow(sample, scratch, tile, counts, weights, done, tally)
        # The next greater mask with as many bits.
        lowest = support & -support
        support = (support + lowest) | (((support ^ (support + lowest)) // lowest) >> 2)
    for depth in range(len(scratch.waiting)):  # In this order, as a node's children wait one deeper.
        for entry in scratch.waiting[depth]:
            if entry["weight"]:
                root["rows"], root["points"], root["weight"] = entry["rows"], entry["points"], entry["weight"]
                root["depth"] = depth
                grow(sample, scratch, tile, counts, weights, 0, tally)


def grow(
    sample: Sample,
    scratch: Scratch,
    tile: Record,
    counts: NDArray[np.uint8],
    weights: Integers,
    done: int,
    tally: Integers,
) -> None:
    """Take all the vectors down from the node at the foot of the stack. `done` supports have been logged."""
    size, stack, members, merges = len(sample.label), scratch.stack, scratch.members, len(scratch.waiting) > 0
    stack[0]["level"], stack[0]["start"], stack[0]["end"] = 0, 0, len(weights)
    height = 1
    while height:
        height -= 1
        node = stack[height]
        rows, points, depth, weight = node["rows"], node["points"], node["depth"], node["weight"]
        level, start, end = node["level"], node["start"], node["end"]
        if merges:
            weights[0] = weight  # The lone vector stands for every subsample that was merged.
        held = 0
        for row in range(size):
            tile["rows"][held] = row
            held += (rows >> row) & 1
        pure = rows & ~sample.alike[tile["rows"][0]] == 0
        cuts = steps = 0
        if not pure and depth < sample.depth:
            tile["visit"] += 1
            cuts, steps = list_cuts(sample, scratch, tile, rows)

        if cuts == 0:
            if sample.mode == SPLITS:
                continue
            if pure:
                filled = deposit(scratch, 0, sample.pure_outcome[tile["rows"][0]], weight)
            else:
                filled = bin_group(sample, scratch, tile, counts, weights, members[level, start:end], held)
            # Of the rows that reach a leaf, those that it does not hold were not drawn.
            credit(scratch, filled, points, ~rows & ((1 << size) - 1), tally)
            continue

        if steps:
            choose(sample, scratch, tile, counts, members[level, start:end], held, cuts, steps)
            sort_by_choice(scratch, weights, level, start, end, cuts)
            level += 1
        else:
            scratch.cuts[cuts]["end"], scratch.cuts[cuts]["weight"] = end, weight

        for index in range(0 if steps else cuts, cuts + 1):
            cut = scratch.cuts[index]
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
                    if merges and not merge(scratch, child):
                        height -= 1
                else:  # No cut gains: the same node comes up again, as a leaf.
                    child["rows"], child["points"], child["depth"] = rows, points, sample.depth
            if index and sample.mode == SPLITS:
                for member in range(start, cut["end"]):
                    log_split(tally, done * len(weights) + members[level, member], rows, cut)
            start = cut["end"]


def bin_group(
    sample: Sample,
    scratch: Scratch,
    tile: Record,
    counts: NDArray[np.uint8],
    weights: Integers,
    group: NDArray[np.uint32],
    held: int,
) -> int:
    """Deposit the group's weights on what its trees say at a mixed leaf; return how many bins are in use."""
    filled = 0
    for first in range(0, len(group), LANES):
        lanes = group[first : first + LANES]
        gather(tile, counts, lanes, held)
        if sample.mode == PRODUCTS:
            filled = bin_products(sample, scratch, tile, weights, lanes, held, filled)
        else:
            filled = bin_classes(sample, scratch, tile, weights, lanes, held, filled)
    return filled


def choose(
    sample: Sample,
    scratch: Scratch,
    tile: Record,
    counts: NDArray[np.uint8],
    group: NDArray[np.uint32],
    held: int,
    cuts: int,
    steps: int,
) -> None:
    """Leave each member's cut in `choices`."""
    error = 0.0
    for index in range(held):
        amount = sample.amount[tile["rows"][index]]
        error = max(error, sample.slack * amount * amount)
    for first in range(0, len(group), LANES):
        lanes, choices = group[first : first + LANES], scratch.choices[first:]
        gather(tile, counts, lanes, held)
        score(sample, scratch, tile, lanes, held, steps)
        for lane in range(len(lanes)):
            choices[lane] = tile["choice"][lane]
        if error:
            for lane in range(len(lanes)):
                if tile["best"][lane] - tile["runner_up"][lane] <= error:
                    choices[lane] = choose_exactly(sample, scratch, tile, lane, held, cuts)


def sort_by_choice(scratch: Scratch, weights: Integers, level: int, start: int, end: int, cuts: int) -> None:
    """Copy the group to the next level, cut by cut; give each cut the end and the weight of its part."""
    for index in range(cuts + 1):
        scratch.cuts[index]["end"], scratch.cuts[index]["weight"] = 0, 0
    choices, members = scratch.choices[: end - start], scratch.members[level, start:end]
    for member in range(len(choices)):
        scratch.cuts[choices[member]]["end"] += 1
    for index in range(cuts + 1):
        cut = scratch.cuts[index]
        cut["end"], start = start, start + cut["end"]
    for member in range(len(choices)):
        cut, vector = scratch.cuts[choices[member]], members[member]
        scratch.members[level + 1, np.uint64(cut["end"])] = vector
        cut["end"] += 1
        cut["weight"] += weights[vector]


def credit(scratch: Scratch, filled: int, points: int, out_of_bag: int, tally: Integers) -> None:
    """Empty the bins into the tally of each point that reaches the leaf."""
    while points:
        lowest = points & -points
        points ^= lowest
        point = BIT_PLACE[lowest % 67]
        for index in range(filled):
            outcome = scratch.filled[index]
            tally[point, (out_of_bag >> point) & 1, outcome] += scratch.bins[outcome]
    for index in range(filled):
        scratch.bins[scratch.filled[index]] = 0


def log_split(log: Integers, tree: int, rows: int, cut: Record) -> None:
    free = 0
    while log[tree, free, 0]:
        free += 1
    log[tree, free, 0], log[tree, free, 1] = rows, cut["feature"]
    log[tree, free, 2], log[tree, free, 3] = cut["below"], cut["above"]
