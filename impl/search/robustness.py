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

from treelemma.impl.arrays import Flags, Floats
from treelemma.impl.ensemble.features import OTHER, Feature
from treelemma.impl.errors import InputError
from treelemma.impl.search.branch_and_bound import BoxVerdict, Doubt, SearchResult, SearchSpace
from treelemma.impl.search.cells import Region
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.decisions import Decisions
from treelemma.impl.search.traversal import first_radius

FIRST_SLICE = 0.1  # Seconds for one radius, until the other rows have had their turn.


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
    decisions: Decisions,
    *,
    scales: Floats,
    region: Region,
    clock: Clock,
    is_unseen: Flags | None = None,
) -> list[Distance]:
    """The distance is the greatest |change| / scale over the features; a change of category counts as 1.

    A feature of scale 0 is held as it is, and so is a missing value. Others move within the region.
    `is_unseen` marks the labels that are new to the model. They can change, even where their code is NaN.
    """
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
