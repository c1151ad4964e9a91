"""The model along one feature, exactly: through one row, or averaged over many."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from treelemma.audit.measures.cuts import LARGEST, cuts_of
from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble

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
    if band := model.features[feature].missing_range:
        blank = rows.copy()
        blank[:, feature] = np.nan
        values[(band[0] <= points) & (points <= band[1])] = model.scores(blank).mean(axis=0)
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
    members = np.repeat(nodes.sets.nodes, np.diff(nodes.sets.starts)) * 2**31 + nodes.sets.codes
    members = np.append(np.sort(members), np.iinfo(np.int64).max)
    low, high = np.array([one.missing_range or (np.nan, np.nan) for one in model.features]).T
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        block = np.where((low <= block) & (block <= high), np.nan, block)
        node, row = np.repeat(nodes.roots, len(block)), np.tile(np.arange(len(block)), model.tree_count)
        first, end = np.zeros_like(node), np.full_like(node, len(points))
        while len(node):
            done = nodes.is_leaf[node]
            yield node[done], first[done], end[done]
            node, row, first, end = node[~done], row[~done], first[~done], end[~done]
            # The run is parted in two. At another feature's split, one part is empty.
            goes_left = _goes_left(model, members, node, block[row, nodes.feature[node]])
            middle = np.where(nodes.feature[node] == feature, parting[node], goes_left * end).clip(first, end)
            left, right = first < middle, middle < end
            node = np.append(nodes.left[node[left]], nodes.right[node[right]]).astype(np.int64)
            row = np.append(row[left], row[right])
            first, end = np.append(first[left], middle[right]), np.append(middle[left], end[right])


def _goes_left(model: Ensemble, members: Integers, node: Integers, x: Floats) -> Flags:
    threshold = model.nodes.threshold[node]
    left = np.where(np.isnan(x), model.nodes.missing_left[node], x <= threshold)
    coded = np.flatnonzero(np.isnan(threshold) & (x >= 0) & (x < 2**31))
    keys = node[coded] * 2**31 + x[coded].astype(np.int64)
    left[coded] = members[members.searchsorted(keys)] == keys
    return left
