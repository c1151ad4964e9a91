"""Whether a prediction never falls, or never rises, as one feature grows.

It can change only at the feature's thresholds, and there only in the trees that use the threshold.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from treelemma.impl.arrays import NONE, Flags, Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress
from treelemma.impl.search.boxes import Best
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.close_calls import Doubt, Judgement, hunt
from treelemma.impl.search.gauge import Gauge, Target
from treelemma.impl.search.region import Domain, Region, region_of
from treelemma.impl.search.space import Move, Space
from treelemma.impl.search.sums import Fall

FIRST_SLICE = 0.1  # Seconds for one threshold, until the others have had their turn.
VARIANTS = 63
MOST_SCANNED = 2**22  # Numbers in the rows that are tried for a larger breach.


@dataclass(frozen=True, eq=False, kw_only=True)
class Monotonicity:
    verdict: Literal["proved", "refuted", "undecided"]
    # If refuted: two coded rows that differ in the feature alone, the lesser first, and the target at each.
    rows: Floats | None = None
    values: tuple[float, float] | None = None
    target: Target | None = None
    doubt: Doubt | None = None  # If undecided, why.


def check_constraint(
    ensemble: Ensemble, feature: int, direction: int, *, seconds: float, progress: Progress | None = None
) -> Monotonicity:
    """Whether a model keeps a constraint that it declares (1 to rise, -1 to fall), as the libraries mean it.

    That is: in each output (of two classes, the second; under softmax, each class's score), whether or not
    other features are missing, and over the values of this one that the model does not read as missing.
    """
    space, scoring = Space(ensemble), ensemble.scoring
    outputs = range(scoring.outputs)
    targets = [
        Target(output=output, raw=scoring.link.name in {"softmax", "step"})
        for output in (outputs if scoring.vote == "sum" else outputs[-1:])
    ]
    region, own = region_of(ensemble, space.cells, Domain(missing=True)), space.cells.of(feature)
    region.box[own] &= ~space.cells.is_band[own]
    return _decide(space, region, feature, direction, targets, Clock(seconds, progress))


def monotonicity(
    space: Space, feature: int, direction: int, *, target: Target, domain: Domain, clock: Clock
) -> Monotonicity:
    """Whether the target never falls (direction 1), or never rises (-1), as the feature grows."""
    return _decide(space, region_of(space.ensemble, space.cells, domain), feature, direction, [target], clock)


def _decide(
    space: Space, region: Region, feature: int, direction: int, targets: Sequence[Target], clock: Clock
) -> Monotonicity:
    if (own := space.ensemble.features[feature]).is_categorical:
        raise InputError(
            f"{own.name!r} is categorical, so its values have no order. Choose a numeric feature."
        )
    line = _Line(space, region, feature, direction)
    gauges = [(target, Gauge(space, target)) for target in targets]
    falls = [(target, gauge, Fall(space, weights)) for target, gauge in gauges for weights in gauge.weights]
    suspects = sorted(
        (step, own) for own, (*_, fall) in enumerate(falls) for step in line.suspect_steps(fall)
    )
    waiting = deque((step, FIRST_SLICE, *falls[own]) for step, own in suspects)
    doubt: Doubt | None = None
    while waiting:
        clock.say(f"{len(waiting):,} thresholds to go")
        step, seconds, target, gauge, fall = waiting.popleft()
        judgement = line.hunt(step, gauge, fall, clock.at_most(seconds) if waiting else clock)
        if judgement.witness is not None:
            rows = line.breach(gauge, judgement.witness)
            first, second = gauge.value(gauge.margins(rows)).tolist()
            return Monotonicity(verdict="refuted", rows=rows, values=(first, second), target=target)
        if judgement.doubt == "time":
            waiting.append((step, 4 * seconds, target, gauge, fall))
        else:
            doubt = doubt or judgement.doubt
        if waiting and clock.is_up():
            return Monotonicity(verdict="undecided", doubt="time")
    return Monotonicity(verdict="undecided" if doubt else "proved", doubt=doubt)


class _Line:
    """A feature's cells, in the order in which the target must not fall."""

    def __init__(self, space: Space, region: Region, feature: int, direction: int) -> None:
        self.space, self.region, self.feature, self.direction = space, region, feature, direction
        own, trees = space.cells.of(feature), space.trees
        splits = np.flatnonzero(trees.feature == feature)
        self.cells = (own.start + np.flatnonzero(region.box[own]))[::direction]
        # An ordered feature's splits all have as many toggles.
        each = int(np.diff(trees.node_toggles)[splits].max(initial=0))
        toggles = trees.toggles[trees.node_toggles[splits, None] + np.arange(each)].ravel()
        order, self.spans = np.argsort(toggles), space.leaf_spans()
        self.toggles, self.splits = toggles[order], np.repeat(splits, each)[order]

    def suspect_steps(self, fall: Fall) -> list[int]:
        """Leave out the steps at whose splits no leaf before is above any leaf after, as constraints make them."""
        nodes, cells = self.space.ensemble.nodes, self.space.cells
        before, after = (nodes.left[self.splits], nodes.right[self.splits])[:: self.direction]
        (least, most), weights = self.spans, fall.by_tree[nodes.tree[self.splits]]
        is_suspect = (weights > 0) & (most[before] > least[after]) | (weights < 0) & (
            least[before] < most[after]
        )
        # Around a number that is read as missing, a split's right may come before its left.
        toggles = self.toggles[is_suspect.any(axis=1) | cells.is_band[self.cells].any()]
        ends = set(np.searchsorted(self.cells[:: self.direction], toggles).tolist()) - {0, len(self.cells)}
        return [end - 1 if self.direction > 0 else len(self.cells) - 1 - end for end in ends]

    def hunt(self, step: int, gauge: Gauge, fall: Fall, clock: Clock) -> Judgement:
        """Look for a fall from one cell to the next. The witness is a pair of points."""
        nodes, pair = self.space.ensemble.nodes, self.cells[step : step + 2]
        first, end = np.searchsorted(self.toggles, np.sort(pair), "right")
        splits, parts = self.splits[first:end], np.zeros(len(nodes), np.bool_)
        trees = np.array(sorted(set(nodes.tree[splits].tolist())), np.int64)
        if not len(trees := trees[fall.is_used[trees]]):
            return Judgement()
        for node in splits.tolist():
            while node != NONE and not parts[node]:
                parts[node], node = True, nodes.parent[node]
        move = Move(self.feature, int(pair[0]), int(pair[1]), parts)

        def search(box: Flags) -> Best:
            return fall.search(trees, box, move, self.region.costs, clock)

        def judge(best: Best) -> Judgement:
            assert best.point is not None
            judgement = self._judge(gauge, best.point[None], pair)
            if judgement.witness is None:
                # A link may flatten the fall here and not elsewhere.
                nearby = self._judge(gauge, self._variants(best.point), pair)
                return judgement if nearby.witness is None else nearby
            return judgement

        return hunt(self.space, self.region.box, move, search, judge, clock)

    def breach(self, gauge: Gauge, pair: Integers) -> Floats:
        """The two rows on the line through a witness between which the target falls furthest."""
        if len(self.cells) * pair.shape[1] <= MOST_SCANNED:
            points = self._along(pair[:1], self.cells)[0]
            least, most = gauge.enclose(gauge.margins(self.region.any_rows(points)))
            after = int(np.argmax(np.maximum.accumulate(least) - most))
            pair = points[[after - int(np.argmax(least[after::-1])), after]]
        rows = np.tile(self.region.plain_row(pair[0]), (2, 1))
        rows[:, self.feature] = self.region.plain_row(pair[:: self.direction, self.feature])
        return rows

    def _judge(self, gauge: Gauge, points: Integers, pair: Integers) -> Judgement:
        pairs = self._along(points, pair)
        margins = gauge.margins(self.region.any_rows(pairs.reshape(2 * len(points), -1)))
        least, most = gauge.enclose(margins)
        if (shown := least[::2] > most[1::2]).any():
            return Judgement(pairs[shown.argmax()])
        is_safe = most[0] <= least[1] or (margins[0] + 2 * gauge.doubt <= margins[1]).all()
        return Judgement(doubt=None if is_safe else "rounding")

    def _along(self, points: Integers, cells: Integers) -> Integers:
        """[point, cell, feature]"""
        moved = np.repeat(points[:, None], len(cells), axis=1)
        moved[:, :, self.feature] = cells
        return moved

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def _variants(self, point: Integers) -> Integers:
        cells = np.flatnonzero(self.region.box)
        ends, shape = np.searchsorted(cells, self.space.cells.starts), (VARIANTS, len(point))
        drawn = cells[self._random.integers(ends[:-1], ends[1:], shape)]
        return np.where(self._random.random(shape) < self._random.random((VARIANTS, 1)), drawn, point)
