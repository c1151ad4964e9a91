"""Each feature's values, cut into the cells that no split tells apart."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.libraries.assembly import offsets
from treelemma.impl.libraries.ensemble import Ensemble
from treelemma.impl.libraries.features import OTHER, Feature
from treelemma.impl.libraries.nodes import Flags
from treelemma.impl.models.tree import Floats, Integers


@dataclass(frozen=True, eq=False)
class Cells:
    """Cell c is the float64 values from `lows[c]` to `highs[c]`, or one category's code.

    Numbers run on through the features. A feature's cells increase, and its last is NaN, the missing value.
    """

    starts: Integers
    lows: Floats
    highs: Floats

    @cached_property
    def features(self) -> Integers:
        """Each cell's feature."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def of(self, feature: int) -> slice:
        """The feature's cells, but for the missing value."""
        return slice(int(self.starts[feature]), int(self.starts[feature + 1]) - 1)


def cells_of(ensemble: Ensemble) -> Cells:
    lows, highs = [], []
    for place, feature in enumerate(ensemble.features):
        if feature.categories is not None:
            low = high = _codes(ensemble, place)
        else:
            largest, cuts = min(feature.largest, sys.float_info.max), ensemble.thresholds(place)
            if feature.missing_range:
                first, last = feature.missing_range
                cuts = cuts[(cuts < first) | (cuts > last)]
                cuts = np.union1d(cuts, [math.nextafter(first, -math.inf), last])
            cuts = cuts[(cuts >= -largest) & (cuts < largest)]
            low, high = np.append(-largest, np.nextafter(cuts, np.inf)), np.append(cuts, largest)
        lows.append(np.append(low, np.nan))
        highs.append(np.append(high, np.nan))
    return Cells(offsets(list(map(len, lows))), np.concatenate(lows), np.concatenate(highs))


def _codes(ensemble: Ensemble, place: int) -> Floats:
    """OTHER, and the known categories. If the model keeps no labels, those are the listed codes and one more."""
    categories, sets = ensemble.features[place].categories, ensemble.nodes.sets
    assert categories is not None
    if categories.labels or categories.lookup:
        return np.arange(OTHER, len(categories.labels), dtype=np.float64)
    own = np.repeat(ensemble.nodes.feature[sets.nodes] == place, np.diff(sets.starts))
    listed = np.unique(sets.codes[own])
    free = np.setdiff1d(np.arange(len(listed) + 2), listed)
    # A code that the model reads as missing cannot stand for those that are in no set.
    band = in_band(ensemble.features[place], free)
    whole = np.ceil(ensemble.features[place].missing_range or ())[:1]
    extra = whole[(whole >= 0) & (whole < 2**24) & in_band(ensemble.features[place], whole)]
    return np.union1d(listed, [OTHER, free[~band][0], *extra]).astype(np.float64)


def toggles_of(ensemble: Ensemble, cells: Cells) -> tuple[Integers, Integers]:
    """Where each node's toggles start, and the toggles: the cells at which its answer changes."""
    nodes, owners, found = ensemble.nodes, [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for place, feature in enumerate(ensemble.features):
        own, splits = cells.of(place), ensemble.splits(place)
        if not len(splits):
            continue
        highs, missing_left = cells.highs[own], nodes.missing_left[splits]
        band = in_band(feature, highs)
        if feature.is_categorical:
            for node in splits.tolist():
                listed = np.append(np.isin(highs, nodes.sets.of(node)), False)
                left = np.where(np.append(band, True), nodes.missing_left[node], listed)
                found.append(own.start + np.flatnonzero(np.diff(left, prepend=False)))
                owners.append(np.full(len(found[-1]), node))
            continue
        cuts = own.start + np.searchsorted(highs, nodes.threshold[splits], "right")
        # The last toggle is past the feature's cells if missing values go right.
        columns = [np.full(len(splits), own.start), cuts, own.stop + ~missing_left]
        if band.any():
            cell = own.start + band.argmax()
            columns += [np.full(len(splits), cell), cell + ((cell < cuts) != missing_left)]
        found.append(np.sort(np.column_stack(columns)).ravel())
        owners.append(np.repeat(splits, len(columns)))
    owner = np.concatenate(owners)
    starts = offsets(np.bincount(owner, minlength=len(nodes)))
    return starts, np.concatenate(found)[np.argsort(owner, kind="stable")]


def in_band(feature: Feature, values: NDArray[Any]) -> Flags:
    """Which of these numbers the model reads as missing."""
    first, last = feature.missing_range or (np.nan, np.nan)
    return (first <= values) & (values <= last)


def cell_of_code(cells: Cells, feature: int, codes: Floats) -> Integers:
    """The cell of each of a categorical feature's codes."""
    own = cells.of(feature)
    places = np.searchsorted(cells.highs[own], codes)
    known = cells.lows[own.start + places] == codes
    return own.start + np.where(known | np.isnan(codes), places, 0)
