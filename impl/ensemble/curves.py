"""The model along one feature, exactly: where it can jump, its steps through one row, and their mean over many."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import is_missing

LARGEST = sys.float_info.max
SENTINEL = 3e38  # Libraries part the missing values from the rest by a threshold at least this large.
PATHS_AT_ONCE = 2**15  # Rows times trees. Each path forks at the feature's splits.
CELLS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Steps:
    """values[k] holds where cuts[k - 1] < x <= cuts[k]. The first and the last run on without end."""

    cuts: Floats
    values: Floats  # [piece, output]

    def __call__(self, x: ArrayLike) -> Floats:
        points = np.asarray(x, np.float64)
        values = self.values[self.cuts.searchsorted(points)]
        return np.where(np.isnan(points)[..., None], np.nan, values)


def cuts_of(model: Ensemble, feature: int) -> Floats:
    """Increasing: each c such that c and the next float take different branches at some split."""
    thresholds, missing_range = model.thresholds(feature), model.features[feature].missing_range
    cuts = thresholds[(thresholds >= -LARGEST) & (thresholds < LARGEST)]
    if missing_range is None or not len(thresholds):
        return cuts
    # The values in the missing range go with the missing ones, so its edges may be cuts, and nothing inside it is.
    below, above = math.nextafter(missing_range[0], -math.inf), math.nextafter(missing_range[1], math.inf)
    own = model.splits(feature)
    edges = [
        cut
        for cut, outside in ((below, below), (missing_range[1], above))
        if abs(outside) <= LARGEST and (model.goes_left(own, outside) != model.goes_left(own, np.nan)).any()
    ]
    return np.union1d(cuts[(cuts < below) | (cuts > missing_range[1])], edges)


def flat_ends(model: Ensemble, feature: int) -> tuple[float, float] | None:
    """The greatest value that all smaller finite ones are routed with, and the least that all larger ones are."""
    if not len(model.thresholds(feature)):
        return None
    cuts = cuts_of(model, feature)
    return (float(cuts[0]), math.nextafter(cuts[-1], math.inf)) if len(cuts) else (LARGEST, -LARGEST)


def ordinary_thresholds(model: Ensemble, feature: int) -> Floats:
    """Those that part numbers from numbers."""
    thresholds = model.thresholds(feature)
    return thresholds[np.abs(thresholds) < SENTINEL]


def step_function(model: Ensemble, feature: int, row: Floats) -> Steps:
    """The prediction, with the row's other features held fixed. Each cut is a real jump."""
    cuts = cuts_of(model, feature)
    points, size = _one_in_each(model, feature, cuts), max(CELLS_AT_ONCE // len(row), 1)
    parts = (along(row, feature, points[start : start + size]) for start in range(0, len(points), size))
    values = model.scoring.link(np.concatenate([model.scores(part) for part in parts]))
    jumps = (values[1:] != values[:-1]).any(axis=1)
    return Steps(cuts[jumps], values[np.append(True, jumps)])


def along(row: Floats, feature: int, points: Floats) -> Floats:
    rows = np.tile(row, (len(points), 1))
    rows[:, feature] = points
    return rows


def partial_dependence(model: Ensemble, feature: int, rows: Floats) -> Steps:
    """The mean score, before the link, when every row is given the same value of the feature."""
    nodes, scoring, cuts = model.nodes, model.scoring, cuts_of(model, feature)
    points = _one_in_each(model, feature, cuts)
    changes = np.zeros((len(points) + 1, scoring.outputs))
    for leaf, first, end in _reached(model, feature, points, rows):
        # A leaf adds its value to a run of pieces, so only the run's ends are written.
        for k in range(nodes.value.shape[1]):
            output, value = scoring.first_output[nodes.tree[leaf]] + k, nodes.value[leaf, k]
            np.add.at(changes, (first, output), value)
            np.add.at(changes, (end, output), -value)
    values = (scoring.base + changes.cumsum(axis=0)[:-1] / len(rows)) / scoring.divisor
    if missing_range := model.features[feature].missing_range:
        blank = rows.copy()
        blank[:, feature] = np.nan
        values[is_missing(points, *missing_range)] = model.scores(blank).mean(axis=0)
    return Steps(cuts, values)


def _one_in_each(model: Ensemble, feature: int, cuts: Floats) -> Floats:
    largest = min(model.features[feature].largest, LARGEST)
    return np.append(cuts, largest).clip(-largest, largest)


def _reached(
    model: Ensemble, feature: int, points: Floats, rows: Floats
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Leaves, once for each row that can reach them, with the run of `points` at which it does."""
    nodes, size = model.nodes, max(PATHS_AT_ONCE // model.tree_count, 1)
    parting = np.zeros(len(nodes), np.int64)
    parting[model.splits(feature)] = points.searchsorted(nodes.threshold[model.splits(feature)], "right")
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        node, row = np.repeat(nodes.roots, len(block)), np.tile(np.arange(len(block)), model.tree_count)
        first, end = np.zeros_like(node), np.full_like(node, len(points))
        while len(node):
            done = nodes.is_leaf[node]
            yield node[done], first[done], end[done]
            node, row, first, end = node[~done], row[~done], first[~done], end[~done]
            # The run is parted in two. At another feature's split, one part is empty.
            goes_left = model.goes_left(node, block[row, nodes.feature[node]])
            middle = np.where(nodes.feature[node] == feature, parting[node], goes_left * end).clip(first, end)
            left, right = first < middle, middle < end
            node = np.append(nodes.left[node[left]], nodes.right[node[right]]).astype(np.int64)
            row = np.append(row[left], row[right])
            first, end = np.append(first[left], middle[right]), np.append(middle[left], end[right])
