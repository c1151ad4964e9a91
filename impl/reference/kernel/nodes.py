"""Splitting a tree's nodes in turn, level by level."""

from treelemma.impl.reference.kernel.gains import choose, mark_left
from treelemma.impl.reference.kernel.layout import IN_DOUBT, NONE, Array, Sample, Scratch

CELLS_AT_ONCE = 2**24  # Ctrl-C is noticed between calls of the kernel.


def advance(
    sample: Sample, scratch: Scratch, nodes: Array, done: int, made: int, chosen: int
) -> tuple[int, int, int]:
    """Go on from node `done` of the `made` so far, whose contender is `chosen` unless that is IN_DOUBT.

    Returns the new `done` and `made`; and, if it stopped at a node in doubt, how many contenders that has.
    """
    cells = 0
    while done < made and cells < CELLS_AT_ONCE:
        node = nodes[done]
        start, end = node["start"], node["end"]
        if chosen == IN_DOUBT and node["depth"] < sample.max_depth:
            chosen, found = choose(sample, scratch, start, end)
            if chosen == IN_DOUBT:
                return done, made, found
        node["feature"] = NONE
        if chosen >= 0:
            feature, rows = scratch.contenders[chosen]["feature"], scratch.contenders[chosen]["rows"]
            line, values = sample.order[feature, start:end], sample.features[feature]
            node["feature"], node["below"], node["above"] = (
                feature,
                values[line[rows - 1]],
                values[line[rows]],
            )
            left, right = nodes[made], nodes[made + 1]
            left["start"], left["end"], right["start"], right["end"] = start, start + rows, start + rows, end
            left["depth"] = right["depth"] = node["depth"] + 1
            made += 2
            if left["depth"] < sample.max_depth:
                mark_left(line, rows, scratch.goes_left)
                for other in range(len(sample.order)):
                    _move_left_first(sample.order[other, start:end], scratch.goes_left, scratch.spare)
        done, chosen, cells = done + 1, IN_DOUBT, cells + (end - start) * len(sample.order)
    return done, made, 0


def _move_left_first(line: Array, goes_left: Array, spare: Array) -> None:
    """Each side keeps its order. A row is written to both, since a branch here would be guessed wrong."""
    left = 0
    for place in range(len(line)):
        row = line[place]
        line[left] = spare[place - left] = row
        left += 1 if goes_left[row] else 0
    for place in range(len(line) - left):
        line[left + place] = spare[place]
