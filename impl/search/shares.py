"""The extremes of one class's softmax share, which is no sum of trees.

Its log-odds is a concave function of its margins over the other classes. Sums of trees bound that function over
a box; where they peak at different points, the box is cut between those.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr, softmax

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.gauge import Gauge, pooled
from treelemma.impl.search.region import Region
from treelemma.impl.search.space import Space
from treelemma.impl.search.sums import Peak, Sum, cached

TANGENTS = 4
STEPS = np.linspace(0, 1, 33)[:, None]


class _Bounded(NamedTuple):
    bound: float  # On sense × the log-odds.
    rivals: Integers  # Two points of the box that the bound holds to be better than they are.
    margins: Floats  # For the halves to start from.


def extreme_share(space: Space, gauge: Gauge, region: Region, sense: int, clock: Clock) -> Peak:
    """The peak of sense × the log-odds."""
    search = _Search(space, gauge, region, sense, clock)
    root = search.bound(region.box, np.zeros(len(gauge.weights)))
    heap, count, closed = [(-root.bound, 0, root, region.box)], 0, -math.inf
    while heap and -heap[0][0] > search.best + search.slack and not clock.is_up():
        key, _, parent, box = heapq.heappop(heap)
        if not (halves := search.between(box, parent.rivals)):
            closed = max(closed, -key)
        for half in halves:
            bounded, count = search.bound(half, parent.margins), count + 1
            heapq.heappush(heap, (max(key, -bounded.bound), count, bounded, half))
    bound = max(closed, -heap[0][0] if heap else closed)
    return Peak(search.point, bound, bound <= search.best + search.slack)


class _Search:
    def __init__(self, space: Space, gauge: Gauge, region: Region, sense: int, clock: Clock) -> None:
        self.space, self.gauge, self.region, self.sense, self.clock = space, gauge, region, sense, clock
        self.point: Integers = np.zeros(0, np.int64)
        self.best = -math.inf
        self._lead = cached(space, lambda rival: Sum(space, -gauge.weights[rival]))
        # What parts the bound from the replayed value in a box where every tree is constant.
        outputs = space.ensemble.scoring.outputs
        whole, units = Sum(space, np.ones(outputs)), space.ensemble.tree_count + outputs + 5
        self.slack = 2 * gauge.noise.max() + 4 * units * whole.unit / whole.divisor

    def bound(self, box: Flags, start: Floats) -> _Bounded:
        return self._by_tangents(box, start) if self.sense > 0 else self._by_rivals(box)

    def between(self, box: Flags, rivals: Integers) -> list[Flags]:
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

    def _by_tangents(self, box: Flags, margins: Floats) -> _Bounded:
        """A concave function is below each tangent. Frank and Wolfe's steps choose where to take them."""
        bound, points, reached = math.inf, [], []
        for turn in range(TANGENTS):
            slopes = softmax(-margins)
            peak, own = self._peak(Sum(self.space, slopes @ self.gauge.weights), box)
            bound = min(bound, peak.bound - entr(slopes).sum() + self.slack / 8)
            points.append(peak.point)
            reached.append(own)
            if bound <= self.best + self.slack:
                break
            mixes = margins + STEPS * (own - margins)
            margins = mixes[pooled(mixes).argmax()] if turn else own
        apart = np.abs(np.array(reached[::-1][:3]) - reached[-1]) @ slopes
        return _Bounded(bound, np.array([points[-1], points[-1 - int(apart.argmax())]]), margins)

    def _by_rivals(self, box: Flags) -> _Bounded:
        """The share is least if each other class does its best at once."""
        leads = map(self._lead, range(len(self.gauge.weights)))
        peaks, found = zip(*(self._peak(lead, box) for lead in leads), strict=True)
        least, margins = -np.array([peak.bound for peak in peaks]), np.array(found)
        worst = int(pooled(margins).argmin())
        shortfall = softmax(-least) * -np.expm1(least - margins[worst])
        rivals = np.array([peaks[worst].point, peaks[int(shortfall.argmax())].point])
        return _Bounded(-float(pooled(least)), rivals, least)

    def _peak(self, total: Sum, box: Flags) -> tuple[Peak, Floats]:
        share_of_time = self.clock.left / (2 * len(self.gauge.weights))
        peak = total.peak(box, self.region.costs, self.clock.at_most(share_of_time))
        return peak, self._try(peak.point[None])[0]

    def _try(self, points: Integers) -> Floats:
        margins = self.gauge.margins(self.region.any_rows(points))
        values = self.sense * pooled(margins)
        if values.max() > self.best:
            self.point, self.best = points[values.argmax()], float(values.max())
        return margins
