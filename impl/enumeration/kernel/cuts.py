"""The cuts worth scoring at a node. They depend on which rows it holds, not on how often."""

from treelemma.impl.enumeration.kernel.layout import SLOTS, Record, Sample, Scratch


def list_cuts(sample: Sample, scratch: Scratch, tile: Record, rows: int) -> tuple[int, int]:
    """Fill in the cuts, in the order that breaks ties, and the steps that sweep over them; return how many.

    No steps means that there is nothing to score: every vector takes the last cut.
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
        scratch.steps[first, 0] = -1
        left = 0
        for place in range(held - 1):
            below, above = ordered[place], ordered[place + 1]
            left |= 1 << below
            scratch.steps[first + place + 1, 0] = below
            scratch.steps[first + place + 1, 1] = 0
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
            cut = scratch.cuts[cuts]
            cut["left"], cut["feature"], cut["below"], cut["above"] = left, feature, below, above
            if free and (left & ~sample.alike[below]) | ((rows ^ left) & ~sample.alike[above]) == 0:
                return cuts, 0  # Two pure children cannot be beaten.
            steps = first + place + 2
            scratch.steps[steps - 1, 1] = cuts
    return cuts, steps
