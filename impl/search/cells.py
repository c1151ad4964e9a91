"""Each feature's values, cut into the cells that no split tells apart."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.assembly import offsets
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import OTHER, Feature

LARGEST = sys.float_info.max


class Cells:
    """Cell c is the float64 values from `lows[c]` to `highs[c]`, or one category's code.

    Numbers run on through the features. A feature's cells increase, and its last is NaN, the missing value.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        nodes, features = ensemble.nodes, ensemble.features
        places, splits = np.arange(len(features)), np.flatnonzero(~np.isnan(nodes.threshold))
        largest = np.minimum([feature.largest for feature in features], LARGEST)
        is_number = np.array([feature.categories is None for feature in features])
        self._bands = np.array([feature.missing_range or (np.nan, np.nan) for feature in features]).T
        owner, cuts, tests = _distinct_tests(nodes.feature[splits], nodes.threshold[splits])
        cuts_cell = is_number[owner] & (np.abs(cuts) <= largest[owner]) & ~self._in_band(owner, cuts)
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
        self.is_band: Flags = self._in_band(self.features, self.highs)  # Numbers that are read as missing.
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

    def _in_band(self, features: NDArray[Any], values: Floats) -> Flags:
        inside: Flags = (self._bands[0, features] <= values) & (values <= self._bands[1, features])
        return inside

    def _toggles(self, ensemble: Ensemble, splits: Integers, cuts: Integers) -> tuple[Integers, Integers]:
        """Where each node's toggles start, and the toggles: the cells at which its answer changes.

        `cuts` holds each numeric split's first cell above its threshold.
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
        listed = []
        for node, first, end in zip(sets.nodes, sets.starts, sets.starts[1:], strict=False):
            own = self.of(nodes.feature[node])
            is_listed = np.append(np.isin(self.highs[own], sets.codes[first:end]), False)
            left = np.where(np.append(self.is_band[own], True), nodes.missing_left[node], is_listed)
            listed.append(own.start + np.flatnonzero(np.diff(left, prepend=False)))
        counts = np.zeros(len(nodes), np.int64)
        counts[splits], counts[sets.nodes] = toggles.shape[1], list(map(len, listed))
        if not listed:
            return offsets(counts), toggles.ravel()
        owners = np.append(np.repeat(splits, counts[splits]), np.repeat(sets.nodes, counts[sets.nodes]))
        return offsets(counts), np.concatenate([toggles.ravel(), *listed])[np.argsort(owners, kind="stable")]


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
