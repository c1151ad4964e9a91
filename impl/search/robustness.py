"""The distance from each row to the nearest input with another decision.

Only the distances to the cells can be the answer, so it is found by bisection among those.
"""

import math
import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.features import OTHER, Feature
from treelemma.impl.errors import InputError
from treelemma.impl.search.branch_and_bound import BoxVerdict, Clock, Doubt, SearchResult, SearchSpace
from treelemma.impl.search.cells import Domain, Region, region_of
from treelemma.impl.search.objectives import Objective, TargetOutput, TreeSum, cached
from treelemma.impl.search.traversal import first_radius

FIRST_SLICE = 0.1  # Seconds for one radius, until the other rows have had their turn.
# Between these, scores that are TOLERANCE apart have different probabilities in float64: 2⁻²⁵ / e¹⁶ > 2⁻⁴⁹.
LOW, HIGH, TOLERANCE = -700, 16, 2.0**-25


@dataclass(eq=False, kw_only=True)
class Distance:
    """Every input that is nearer than `lower` gets the row's decision. The witness is at `upper`."""

    decision: int
    lower: float = 0.0
    upper: float = math.inf
    witness: Floats | None = None  # A coded row.
    doubt: Doubt | None = "time"  # Why the bounds differ, if they do.
    # For each rival decision, the distance within which it surely loses.
    safe_below: dict[int, float] = field(default_factory=dict, repr=False)


def robustness(
    space: SearchSpace,
    rows: Floats,
    *,
    threshold: float | None,
    scales: Floats,
    domain: Domain,
    clock: Clock,
    is_unseen: Flags | None = None,
) -> list[Distance]:
    """The distance is the greatest |change| / scale over the features; a change of category counts as 1.

    A feature of scale 0 is held as it is, and so is a missing value. Others move within the domain.
    `is_unseen` marks the labels that are new to the model. They can change, even where their code is NaN.
    """
    decisions, region = Decisions(space, threshold), region_of(space.ensemble, space.cells, domain)
    chosen, behind = decisions.decide(rows)
    _require_measurable(space.ensemble.features, rows)
    found = [Distance(decision=decision) for decision in chosen.tolist()]
    for distance, gaps in zip(found, behind, strict=True):
        if np.isnan(gaps).any():
            distance.doubt = "rounding"  # Even the row's own decision is not certain.
    starts = rows if is_unseen is None else np.where(is_unseen, OTHER, rows)
    search, seconds = _RadiusSearch(space, decisions, scales, region), FIRST_SLICE
    order = np.argsort(chosen, kind="stable").tolist()  # Rows of one decision share their margins.
    while waiting := [row for row in order if found[row].doubt == "time"]:
        for done, row in enumerate(waiting):
            clock.say(f"{len(waiting) - done:,} rows to go")
            if clock.is_up():
                return found
            rivals = [rival for rival in np.argsort(behind[row]).tolist() if rival != chosen[row]]
            search.narrow(found[row], search.nearest(rows[row], starts[row]), rivals, clock, seconds)
        seconds *= 8
    return found


def _require_measurable(features: Sequence[Feature], rows: Floats) -> None:
    wrong = np.isinf(rows)
    for place, feature in enumerate(features):
        if feature.categories and feature.categories.ordered:
            is_code = np.isin(rows[:, place], np.arange(len(feature.categories.labels)))
            wrong[:, place] = ~is_code & ~np.isnan(rows[:, place])
    if wrong.any():
        row, place = np.argwhere(wrong)[0]
        raise InputError(
            f"Feature {features[place].name!r} holds {rows[row, place]} in row {row} (rows count from 0), "
            "from which no distance can be measured. Replace the value, or leave the row out."
        )


class Saturation:
    """Where the class of the greatest score need not be the library's.

    A one-versus-all model takes the first class of the greatest probability. Far out, the logistic gives unequal
    scores one probability, 1 or 0, so a distance that was found by comparing scores holds only away from there.
    """

    def __init__(self, space: SearchSpace) -> None:
        slope, outputs = space.ensemble.scoring.link.slope, space.ensemble.scoring.outputs
        self._low, self._high, self.tolerance = LOW / slope, HIGH / slope, TOLERANCE / slope
        self._score = cached(space, lambda output, sign: TreeSum(space, sign * np.eye(1, outputs, output)[0]))

    def may_tie(self, scores: Floats, chosen: Integers) -> Flags:
        """[row, class]: whether the class comes before the chosen one, and may have the same probability."""
        is_earlier = np.arange(scores.shape[1]) < chosen[:, None]
        is_far: Flags = (scores > self._high) | (scores.max(axis=1, keepdims=True) < self._low)
        return is_earlier & is_far

    def doubt_in(self, box: Flags, own: int, costs: Floats, clock: Clock) -> Doubt | None:
        """Whether `may_tie` holds anywhere in a box in which `own` has the greatest score."""
        candidates = [(rival, 1, self._high) for rival in range(own)]
        if own > 0:
            candidates.append((own, -1, -self._low))
        for output, sign, level in candidates:
            total = self._score(output, sign)
            cutoff, _ = total.levels(level, 0)
            result = total.search(box, cutoff, cutoff, costs, clock)
            if result.bound > cutoff:
                return "time" if result.incumbent is None else "rounding"
        return None


class RivalMargin(NamedTuple):
    """A rival decision's margin. Up to `cutoff` units it surely loses, and above `stop_above` it surely wins."""

    margin: TreeSum
    cutoff: int
    stop_above: int


class Decisions:
    """A classifier's classes; or, given a threshold, 0 for a prediction that is at most that and 1 for more."""

    def __init__(self, space: SearchSpace, threshold: float | None) -> None:
        self._space, scoring = space, space.ensemble.scoring
        self._boundary, self._tolerance = scoring.cutoff, 0.0
        self._is_binary = scoring.outputs == 1
        is_one_versus_all = scoring.outputs > 1 and scoring.link.name == "logistic"
        self.saturation = Saturation(space) if is_one_versus_all else None
        if threshold is not None:
            if not self._is_binary:
                raise InputError("A threshold needs a model with one output. Leave it out for a classifier.")
            objective = Objective(space, TargetOutput())
            below, above = (_last_score(objective, threshold, side) for side in (1, -1))
            self._boundary, self._tolerance = below, above - below
        elif scoring.classes is None:
            raise InputError(
                "The model predicts numbers, so it has no decision of its own. "
                "Give the prediction at which yours changes, with `threshold=`."
            )
        elif self.saturation:
            self._tolerance = self.saturation.tolerance
        elif not self._is_binary and scoring.link.name != "identity":
            # Scores this close may give equal probabilities, and then the first class wins.
            self._tolerance = space.rounding.link_error / 4
        self._count = 2 if self._is_binary else scoring.outputs
        self.margin_of = cached(space, self._margin_of)

    def decide(self, rows: Floats) -> tuple[Integers, Floats]:
        """Each row's decision; and [row, decision], how far each is behind, or NaN if the library may not agree."""
        scores, rounding = self._space.ensemble.scores(rows), self._space.rounding
        if self._is_binary:
            chosen = (scores[:, 0] > self._boundary).astype(np.int64)
            behind = np.repeat(np.abs(scores - self._boundary), 2, axis=1)
        else:
            chosen = scores.argmax(axis=1)
            behind = scores.max(axis=1, keepdims=True) - scores
        own = np.arange(len(rows)), chosen
        behind[own] = np.inf
        for row in np.flatnonzero(behind.min(axis=1) <= 2 * rounding.replay_error.max() + self._tolerance):
            error = rounding.replay_error_at(rows[row], scores[row])
            allowed = error + (0 if self._is_binary else error[chosen[row]]) + self._tolerance
            behind[row, (behind[row] <= allowed) & (allowed > 0)] = np.nan
        if self.saturation:
            behind[self.saturation.may_tie(scores, chosen)] = np.nan
        behind[own] = 0
        return chosen, behind

    def _margin_of(self, own: int, rival: int) -> RivalMargin:
        weights, level = np.zeros(self._count), 0.0
        weights[rival], weights[own] = 1, -1
        if self._is_binary:
            weights, level = weights[1:], (rival - own) * self._boundary
        margin, rounding = TreeSum(self._space, weights), self._space.rounding
        cutoff, stop_above = margin.levels(level, self._tolerance)
        if level or self._tolerance or not (rounding.is_exact or rounding.counts_votes):
            return RivalMargin(margin, cutoff, stop_above)
        # Ties are common among votes. They are exact, so only leaves that are off the grid carry the allowance.
        tie, allowance = round(-margin.offset / margin.unit) - (rival < own), stop_above - cutoff
        margin.values += allowance * rounding.off_grid
        stop_above = tie if rounding.is_exact else tie + allowance * (len(margin.trees) + 1)
        return RivalMargin(margin, tie, stop_above)


def _last_score(objective: Objective, threshold: float, side: int) -> float:
    """The greatest score at which the objective's limit on that side is at most the threshold.

    It bisects the floats' ranks, which their bits spell, so that 64 steps reach any of them.
    """
    high = int(np.float64(1e300).view(np.int64))
    low = -high
    while (middle := (low + high) // 2) > low:
        with np.errstate(all="ignore"):
            is_below = objective.limit(np.array([_float_of_rank(middle)]), side) <= threshold
        low, high = (middle, high) if is_below else (low, middle)
    return _float_of_rank(low)


def _float_of_rank(rank: int) -> float:
    return math.copysign(float(np.int64(abs(rank)).view(np.float64)), rank)


class _NearestValues(NamedTuple):
    """By cell, from one row. Only the row's own cells cost 0."""

    values: Floats  # The nearest in the cell.
    costs: Floats  # The distance to that. NaN marks a cell that is out of reach, and is within no radius.


class _RadiusSearch:
    def __init__(self, space: SearchSpace, decisions: Decisions, scales: Floats, region: Region) -> None:
        self.space, self.decisions, self.region = space, decisions, region
        self.features = np.arange(len(scales))
        by_cell = scales[space.cells.features]
        self.scales = np.where(region.box & (by_cell > 0), by_cell, np.nan)

    def narrow(
        self, found: Distance, nearest: _NearestValues, rivals: list[int], clock: Clock, seconds: float
    ) -> None:
        values, costs = nearest
        distinct, is_late, was_cut_short = np.unique(costs[costs < np.inf]), False, False
        radii = [*distinct.tolist(), math.inf]
        for rival in rivals:
            margin, cutoff, _ = self.decisions.margin_of(found.decision, rival)
            start = first_radius(self.space.trees, margin.trees, margin.values, cutoff, costs, distinct)
            low = max(bisect_left(radii, found.safe_below.get(rival, 0)), start, 1)
            tried: dict[int, BoxVerdict] = {}
            # First for the least radius that is not proved safe, then for the least that has a witness.
            for needs_witness in (False, True):
                high, stride = bisect_left(radii, found.upper), start // 16
                while low < high and not (is_late := clock.is_up()):
                    # Another rival's witness is likely to stand. Otherwise gallop, as wide boxes are dear.
                    is_second = not tried and found.witness is not None
                    middle = high - 1 if is_second else min((low + high) // 2, low + stride)
                    stride = 2 * stride + 1
                    if middle not in tried:
                        box, step = costs <= radii[middle], clock.at_most(seconds)
                        tried[middle] = self._find_witness(found.decision, rival, box, nearest, step)
                    point, doubt = tried[middle]
                    if point is not None:
                        found.witness, found.upper = values[point], float(costs[point].max())
                        high = bisect_left(radii, found.upper)
                    elif doubt and not needs_witness:
                        high = middle
                    else:
                        low = middle + 1
                if not needs_witness:
                    found.safe_below[rival] = radii[low]
            was_cut_short |= is_late or any(doubt == "time" for _, doubt in tried.values())
            if is_late:
                break
        found.lower = min(found.upper, *(found.safe_below.get(rival, 0.0) for rival in rivals))
        found.doubt = None if found.lower == found.upper else "time" if was_cut_short else "rounding"
        if self.decisions.saturation:
            self._allow_for_saturation(found, costs, clock)

    def nearest(self, row: Floats, starts: Floats) -> _NearestValues:
        cells, region = self.space.cells, self.region
        start = starts[cells.features]
        values = np.minimum(np.maximum(start, region.lows), region.highs)
        with np.errstate(over="ignore"):
            costs = np.where(cells.is_category & (values == values), 1, np.abs(values - start)) / self.scales
        costs = np.minimum(np.maximum(costs, math.ulp(0)), sys.float_info.max)
        own = cells.locate(self.features, row)
        values[own], costs[own] = row, 0
        return _NearestValues(values, costs)

    def _allow_for_saturation(self, found: Distance, costs: Floats, clock: Clock) -> None:
        saturation = self.decisions.saturation
        assert saturation
        if found.witness is not None:
            _, behind = self.decisions.decide(found.witness[None])
            if np.isnan(behind[0, found.decision]):
                found.witness, found.upper, found.doubt = None, math.inf, "rounding"
        if found.lower and (doubt := saturation.doubt_in(costs < found.lower, found.decision, costs, clock)):
            found.lower, found.doubt = 0.0, doubt

    def _find_witness(
        self, own: int, rival: int, box: Flags, nearest: _NearestValues, clock: Clock
    ) -> BoxVerdict:
        margin, cutoff, stop_above = self.decisions.margin_of(own, rival)

        def replay(result: SearchResult) -> BoxVerdict:
            if result.value > stop_above:
                return BoxVerdict(result.incumbent)
            chosen, behind = self.decisions.decide(nearest.values[result.incumbent][None])
            if chosen[0] != own and not np.isnan(behind[0, own]):
                return BoxVerdict(result.incumbent)
            return BoxVerdict(doubt="rounding" if np.isnan(behind).any() else None)

        def search(part: Flags) -> SearchResult:
            return margin.search(part, cutoff, stop_above, nearest.costs, clock)

        return self.space.find_witness(box, None, search, replay, clock)
