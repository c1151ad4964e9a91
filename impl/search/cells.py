"""Each feature's values, cut into the cells that no split tells apart; and a question's domain in those cells."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.assembly import offsets
from treelemma.impl.ensemble.curves import LARGEST
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import OTHER, Feature, is_missing, missing_ranges
from treelemma.impl.errors import InputError

MOST_ASKED = 2**20  # Pairs of a category split and a cell, at once.


class CellGrid:
    """Cell c is the float64 values from `lows[c]` to `highs[c]`, or one category's code.

    Numbers run on through the features. A feature's cells increase, and its last is NaN, the missing value.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        nodes, features = ensemble.nodes, ensemble.features
        places, splits = np.arange(len(features)), np.flatnonzero(~np.isnan(nodes.threshold))
        largest = np.minimum([feature.largest for feature in features], LARGEST)
        is_number = np.array([feature.categories is None for feature in features])
        bands = missing_ranges(features).T
        owner, cuts, tests = _distinct_tests(nodes.feature[splits], nodes.threshold[splits])
        cuts_cell = is_number[owner] & (np.abs(cuts) <= largest[owner]) & ~is_missing(cuts, *bands[:, owner])
        ends = [
            _keys(owner[cuts_cell], cuts[cuts_cell]),
            _keys(places[is_number], largest[is_number]),
            _keys(places, np.inf),
        ]
        for place, feature in enumerate(features):
            if feature.categories is not None:
                ends.append(_keys(place, _codes(ensemble, place)))
            elif feature.missing_range:
                band = np.array(
                    [math.nextafter(feature.missing_range[0], -math.inf), feature.missing_range[1]]
                )
                ends.append(_keys(place, band[np.abs(band) <= largest[place]]))
        keys = np.sort(np.concatenate(ends))
        self._ends = keys[np.append(True, keys[1:] != keys[:-1])]
        self.features: Integers = self._ends.real.astype(np.int64)  # By cell.
        self.starts: Integers = np.searchsorted(self.features, np.arange(len(features) + 1))
        self.highs: Floats = np.where(self._ends.imag == np.inf, np.nan, self._ends.imag)
        self.is_category: Flags = ~is_number[self.features]
        # Numbers that are read as missing.
        self.is_band: Flags = is_missing(self.highs, *bands[:, self.features]) & ~np.isnan(self.highs)
        above = np.append(0, np.nextafter(self.highs[:-1], LARGEST))
        above[self.starts[:-1]] = -largest
        self.lows: Floats = np.where(self.is_category | np.isnan(self.highs), self.highs, above)
        first_right = np.searchsorted(self._ends, _keys(owner, np.minimum(cuts, LARGEST)), "right")
        self.node_toggles, self.toggles = self._toggles(ensemble, splits, first_right[tests])

    def of(self, feature: int) -> slice:
        """The feature's cells, but for the missing value."""
        return slice(int(self.starts[feature]), int(self.starts[feature + 1]) - 1)

    def locate(self, features: Any, values: Floats) -> Integers:
        """The cell of each feature's value. A code that has no cell of its own goes as OTHER does."""
        cells = np.searchsorted(self._ends, _keys(features, np.where(np.isnan(values), np.inf, values)))
        return np.where((self.lows[cells] <= values) | np.isnan(values), cells, self.starts[features])

    def _toggles(self, ensemble: Ensemble, splits: Integers, cuts: Integers) -> tuple[Integers, Integers]:
        """Where each node's toggles start, and the toggles: the cells at which its answer changes.

        `cuts` holds each numeric split's first cell above its threshold. Those splits restate the rule of
        `Ensemble.goes_left`, as asking it about every cell would take the splits times the cells.
        """
        nodes, sets = ensemble.nodes, ensemble.nodes.sets
        owner, missing_left = nodes.feature[splits], nodes.missing_left[splits]
        # The last toggle is past the feature's cells if missing values go right.
        toggles = np.column_stack([self.starts[owner], cuts, self.starts[owner + 1] - missing_left])
        if self.is_band.any():
            band = np.full(len(self.starts), -1)
            band[self.features[self.is_band]] = np.flatnonzero(self.is_band)
            cell = band[owner]
            turned = cell + ((cell < cuts) != missing_left)  # With no band, two toggles at 0 cancel.
            toggles = np.sort(np.column_stack([toggles, np.maximum(cell, 0), np.maximum(turned, 0)]))
        owners, found = [np.repeat(splits, toggles.shape[1])], [toggles.ravel()]
        widths = np.diff(self.starts)[nodes.feature[sets.nodes]]
        size = max(MOST_ASKED // widths.max(initial=1), 1)
        for start in range(0, len(widths), size):
            batch, width = sets.nodes[start : start + size], widths[start : start + size]
            node, firsts = np.repeat(batch, width), offsets(width)[:-1]
            cells = np.arange(len(node)) + np.repeat(self.starts[nodes.feature[batch]] - firsts, width)
            left = ensemble.goes_left(node, self.highs[cells])
            changes = np.diff(left, prepend=False)
            changes[firsts] = left[firsts]
            owners.append(node[changes])
            found.append(cells[changes])
        node = np.concatenate(owners)
        order = np.argsort(node, kind="stable") if len(widths) else slice(None)
        return offsets(np.bincount(node, minlength=len(nodes))), np.concatenate(found)[order]


def _distinct_tests(features: NDArray[Any], thresholds: Floats) -> tuple[Integers, Floats, Integers]:
    """The different pairs in order, and which each split has. Plain numbers sort far faster than `_keys`."""
    levels, ranks = np.unique(thresholds, return_inverse=True)
    pairs, which = np.unique(features.astype(np.int64) * len(levels) + ranks, return_inverse=True)
    return pairs // len(levels), levels[pairs % len(levels)], which


def _keys(features: ArrayLike, values: ArrayLike) -> NDArray[np.complex128]:
    """NumPy orders complex numbers by real part and then by imaginary, so one sort serves all the features."""
    keys = np.empty(np.broadcast(features, values).shape, np.complex128)
    keys.real, keys.imag = features, values
    return keys


def _codes(ensemble: Ensemble, place: int) -> Floats:
    """OTHER, and the known categories. If the model keeps no labels, those are the listed codes and one more."""
    feature, sets = ensemble.features[place], ensemble.nodes.sets
    assert feature.categories is not None
    if feature.categories.labels or feature.categories.lookup:
        return np.arange(OTHER, len(feature.categories.labels), dtype=np.float64)
    own = np.repeat(ensemble.nodes.feature[sets.nodes] == place, np.diff(sets.starts))
    special = np.union1d(sets.codes[own], _missing_codes(feature))
    free = np.setdiff1d(np.arange(len(special) + 1), special)[0]
    return np.append(special, [OTHER, free]).astype(np.float64)


def _missing_codes(feature: Feature) -> list[int]:
    low, high = feature.missing_range or (-1, -1)
    return [math.floor(high)] if 0 <= high < 2**24 and low <= math.floor(high) else []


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


def region_of(ensemble: Ensemble, cells: CellGrid, domain: Domain) -> Region:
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
