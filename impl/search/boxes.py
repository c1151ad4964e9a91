"""The search: branch and bound over boxes, in whole numbers."""

import heapq
from typing import NamedTuple

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.kernel.ascent import ascend
from treelemma.impl.search.kernel.branching import choose_cut
from treelemma.impl.search.kernel.problem import Problem
from treelemma.impl.search.kernel.relaxation import tighten
from treelemma.impl.search.kernel.restriction import restrict

SWEEPS = 20
EAGER_BOXES, ASCENT_EVERY = 30, 7  # Local search runs in each of the first boxes, and then now and again.
MOST_BYTES = 2**29  # Of waiting boxes. Past this the search goes depth first, which needs next to none.


class Best(NamedTuple):
    point: Integers | None  # A cell for each feature, if a sum above the floor was found.
    value: int  # Its sum, or else the floor.
    bound: int  # No sum is greater. Equal to `value` if the search is complete.


def maximise(problem: Problem, bound: int, floor: int, enough: int, costs: Floats, clock: Clock) -> Best:
    """The greatest sum above the floor, or any that is above `enough`.

    `bound` is the sum of the trees' best leaves. Of cells that do equally well, the less costly is preferred.
    """
    best, scratch = None, np.empty(len(problem.point), np.int64)

    def look_in(box: Problem) -> None:
        nonlocal best, floor
        if (value := ascend(box, costs, scratch)) > floor:
            best, floor = scratch.copy(), value

    root = restrict(problem, floor, bound - floor, 0, 0, costs)
    for sweeps in (0, 2, SWEEPS):
        if sweeps:
            bound = tighten(root, floor, sweeps)
        if bound > floor:
            look_in(root)
        if bound <= floor or floor > enough or clock.is_up():
            return Best(best, floor, max(bound, floor))

    heap, count, held = [(-bound, 0, root)], 0, _size(root)
    stack: list[tuple[int, int, Problem]] = []
    while (stack or (heap and -heap[0][0] > floor)) and floor <= enough and not clock.is_up():
        key, _, box = stack.pop() if stack else heapq.heappop(heap)
        held -= _size(box)
        if (gap := -key - floor) <= 0:
            continue
        low, cut, high = choose_cut(box, gap)
        for first, end in ((low, cut), (cut, high)):
            half, count = restrict(box, floor, gap, first, end, costs), count + 1
            bound = tighten(half, floor, SWEEPS)
            if bound > floor and (count < EAGER_BOXES or count % ASCENT_EVERY == 0 or not len(half.rests)):
                look_in(half)
            if bound > floor:
                held += _size(half)
                if held < MOST_BYTES:
                    heapq.heappush(heap, (-bound, count, half))
                else:
                    stack.append((-bound, count, half))
    return Best(best, floor, max([floor, *(-key for key, _, _ in heap[:1] + stack)]))


def _size(box: Problem) -> int:
    return 3000 + 48 * len(box.shares) + 16 * (len(box.values) + len(box.cells) + len(box.point))
