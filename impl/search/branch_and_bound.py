"""The search: it maximises a sum of any of an ensemble's trees over any box, in whole numbers."""

import heapq
import time
from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress
from treelemma.impl.search import traversal
from treelemma.impl.search.cells import CellGrid
from treelemma.impl.search.rounding import Rounding
from treelemma.impl.search.subproblem import (
    END_RUN,
    FIRST_RUN,
    INFINITY,
    LARGEST_SUM,
    Subproblem,
    choose_branch,
    local_search,
    restrict,
    tighten,
)

SWEEPS = 20
# Local search runs in each of the first boxes, and then now and again.
EAGER_BOXES, LOCAL_SEARCH_EVERY = 30, 7
MOST_BYTES = 2**29  # Of waiting boxes. Past this the search goes depth first, which needs next to none.
MOST_NODES = 5_000_000
MOST_BUFFERED = 2**24  # Leaves, segments or runs of one traversal.

Doubt: TypeAlias = Literal["time", "rounding"]  # Why a question is left open.


class Clock:
    """The time limit, and progress towards it."""

    def __init__(self, seconds: float, progress: Progress | None = None) -> None:
        self._start, self._seconds, self._progress = time.monotonic(), seconds, progress
        self._end, self._label = self._start + seconds, ["Searching"]

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def at_most(self, seconds: float) -> "Clock":
        """A clock for one step, which runs out no later than this one."""
        step = object.__new__(type(self))  # Several times as fast as `copy`, and steps may take microseconds.
        vars(step).update(vars(self), _end=min(self._end, time.monotonic() + seconds))
        return step

    def say(self, label: str) -> None:
        self._label[0] = label

    def is_up(self) -> bool:
        now = time.monotonic()
        if self._progress:
            self._progress(self._label[0], int(1000 * (now - self._start) / self._seconds), 1000)
        return now >= self._end


class Move(NamedTuple):
    """One feature's change from a cell to another."""

    feature: int
    before: int
    after: int
    separates: Flags  # By node: whether a split at or below it may send the two cells different ways.


class ReachableLeaves(NamedTuple):
    """Its arrays last only until the next traversal."""

    box: Flags
    tree_leaves: NDArray[np.uint32]
    leaves: Integers  # The nodes that are reached before and after the move. With no move they are the same.
    segments: NDArray[np.uint32]


class SearchResult(NamedTuple):
    incumbent: Integers | None  # A cell for each feature, if a sum above the cutoff was found.
    value: int  # Its sum, or else the cutoff.
    bound: int  # No sum is greater. Equal to `value` if the search is complete.


class BoxVerdict(NamedTuple):
    """With neither a witness nor a doubt, it is certain that there is no witness."""

    witness: Integers | None = None
    doubt: Doubt | None = None


class SearchSpace:
    """An ensemble laid out for the search."""

    def __init__(self, ensemble: Ensemble) -> None:
        nodes = ensemble.nodes
        if len(nodes) > MOST_NODES:
            raise InputError(
                f"The model has {len(nodes):,} nodes; verify takes {MOST_NODES:,}. Use fewer trees."
            )
        self.ensemble, self.cells = ensemble, CellGrid(ensemble)
        self.all_trees = np.arange(ensemble.tree_count)
        shape = (nodes.roots, nodes.feature, nodes.left, nodes.right)
        arrays = (self.cells.starts, *shape, self.cells.node_toggles, self.cells.toggles)
        self.trees = traversal.TreeArrays(*(np.array(array, np.int64) for array in arrays))
        self._still = Move(-1, 0, 0, np.zeros(0, np.bool_))
        self._buffers = self._allocate(min(4 * len(nodes) + len(ensemble.features) + 64, MOST_BUFFERED))
        self._zeros = np.zeros(len(ensemble.features), np.int64)
        self._numbers, self._unbounded = np.arange(len(self._zeros)), np.full(len(self.cells.lows), INFINITY)
        if not choose_branch.overloads:
            self._load()

    @cached_property
    def rounding(self) -> Rounding:
        return Rounding(self.ensemble)

    def leaf_spans(self) -> tuple[Floats, Floats]:
        values = np.require(self.ensemble.nodes.value, np.float64, ["C", "W"])
        least, most = traversal.leaf_spans(self.trees.left, self.trees.right, values)
        return least, most

    def traverse(self, trees: Integers, box: Flags, move: Move | None = None) -> ReachableLeaves:
        tree_leaves, move = np.empty(len(trees) + 1, np.uint32), move or self._still
        while (count := traversal.traverse(self.trees, trees, box, *move, self._buffers, tree_leaves)) < 0:
            if (size := len(self._buffers.leaves)) == MOST_BUFFERED:
                raise InputError(
                    f"The question takes over {MOST_BUFFERED:,} leaves and conditions at once. "
                    "Narrow the ranges, or use shallower trees."
                )
            self._buffers = self._allocate(min(4 * size, MOST_BUFFERED))
        leaves, segments = self._buffers.leaves[: tree_leaves[-1]], self._buffers.segments[:count]
        return ReachableLeaves(box, tree_leaves, leaves, segments)

    def maximise(
        self,
        reachable: ReachableLeaves,
        values: Integers,
        cutoff: int,
        stop_above: int,
        costs: Floats,
        clock: Clock,
    ) -> SearchResult:
        """The greatest sum of the leaves' `values` above the cutoff, or any that is above `stop_above`.

        The cutoff rises with the incumbent. Of cells that do equally well, the less costly is preferred.
        """
        bound = int(np.maximum.reduceat(values, reachable.tree_leaves[:-1]).sum())
        cutoff = max(cutoff, -4 * LARGEST_SUM)
        if bound <= cutoff:
            return SearchResult(None, cutoff, cutoff)
        incumbent, point = None, np.empty(len(self._zeros), np.int64)

        def improve_in(box: Subproblem) -> None:
            nonlocal incumbent, cutoff
            if (value := local_search(box, costs, point)) > cutoff:
                incumbent, cutoff = point.copy(), value

        root = restrict(self._subproblem(reachable, values), cutoff, bound - cutoff, 0, 0, costs)
        for sweeps in (0, 2, SWEEPS):
            if sweeps:
                bound = tighten(root, cutoff, sweeps)
            if bound > cutoff:
                improve_in(root)
            if bound <= cutoff or cutoff > stop_above or clock.is_up():
                return SearchResult(incumbent, cutoff, max(bound, cutoff))

        heap, count, held = [(-bound, 0, root)], 0, _size(root)
        stack: list[tuple[int, int, Subproblem]] = []
        while (stack or (heap and -heap[0][0] > cutoff)) and cutoff <= stop_above and not clock.is_up():
            key, _, box = stack.pop() if stack else heapq.heappop(heap)
            held -= _size(box)
            if (gap := -key - cutoff) <= 0:
                continue
            low, cut, high = choose_branch(box, gap)
            for first, end in ((low, cut), (cut, high)):
                half, count = restrict(box, cutoff, gap, first, end, costs), count + 1
                bound = tighten(half, cutoff, SWEEPS)
                is_due = count < EAGER_BOXES or count % LOCAL_SEARCH_EVERY == 0
                if bound > cutoff and (is_due or not len(half.dual_terms)):
                    improve_in(half)
                if bound > cutoff:
                    held += _size(half)
                    if held < MOST_BYTES:
                        heapq.heappush(heap, (-bound, count, half))
                    else:
                        stack.append((-bound, count, half))
        return SearchResult(incumbent, cutoff, max([cutoff, *(-key for key, _, _ in heap[:1] + stack)]))

    def find_witness(
        self,
        box: Flags,
        move: Move | None,
        search: Callable[[Flags], SearchResult],
        replay: Callable[[SearchResult], BoxVerdict],
        clock: Clock,
    ) -> BoxVerdict:
        """`search` gives a point that the bounds cannot rule out, and `replay` settles it.

        A replay speaks for that point's own leaves alone, so the box is cut until it holds no others.
        """
        waiting = [box]
        doubt: Doubt | None = None
        while True:
            box = waiting.pop()
            result = search(box)
            verdict = BoxVerdict() if result.incumbent is None else replay(result)
            if verdict.witness is not None:
                return verdict
            if result.incumbent is None and result.bound > result.value:
                return BoxVerdict(doubt="time")
            if result.incumbent is not None:
                halves = self.halves(box, move)
                waiting += halves
                doubt = doubt if halves else doubt or verdict.doubt
            if not waiting:
                return BoxVerdict(doubt=doubt)
            if clock.is_up():
                return BoxVerdict(doubt="time")

    def halves(self, box: Flags, move: Move | None = None) -> list[Flags]:
        """The box cut at some tree's split; or nothing, if each tree is constant on it."""
        move = move and move._replace(separates=np.ones_like(move.separates))
        reachable = self.traverse(self.all_trees, box, move)
        if not len(reachable.segments):
            return []
        # The first segment is the first leaf's, so its runs leave out some cell.
        segment, cells, inside = reachable.segments[0], np.flatnonzero(box), np.zeros_like(box)
        for low, high in self._buffers.runs[segment[FIRST_RUN] : segment[END_RUN]]:
            inside[cells[low:high]] = True
        return [box & (inside | (self.cells.features != segment[traversal.FEATURE])), box & ~inside]

    def _subproblem(self, reachable: ReachableLeaves, values: Integers) -> Subproblem:
        cells, features = reachable.box.nonzero()[0], len(self._zeros)
        variable_edges, edge_trees, edge_segments, segments = traversal.arrange(reachable.segments, features)
        return Subproblem(
            tree_leaves=reachable.tree_leaves,
            values=values,
            reduced_costs=values,
            variable_cells=self._buffers.rank[self.cells.starts].astype(np.uint32),
            variable_edges=variable_edges,
            dual_terms=self._zeros,
            features=self._numbers,
            cells=cells,
            cell_bounds=self._unbounded[: len(cells)],
            edge_trees=edge_trees,
            edge_segments=edge_segments,
            segments=segments,
            multipliers=np.zeros(len(segments), np.int64),
            runs=self._buffers.runs,
            point=self._zeros,
        )

    def _allocate(self, size: int) -> traversal.TraversalBuffers:
        return traversal.TraversalBuffers(
            rank=np.empty(len(self.cells.lows) + 1, np.int64),
            leaves=np.empty((size, 2), np.int64),
            segments=np.empty((size, 6), np.uint32),
            runs=np.empty((size, 2), np.uint32),
            stack=np.empty((size, 5), np.int64),
        )

    def _load(self) -> None:
        """Run each step on no trees, so that compiling it does not count against a time limit."""
        trees, costs = self.all_trees[:0], self.cells.lows
        reachable = self.traverse(trees, np.ones(len(costs), np.bool_))
        problem = restrict(self._subproblem(reachable, self._zeros[:0]), 0, 1, 0, 0, costs)
        tighten(problem, 0, 0)
        local_search(problem, costs, self._zeros.copy())
        choose_branch(problem, 1)
        self.leaf_spans()
        traversal.first_radius(self.trees, trees, self._zeros, 0, costs, costs[:0])
        self.ensemble.scores(np.zeros((1, len(self._zeros))))


def _size(box: Subproblem) -> int:
    return 3000 + 48 * len(box.multipliers) + 16 * (len(box.values) + len(box.cells) + len(box.point))
