"""The distance from each row to the nearest input with another decision.

Only the distances to the cells can be the answer, so it is found by bisection among those.
"""

import math
import sys
from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from treelemma.impl.errors import InputError
from treelemma.impl.libraries.nodes import Flags
from treelemma.impl.models.tree import Floats
from treelemma.impl.search.boxes import Best
from treelemma.impl.search.cells import cell_of_code
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.close_calls import Doubt, Judgement, hunt
from treelemma.impl.search.decisions import Decisions
from treelemma.impl.search.region import Region
from treelemma.impl.search.space import Space

FIRST_SLICE = 0.1  # Seconds for one radius, until the other rows have had their turn.


@dataclass(eq=False, kw_only=True)
class Distance:
    """Every input that is nearer than `lower` gets the row's decision. The witness is at `upper`."""

    decision: int
    lower: float = 0.0
    upper: float = math.inf
    witness: Floats | None = None  # A coded row.
    doubt: Doubt | None = "time"  # Why the bounds differ, if they do.
    safe_below: dict[int, float] = field(
        default_factory=dict, repr=False
    )  # `lower`, for each rival decision.


def robustness(
    space: Space, rows: Floats, decisions: Decisions, *, scales: Floats, region: Region, clock: Clock
) -> list[Distance]:
    """The distance is the greatest |change| / scale over the features; a change of category counts as 1.

    A feature of scale 0 is held as it is, and so is a missing value. Others move within the region.
    """
    chosen, behind = decisions.decide(space.ensemble.scores(rows))
    if np.isinf(rows).any():
        row, place = np.argwhere(np.isinf(rows))[0]
        raise InputError(
            f"Feature {space.ensemble.features[place].name!r} is infinite in row {row} (rows count from 0), "
            "so no distance can be measured. Replace the value, or leave the row out."
        )
    found = [Distance(decision=decision) for decision in chosen.tolist()]
    for distance, gaps in zip(found, behind, strict=True):
        if np.isnan(gaps).any():
            distance.doubt = "rounding"  # Even the row's own decision is not certain.
    search, seconds = _Search(space, decisions, scales, region), FIRST_SLICE
    while waiting := [row for row, distance in enumerate(found) if distance.doubt == "time"]:
        for done, row in enumerate(waiting):
            clock.say(f"{len(waiting) - done:,} rows to go")
            if clock.is_up():
                return found
            rivals = [rival for rival in np.argsort(behind[row]).tolist() if rival != chosen[row]]
            search.narrow(found[row], rows[row], rivals, clock, seconds)
        seconds *= 8
    return found


class _Search:
    def __init__(self, space: Space, decisions: Decisions, scales: Floats, region: Region) -> None:
        self.space, self.decisions, self.region = space, decisions, region
        self.scales, features = scales[space.cells.features], space.ensemble.features
        self.categorical = [place for place, own in enumerate(features) if own.categories is not None]
        self.is_category = np.isin(space.cells.features, self.categorical)

    def narrow(self, found: Distance, row: Floats, rivals: list[int], clock: Clock, seconds: float) -> None:
        values, costs = self._nearest(row)
        radii, doubts = np.unique(costs[costs < np.inf]).tolist(), set()
        for rival in rivals:
            tried: dict[int, Judgement] = {}
            # First for the least radius that is not proved safe, then for the least that has a witness.
            low = max(bisect_left(radii, found.safe_below.get(rival, 0)), 1)
            for needs_witness in (False, True):
                high = bisect_left(radii, found.upper)
                while low < high:
                    is_first = not tried and found.witness is not None
                    middle = high - 1 if is_first else min((low + high) // 2, 3 * low + 2 * len(row))
                    if middle not in tried:
                        box, step = costs <= radii[middle], clock.at_most(seconds)
                        tried[middle] = self._hunt(found.decision, rival, box, values, costs, step)
                    point, doubt = tried[middle]
                    if point is not None:
                        found.witness, found.upper = values[point], float(costs[point].max())
                        high = bisect_left(radii, found.upper)
                    elif doubt and not needs_witness:
                        high = middle
                    else:
                        low = middle + 1
                    if doubt == "time" and clock.is_up():
                        break
                if not needs_witness:
                    found.safe_below[rival] = radii[low] if low < len(radii) else math.inf
            doubts |= {doubt for _, doubt in tried.values()}
        found.lower = min(found.upper, *found.safe_below.values())
        found.doubt = None if found.lower == found.upper else "time" if "time" in doubts else "rounding"

    def _nearest(self, row: Floats) -> tuple[Floats, Floats]:
        """By cell: its nearest value, and the distance to that. Only the row's own cells are at 0."""
        cells, region = self.space.cells, self.region
        start = row[cells.features]
        values = np.minimum(np.maximum(start, region.lows), region.highs)
        with np.errstate(all="ignore"):
            costs = np.maximum(
                np.where(self.is_category, 1, np.abs(values - start)) / self.scales, math.ulp(0)
            )
        costs = np.where(self.scales > 0, np.minimum(costs, sys.float_info.max), np.inf)
        costs[~region.box | np.isnan(values)] = np.inf
        is_own = (cells.lows <= start) & (start <= cells.highs) & ~self.is_category
        is_own[cells.starts[1:] - 1] = np.isnan(row)
        for place in self.categorical:
            is_own[cell_of_code(cells, place, row[place : place + 1])] = True
        return np.where(is_own, start, values), np.where(is_own, 0, costs)

    def _hunt(
        self, own: int, rival: int, box: Flags, values: Floats, costs: Floats, clock: Clock
    ) -> Judgement:
        lead, floor, enough = self.decisions.contest(own, rival)

        def judge(best: Best) -> Judgement:
            if best.value > enough:
                return Judgement(best.point)
            chosen, behind = self.decisions.decide(self.space.ensemble.scores(values[best.point][None]))
            if chosen[0] != own and not np.isnan(behind[0, own]):
                return Judgement(best.point)
            return Judgement(doubt="rounding" if np.isnan(behind).any() else None)

        return hunt(
            self.space, box, None, lambda part: lead.search(part, floor, enough, costs, clock), judge, clock
        )
