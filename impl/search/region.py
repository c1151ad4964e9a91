"""The inputs that a question is about, and a plain row for each of their cells."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError
from treelemma.impl.search.cells import Cells


@dataclass(frozen=True, kw_only=True)
class Domain:
    """Every finite value that the library takes, and every known category, unless narrowed here."""

    ranges: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # By feature, ends included.
    codes: Mapping[int, Floats] = field(default_factory=dict)  # By categorical feature.
    missing: bool = False  # Whether a feature may also be missing, where the library allows it.


class Region(NamedTuple):
    """A domain, cell by cell."""

    box: Flags  # Whether the cell has a value in the domain.
    lows: Floats
    highs: Floats
    costs: Floats  # Missing values and unknown categories make poorer witnesses.

    def any_rows(self, points: Integers) -> Floats:
        rows: Floats = np.minimum(np.maximum(self.lows[points], 0), self.highs[points])
        return rows

    def plain_row(self, point: Integers) -> Floats:
        """A row in these cells, with as few digits as they allow."""
        return np.array(list(map(_plain, self.lows[point].tolist(), self.highs[point].tolist())))


def region_of(ensemble: Ensemble, cells: Cells, domain: Domain) -> Region:
    lows, highs, costs = cells.lows.copy(), cells.highs.copy(), np.isnan(cells.lows) * 2.0
    for place, (low, high) in domain.ranges.items():
        own = cells.of(place)
        lows[own], highs[own] = np.maximum(lows[own], low), np.minimum(highs[own], high)
    box = lows <= highs
    for place, feature in enumerate(ensemble.features):
        if place in domain.codes:
            chosen = cells.locate(place, domain.codes[place])
            box[cells.of(place)], box[chosen] = False, True
            lows[chosen] = highs[chosen] = domain.codes[place]
        elif feature.categories is not None:
            # Only where labels are hashed can a real category have the code OTHER, which is the first cell.
            box[cells.starts[place]], costs[cells.starts[place]] = not feature.lists_categories, 1
    if not (is_open := np.logical_or.reduceat(box, cells.starts[:-1])).all():
        name = ensemble.features[is_open.argmin()].name
        raise InputError(f"The range of {name!r} holds no value that the model's library takes. Widen it.")
    if domain.missing:
        box[cells.starts[1:] - 1] = [feature.accepts_missing for feature in ensemble.features]
    return Region(box, lows, highs, costs)


def _plain(low: float, high: float) -> float:
    if low == high or math.isnan(low):
        return low
    if low <= 0 <= high:
        return 0.0
    if high < 0:
        return -_plain(-high, -low)
    middle = low + (min(high, max(2 * low, 1)) - low) / 2  # An outer cell's witness stays near the data.
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(number for number in rounded if low <= number <= high)
