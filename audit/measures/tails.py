"""Where the model goes flat along each feature, and which new rows lie there."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from treelemma.audit.inputs import AuditDataset, AuditInputs
from treelemma.impl.arrays import Flags, Floats
from treelemma.impl.ensemble.curves import SENTINEL, flat_ends, ordinary_thresholds

LISTED_ROWS = 20
LEAST_ORDERED_VALUES = 5


@dataclass(frozen=True)
class Tail:
    side: Literal["below", "above"]
    edge: float  # The tail includes it.
    rows: int | None = None  # New rows in the tail,
    outside: int | None = None  # those of them that are past the range of the data,
    first_rows: tuple[int, ...] = ()  # and the first few: of the latter, if there are any.

    def holds(self, values: Floats) -> Flags:
        return values <= self.edge if self.side == "below" else values >= self.edge


@dataclass(frozen=True, kw_only=True)
class FeatureProfile:
    """One feature. Its tails leave out the splits that only part missing values from the rest."""

    name: str
    splits: int
    thresholds: int
    flat_below: float | None
    flat_above: float | None
    tails: tuple[Tail, ...]
    new_rows: int | None  # Those in which it is present.
    row_order: float | None  # The size of its rank correlation with the row's number in the data,
    new_row_order: float | None  # and in the new rows.


@dataclass(frozen=True)
class NewRowMeans:
    predicted: float
    observed: float
    rows: int


def profiles(inputs: AuditInputs) -> tuple[FeatureProfile, ...]:
    data, new = (inputs.some_of(one.rows) if one else None for one in (inputs.data, inputs.new))
    found = []
    for place, feature in enumerate(inputs.model.features):
        thresholds, ends = ordinary_thresholds(inputs.model, place), None
        tails: tuple[Tail, ...] = ()
        if inputs.has_constant_leaves:
            ends = flat_ends(inputs.model, place)
            if len(thresholds) and feature.categories is None:
                above = math.nextafter(thresholds[-1], math.inf)
                tails = Tail("below", float(thresholds[0])), Tail("above", above)
        values = None if inputs.new is None else ordinary_values(inputs, inputs.new, place)
        if values is not None and tails:
            seen = None if inputs.data is None else ordinary_values(inputs, inputs.data, place)
            tails = tuple(_with_new_rows(tail, values, seen) for tail in tails)
        found.append(
            FeatureProfile(
                name=feature.name,
                splits=len(inputs.model.splits(place)),
                thresholds=len(thresholds),
                flat_below=ends and ends[0],
                flat_above=ends and ends[1],
                tails=tails,
                new_rows=None if values is None else int(np.count_nonzero(values == values)),
                row_order=_row_order(inputs, data, place),
                new_row_order=_row_order(inputs, new, place),
            )
        )
    return tuple(found)


def new_means(inputs: AuditInputs) -> NewRowMeans | None:
    """Of a regression, on the new rows that have a target."""
    new, scoring = inputs.new, inputs.model.scoring
    if new is None or new.target is None or scoring.classes is not None or not len(new.labelled):
        return None
    rows = inputs.some_of(new.labelled)
    predicted = scoring.link(inputs.scores(new.rows[rows]))
    return NewRowMeans(float(predicted.mean()), float(new.target[rows].mean()), len(rows))


def ordinary_values(inputs: AuditInputs, dataset: AuditDataset, feature: int) -> Floats:
    """Without the values that may be routed as missing ones are."""
    values = inputs.column(dataset.rows, feature)
    if np.isinf(values).any() or (np.abs(inputs.model.thresholds(feature)) >= SENTINEL).any():
        return np.where(np.abs(values) < SENTINEL, values, np.nan)
    return values


def _with_new_rows(tail: Tail, values: Floats, seen: Floats | None) -> Tail:
    inside = tail.holds(values)
    listed, outside = inside, None
    if seen is not None:
        past = values < np.fmin.reduce(seen) if tail.side == "below" else values > np.fmax.reduce(seen)
        outside = int(np.count_nonzero(inside & past))
        listed = inside & past if outside else inside
    first = tuple(np.flatnonzero(listed)[:LISTED_ROWS].tolist())
    return Tail(tail.side, tail.edge, int(np.count_nonzero(inside)), outside, first)


def _row_order(inputs: AuditInputs, rows: Floats | None, feature: int) -> float | None:
    if rows is None or inputs.model.features[feature].is_categorical:
        return None
    values = inputs.column(rows, feature)
    _, places, counts = np.unique(values[values == values], return_inverse=True, return_counts=True)
    if len(counts) < LEAST_ORDERED_VALUES:
        return None
    ranks = (counts.cumsum() - counts / 2)[places]
    return float(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]))
