"""The greatest or least prediction over a domain."""

import heapq
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import entr, softmax

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.search.branch_and_bound import Clock, SearchSpace
from treelemma.impl.search.cells import Domain, Region, region_of
from treelemma.impl.search.objectives import Maximum, Objective, TargetOutput, TreeSum, cached, log_odds


@dataclass(frozen=True, eq=False, kw_only=True)
class Extreme:
    """The extreme of the library's own predictions lies between the bounds, and so does its prediction for `row`."""

    lower: float
    upper: float
    row: Floats  # Coded.
    value: float  # The target at the row.
    is_complete: bool  # If so, only the allowance for rounding parts the bounds.


def extreme(space: SearchSpace, sense: int, *, target: TargetOutput, domain: Domain, clock: Clock) -> Extreme:
    """The maximum (sense 1) or the minimum (-1)."""
    objective, region = Objective(space, target), region_of(space.ensemble, space.cells, domain)
    if len(objective.weights) > 1:
        maximum = _SoftmaxSearch(space, objective, region, sense, clock).run()
    else:
        maximum = TreeSum(space, sense * objective.weights[0]).maximum(region.box, region.costs, clock)
    row = region.plain_row(maximum.point)
    margins = objective.margins(row[None])[0]
    # Equal margins whose log-odds is the bound. Errors in them move it no further than the greatest one does.
    bound = sense * (maximum.bound + objective.error_bound.max())
    outer = np.full(len(margins), bound + np.log(len(margins)))
    if maximum.is_complete and space.rounding.is_exact and len(margins) == 1:
        outer = margins
    inner = margins - sense * objective.replay_error
    lower, upper = sorted([float(objective.limit(inner, -sense)), float(objective.limit(outer, sense))])
    value = float(objective.value(margins))
    return Extreme(lower=lower, upper=upper, row=row, value=value, is_complete=maximum.is_complete)


TANGENTS = 4
STEPS = np.linspace(0, 1, 33)[:, None]


class _BoxBound(NamedTuple):
    bound: float  # On sense × the log-odds.
    rivals: Integers  # Two points of the box that the bound holds to be better than they are.
    margins: Floats  # For the halves to start from.


class _SoftmaxSearch:
    """Maximises sense × the log-odds of one class under softmax, which is no sum of trees.

    It is a concave function of the class's margins over the others. Sums of trees bound that function over a box;
    where their maxima are at different points, the box is cut between those.
    """

    def __init__(
        self, space: SearchSpace, objective: Objective, region: Region, sense: int, clock: Clock
    ) -> None:
        self.space, self.objective, self.region = space, objective, region
        self.sense, self.clock = sense, clock
        self.incumbent: Integers = np.zeros(0, np.int64)
        self.incumbent_value = -math.inf
        self._rival_margin = cached(space, lambda rival: TreeSum(space, -objective.weights[rival]))
        # What parts the bound from the replayed value in a box where every tree is constant.
        outputs = space.ensemble.scoring.outputs
        whole, units = TreeSum(space, np.ones(outputs)), space.ensemble.tree_count + outputs + 5
        self.slack = 2 * objective.error_bound.max() + 4 * units * whole.unit / whole.divisor

    def run(self) -> Maximum:
        root = self._bound(self.region.box, np.zeros(len(self.objective.weights)))
        heap, count, closed = [(-root.bound, 0, root, self.region.box)], 0, -math.inf
        while heap and -heap[0][0] > self.incumbent_value + self.slack and not self.clock.is_up():
            key, _, parent, box = heapq.heappop(heap)
            if not (halves := self._between(box, parent.rivals)):
                closed = max(closed, -key)
            for half in halves:
                bounded, count = self._bound(half, parent.margins), count + 1
                heapq.heappush(heap, (max(key, -bounded.bound), count, bounded, half))
        bound = max(closed, -heap[0][0] if heap else closed)
        return Maximum(self.incumbent, bound, bound <= self.incumbent_value + self.slack)

    def _bound(self, box: Flags, start: Floats) -> _BoxBound:
        return self._by_tangents(box, start) if self.sense > 0 else self._by_rivals(box)

    def _between(self, box: Flags, rivals: Integers) -> list[Flags]:
        """The box cut between two points, in the feature that does most to part their margins."""
        features = np.flatnonzero(rivals[0] != rivals[1])
        if not len(features):
            return self.space.halves(box)
        swapped = np.repeat(rivals[:, None], len(features) + 1, axis=1)
        swapped[:, np.arange(len(features)), features] = rivals[::-1, features]
        margins = self._try(swapped.reshape(-1, rivals.shape[1])).reshape(2, len(features) + 1, -1)
        pulls = softmax(-margins[:, -1:], axis=-1).sum(axis=0)
        feature = features[(np.abs(margins[:, :-1] - margins[:, -1:]) * pulls).sum(axis=(0, 2)).argmax()]
        own = self.space.cells.features == feature
        above = np.arange(len(box)) > rivals[:, feature].sum() // 2
        return [box & ~(own & above), box & ~(own & ~above)]

    def _by_tangents(self, box: Flags, margins: Floats) -> _BoxBound:
        """A concave function is below each tangent. Frank and Wolfe's steps choose where to take them."""
        bound, points, reached = math.inf, [], []
        for turn in range(TANGENTS):
            slopes = softmax(-margins)
            maximum, own = self._maximum(TreeSum(self.space, slopes @ self.objective.weights), box)
            bound = min(bound, maximum.bound - entr(slopes).sum() + self.slack / 8)
            points.append(maximum.point)
            reached.append(own)
            if bound <= self.incumbent_value + self.slack:
                break
            mixes = margins + STEPS * (own - margins)
            margins = mixes[log_odds(mixes).argmax()] if turn else own
        apart = np.abs(np.array(reached[::-1][:3]) - reached[-1]) @ slopes
        return _BoxBound(bound, np.array([points[-1], points[-1 - int(apart.argmax())]]), margins)

    def _by_rivals(self, box: Flags) -> _BoxBound:
        """The probability is least if each other class does its best at once."""
        rival_margins = map(self._rival_margin, range(len(self.objective.weights)))
        maxima, found = zip(*(self._maximum(margin, box) for margin in rival_margins), strict=True)
        least, margins = -np.array([maximum.bound for maximum in maxima]), np.array(found)
        worst = int(log_odds(margins).argmin())
        shortfall = softmax(-least) * -np.expm1(least - margins[worst])
        rivals = np.array([maxima[worst].point, maxima[int(shortfall.argmax())].point])
        return _BoxBound(-float(log_odds(least)), rivals, least)

    def _maximum(self, total: TreeSum, box: Flags) -> tuple[Maximum, Floats]:
        share_of_time = self.clock.left / (2 * len(self.objective.weights))
        maximum = total.maximum(box, self.region.costs, self.clock.at_most(share_of_time))
        return maximum, self._try(maximum.point[None])[0]

    def _try(self, points: Integers) -> Floats:
        margins = self.objective.margins(self.region.any_rows(points))
        values = self.sense * log_odds(margins)
        if values.max() > self.incumbent_value:
            self.incumbent, self.incumbent_value = points[values.argmax()], float(values.max())
        return margins
