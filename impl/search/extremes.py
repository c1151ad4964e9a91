"""The greatest or least prediction over a domain."""

from dataclasses import dataclass

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.gauge import Gauge, Target
from treelemma.impl.search.region import Domain, region_of
from treelemma.impl.search.shares import extreme_share
from treelemma.impl.search.space import Space
from treelemma.impl.search.sums import Sum


@dataclass(frozen=True, eq=False, kw_only=True)
class Extreme:
    """The extreme of the library's own predictions lies between the bounds, and so does its prediction for `row`."""

    lower: float
    upper: float
    row: Floats  # Coded.
    value: float  # The target at the row.
    is_complete: bool  # If so, only the allowance for rounding parts the bounds.


def extreme(space: Space, sense: int, *, target: Target, domain: Domain, clock: Clock) -> Extreme:
    """The maximum (sense 1) or the minimum (-1)."""
    gauge, region = Gauge(space, target), region_of(space.ensemble, space.cells, domain)
    if len(gauge.weights) > 1:
        peak = extreme_share(space, gauge, region, sense, clock)
    else:
        peak = Sum(space, sense * gauge.weights[0]).peak(region.box, region.costs, clock)
    row = region.plain_row(peak.point)
    margins = gauge.margins(row[None])[0]
    # Equal margins that pool to the bound. Noise in each moves the pool no further than the greatest does.
    outer = np.full(len(margins), sense * (peak.bound + gauge.noise.max()) + np.log(len(margins)))
    if peak.is_complete and space.rounding.is_exact and len(margins) == 1:
        outer = margins
    lower, upper = sorted([gauge.limit(margins - sense * gauge.doubt, -sense), gauge.limit(outer, sense)])
    value = float(gauge.value(margins))
    return Extreme(lower=float(lower), upper=float(upper), row=row, value=value, is_complete=peak.is_complete)
