"""Whether a prediction never falls, or never rises, as one feature grows.

It can change only at the feature's thresholds, and there only in the trees that use the threshold.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from treelemma.impl.arrays import NONE, Flags, Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress
from treelemma.impl.search.branch_and_bound import BoxVerdict, Clock, Doubt, Move, SearchResult, SearchSpace
from treelemma.impl.search.cells import Domain, Region, region_of
from treelemma.impl.search.objectives import Objective, TargetOutput, TreeSumFall

FIRST_SLICE = 0.1  # Seconds for one threshold, until the others have had their turn.
VARIANTS = 63
MOST_SCANNED = 2**22  # Numbers in the rows that are tried for a larger breach.


class StepFunction(NamedTuple):
    """The target along one feature, with the others held. The cells increase."""

    lows: Floats
    highs: Floats
    values: Floats
    breach: Floats  # The feature's value in each of the witness's rows.


@dataclass(frozen=True, eq=False, kw_only=True)
class Monotonicity:
    verdict: Literal["proved", "refuted", "undecided"]
    # If refuted: two coded rows that differ in the feature alone, the lesser first, and the target at each.
    rows: Floats | None = None
    values: tuple[float, float] | None = None
    target: TargetOutput | None = None
    steps: StepFunction | None = None  # Through those rows, unless the feature has too many cells to scan.
    doubt: Doubt | None = None  # If undecided, why.


def check_constraint(
    ensemble: Ensemble, feature: int, direction: int, *, seconds: float, progress: Progress | None = None
) -> Monotonicity:
    """Whether a model keeps a constraint that it declares (1 to rise, -1 to fall), as the libraries mean it.

    That is: in each output (of two classes, the second; under softmax, each class's score), whether or not
    other features are missing, and over the values of this one that the model does not read as missing.
    """
    space, scoring = SearchSpace(ensemble), ensemble.scoring
    outputs = range(scoring.outputs)
    targets = [
        TargetOutput(output=output, raw=scoring.link.name in {"softmax", "step"})
        for output in (outputs if scoring.vote == "sum" else outputs[-1:])
    ]
    region, own = region_of(ensemble, space.cells, Domain(missing=True)), space.cells.of(feature)
    region.box[own] &= ~space.cells.is_band[own]
    return _decide(_FeatureAxis(space, region, feature, direction), targets, Clock(seconds, progress))


def monotonicity(
    space: SearchSpace, feature: int, direction: int, *, target: TargetOutput, domain: Domain, clock: Clock
) -> Monotonicity:
    """Whether the target never falls (direction 1), or never rises (-1), as the feature grows."""
    region = region_of(space.ensemble, space.cells, domain)
    return _decide(_FeatureAxis(space, region, feature, direction), [target], clock)


class _FeatureAxis:
    """A feature's cells, in the order in which the target must not fall."""

    def __init__(self, space: SearchSpace, region: Region, feature: int, direction: int) -> None:
        if (moved := space.ensemble.features[feature]).is_categorical:
            raise InputError(
                f"{moved.name!r} is categorical, so its values have no order. Choose a numeric feature."
            )
        self.space, self.region, self.feature, self.direction = space, region, feature, direction
        own, trees = space.cells.of(feature), space.trees
        splits = np.flatnonzero(trees.feature == feature)
        self.cells = (own.start + np.flatnonzero(region.box[own]))[::direction]
        # An ordered feature's splits all have as many toggles.
        each = int(np.diff(trees.node_toggles)[splits].max(initial=0))
        toggles = trees.toggles[trees.node_toggles[splits, None] + np.arange(each)].ravel()
        order, self.spans = np.argsort(toggles), space.leaf_spans()
        self.toggles, self.splits = toggles[order], np.repeat(splits, each)[order]
        self._random = np.random.default_rng(0)

    def candidate_steps(self, fall: TreeSumFall) -> list[int]:
        """Leave out the steps at whose splits no leaf before is above any leaf after, as constraints make them."""
        nodes, cells = self.space.ensemble.nodes, self.space.cells
        before, after = (nodes.left[self.splits], nodes.right[self.splits])[:: self.direction]
        (least, most), weights = self.spans, fall.by_tree[nodes.tree[self.splits]]
        may_fall, may_rise = most[before] > least[after], least[before] < most[after]
        is_candidate = (weights > 0) & may_fall | (weights < 0) & may_rise
        # Around a number that is read as missing, a split's right may come before its left.
        toggles = self.toggles[is_candidate.any(axis=1) | cells.is_band[self.cells].any()]
        ends = set(np.searchsorted(self.cells[:: self.direction], toggles).tolist()) - {0, len(self.cells)}
        return [end - 1 if self.direction > 0 else len(self.cells) - 1 - end for end in ends]

    def find_witness(self, step: int, objective: Objective, fall: TreeSumFall, clock: Clock) -> BoxVerdict:
        """Look for a fall from one cell to the next. The witness is a pair of points."""
        nodes, pair = self.space.ensemble.nodes, self.cells[step : step + 2]
        first, end = np.searchsorted(self.toggles, np.sort(pair), "right")
        splits, separates = self.splits[first:end], np.zeros(len(nodes), np.bool_)
        trees = np.array(sorted(set(nodes.tree[splits].tolist())), np.int64)
        if not len(trees := trees[fall.is_used[trees]]):
            return BoxVerdict()
        for node in splits.tolist():
            while node != NONE and not separates[node]:
                separates[node], node = True, nodes.parent[node]
        move = Move(self.feature, int(pair[0]), int(pair[1]), separates)

        def search(box: Flags) -> SearchResult:
            return fall.search(trees, box, move, self.region.costs, clock)

        def replay(result: SearchResult) -> BoxVerdict:
            assert result.incumbent is not None
            verdict = self._replay(objective, result.incumbent[None], pair)
            if verdict.witness is None:
                # A link may flatten the fall here and not elsewhere.
                nearby = self._replay(objective, self._variants(result.incumbent), pair)
                return verdict if nearby.witness is None else nearby
            return verdict

        return self.space.find_witness(self.region.box, move, search, replay, clock)

    def breach(self, objective: Objective, pair: Integers) -> tuple[Floats, StepFunction | None]:
        """The two rows on the line through a witness between which the target falls furthest; and that line."""
        margins = None
        if len(self.cells) * pair.shape[1] <= MOST_SCANNED:
            points = self._along(pair[:1], self.cells)[0]
            margins = objective.margins(self.region.any_rows(points))
            least, most = objective.enclose(margins)
            after = int(np.argmax(np.maximum.accumulate(least) - most))
            pair = points[[after - int(np.argmax(least[after::-1])), after]]
        rows = np.tile(self.region.plain_row(pair[0]), (2, 1))
        rows[:, self.feature] = self.region.plain_row(pair[:: self.direction, self.feature])
        if margins is None:
            return rows, None
        cells, values = self.cells[:: self.direction], objective.value(margins)[:: self.direction]
        lows, highs = self.region.lows[cells], self.region.highs[cells]
        return rows, StepFunction(lows, highs, values, rows[:, self.feature])

    def _replay(self, objective: Objective, points: Integers, pair: Integers) -> BoxVerdict:
        pairs = self._along(points, pair)
        margins = objective.margins(self.region.any_rows(pairs.reshape(2 * len(points), -1)))
        least, most = objective.enclose(margins)
        if (shown := least[::2] > most[1::2]).any():
            return BoxVerdict(pairs[shown.argmax()])
        is_safe = most[0] <= least[1] or (margins[0] + 2 * objective.replay_error <= margins[1]).all()
        return BoxVerdict(doubt=None if is_safe else "rounding")

    def _along(self, points: Integers, cells: Integers) -> Integers:
        """[point, cell, feature]"""
        moved = np.repeat(points[:, None], len(cells), axis=1)
        moved[:, :, self.feature] = cells
        return moved

    def _variants(self, point: Integers) -> Integers:
        cells = np.flatnonzero(self.region.box)
        ends, shape = np.searchsorted(cells, self.space.cells.starts), (VARIANTS, len(point))
        drawn = cells[self._random.integers(ends[:-1], ends[1:], shape)]
        return np.where(self._random.random(shape) < self._random.random((VARIANTS, 1)), drawn, point)


def _decide(axis: _FeatureAxis, targets: Sequence[TargetOutput], clock: Clock) -> Monotonicity:
    objectives = [Objective(axis.space, target) for target in targets]
    falls = [(each, TreeSumFall(axis.space, weights)) for each in objectives for weights in each.weights]
    candidates = sorted(
        (step, own) for own, (_, fall) in enumerate(falls) for step in axis.candidate_steps(fall)
    )
    waiting = deque((step, FIRST_SLICE, *falls[own]) for step, own in candidates)
    doubt: Doubt | None = None
    while waiting:
        clock.say(f"{len(waiting):,} thresholds to go")
        step, seconds, objective, fall = waiting.popleft()
        verdict = axis.find_witness(step, objective, fall, clock.at_most(seconds) if waiting else clock)
        if verdict.witness is not None:
            rows, steps = axis.breach(objective, verdict.witness)
            first, second = objective.value(objective.margins(rows)).tolist()
            return Monotonicity(
                verdict="refuted", rows=rows, values=(first, second), target=objective.target, steps=steps
            )
        if verdict.doubt == "time":
            waiting.append((step, 4 * seconds, objective, fall))
        else:
            doubt = doubt or verdict.doubt
        if waiting and clock.is_up():
            return Monotonicity(verdict="undecided", doubt="time")
    return Monotonicity(verdict="undecided" if doubt else "proved", doubt=doubt)
