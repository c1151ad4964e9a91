"""An ensemble laid out for the search: any of its trees over any box, as a problem."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError
from treelemma.impl.search.boxes import Best, maximise
from treelemma.impl.search.cells import Cells
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.kernel.ascent import ascend
from treelemma.impl.search.kernel.branching import choose_cut
from treelemma.impl.search.kernel.problem import END_RUN, FIRST_RUN, NEVER, REACH, Problem
from treelemma.impl.search.kernel.reach import first_radius
from treelemma.impl.search.kernel.relaxation import tighten
from treelemma.impl.search.kernel.restriction import restrict
from treelemma.impl.search.kernel.spans import leaf_spans
from treelemma.impl.search.kernel.walk import FEATURE, Room, Trees, arrange, walk
from treelemma.impl.search.rounding import Rounding

MOST_NODES = 5_000_000
MOST_ROOM = 2**24  # Leaves, segments or runs of one walk.


class Move(NamedTuple):
    """One feature's change from a cell to another."""

    feature: int
    before: int
    after: int
    parts: Flags  # By node: whether a split at or below it may send the two cells different ways.


class Walked(NamedTuple):
    """Its arrays last only until the next walk."""

    box: Flags
    tree_leaves: NDArray[np.uint32]
    leaves: Integers  # The nodes that are reached before and after the move. With no move they are the same.
    segments: NDArray[np.uint32]


class Space:
    def __init__(self, ensemble: Ensemble) -> None:
        nodes = ensemble.nodes
        if len(nodes) > MOST_NODES:
            raise InputError(
                f"The model has {len(nodes):,} nodes; verify takes {MOST_NODES:,}. Use fewer trees."
            )
        self.ensemble, self.cells = ensemble, Cells(ensemble)
        self.all_trees = np.arange(ensemble.tree_count)
        shape = (nodes.roots, nodes.feature, nodes.left, nodes.right)
        arrays = (self.cells.starts, *shape, self.cells.node_toggles, self.cells.toggles)
        self.trees = Trees(*(np.array(array, np.int64) for array in arrays))
        self._still = Move(-1, 0, 0, np.zeros(0, np.bool_))
        self._room = self._make_room(min(4 * len(nodes) + len(ensemble.features) + 64, MOST_ROOM))
        self._zeros = np.zeros(len(ensemble.features), np.int64)
        self._numbers, self._uncapped = np.arange(len(self._zeros)), np.full(len(self.cells.lows), -NEVER)
        if not choose_cut.overloads:
            self._load()

    @cached_property
    def rounding(self) -> Rounding:
        return Rounding(self.ensemble)

    def leaf_spans(self) -> tuple[Floats, Floats]:
        """[node, k]: the least and the greatest value below."""
        values = np.require(self.ensemble.nodes.value, np.float64, ["C", "W"])
        least, most = leaf_spans(self.trees.left, self.trees.right, values)
        return least, most

    def walk(self, trees: Integers, box: Flags, move: Move | None = None) -> Walked:
        tree_leaves = np.empty(len(trees) + 1, np.uint32)
        while (count := walk(self.trees, trees, box, *(move or self._still), self._room, tree_leaves)) < 0:
            if (size := len(self._room.leaves)) == MOST_ROOM:
                raise InputError(
                    f"The question takes over {MOST_ROOM:,} leaves and conditions at once. "
                    "Narrow the ranges, or use shallower trees."
                )
            self._room = self._make_room(min(4 * size, MOST_ROOM))
        return Walked(box, tree_leaves, self._room.leaves[: tree_leaves[-1]], self._room.segments[:count])

    def maximise(
        self, walked: Walked, values: Integers, floor: int, enough: int, costs: Floats, clock: Clock
    ) -> Best:
        """The greatest sum of `values`, one for each of the walk's leaves. See `boxes.maximise`."""
        bound = int(np.maximum.reduceat(values, walked.tree_leaves[:-1]).sum())
        floor = max(floor, -4 * REACH)
        if bound <= floor:
            return Best(None, floor, floor)
        return maximise(self._problem(walked, values), bound, floor, enough, costs, clock)

    def halves(self, box: Flags, move: Move | None = None) -> list[Flags]:
        """The box cut at some tree's split; or nothing, if each tree is constant on it."""
        walked = self.walk(self.all_trees, box, move and move._replace(parts=np.ones_like(move.parts)))
        if not len(walked.segments):
            return []
        # The first segment is the first leaf's, so its runs leave out some cell.
        segment, cells, inside = walked.segments[0], np.flatnonzero(box), np.zeros_like(box)
        for low, high in self._room.runs[segment[FIRST_RUN] : segment[END_RUN]]:
            inside[cells[low:high]] = True
        return [box & (inside | (self.cells.features != segment[FEATURE])), box & ~inside]

    def _problem(self, walked: Walked, values: Integers) -> Problem:
        variable_edges, edge_trees, edge_segments, segments = arrange(walked.segments, len(self._zeros))
        cells = walked.box.nonzero()[0]
        return Problem(
            tree_leaves=walked.tree_leaves,
            values=values,
            scores=values,
            variable_cells=self._room.rank[self.cells.starts].astype(np.uint32),
            variable_edges=variable_edges,
            rests=self._zeros,
            features=self._numbers,
            cells=cells,
            ceilings=self._uncapped[: len(cells)],
            edge_trees=edge_trees,
            edge_segments=edge_segments,
            segments=segments,
            shares=np.zeros(len(segments), np.int64),
            runs=self._room.runs,
            point=self._zeros,
        )

    def _make_room(self, size: int) -> Room:
        return Room(
            rank=np.empty(len(self.cells.lows) + 1, np.int64),
            leaves=np.empty((size, 2), np.int64),
            segments=np.empty((size, 6), np.uint32),
            runs=np.empty((size, 2), np.uint32),
            stack=np.empty((size, 5), np.int64),
        )

    def _load(self) -> None:
        """Run each step on no trees, so that compiling it does not count against a time limit."""
        walked = self.walk(self.all_trees[:0], np.ones(len(self._uncapped), np.bool_))
        problem = restrict(self._problem(walked, self._zeros[:0]), 0, 1, 0, 0, self.cells.lows)
        tighten(problem, 0, 0)
        ascend(problem, self.cells.lows, self._zeros.copy())
        choose_cut(problem, 1)
        self.leaf_spans()
        first_radius(self.trees, self.all_trees[:0], self._zeros, 0, self.cells.lows, self.cells.lows[:0])
        self.ensemble.scores(np.zeros((1, len(self._zeros))))
