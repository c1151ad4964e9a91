"""Rows on which a misread model is likely to show: at both sides of its splits, with gaps and with every label."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.thresholds import LARGEST_FLOAT32

MOST_ROWS, LEAST_ROWS = 4_000, 200
MOST_CELLS = 1_000_000  # Rows times trees, or times features.
ANY_NUMBER = np.inf
FAR_VALUES = (-1e30, -1e6, -9999, -999, -99, -1, 99, 999, 9999, 1e6, 1e30)


def row_budget(ensemble: Ensemble) -> int:
    return int(np.clip(MOST_CELLS // max(ensemble.tree_count, len(ensemble.features)), LEAST_ROWS, MOST_ROWS))


def probes(ensemble: Ensemble) -> Floats:
    """Four coded rows for each split, as far as the budget goes: just left of it, just right, missing there, and 0."""
    nodes, budget, random = ensemble.nodes, row_budget(ensemble), np.random.default_rng(0)
    splits = np.flatnonzero(~nodes.is_leaf)
    if not len(splits):
        return np.zeros((1, len(ensemble.features)))
    chosen = random.choice(splits, min(len(splits), budget // 4), replace=False)
    reaching, tested = _reaching(ensemble, chosen, random), nodes.feature[chosen]
    values = [_taking(ensemble, chosen, np.full(len(chosen), side)) for side in (True, False)]
    variants = [_with(reaching, tested, each) for each in (*values, _gaps(ensemble)[tested], 0)]
    # Far from every threshold, where a subclass may clip its input or take a number for a gap.
    numeric = [place for place, feature in enumerate(ensemble.features) if not feature.categories]
    if numeric:
        far = random.permutation(list(product(numeric, FAR_VALUES)))[: budget // 4]
        rows = reaching[np.arange(len(far)) % len(reaching)]
        variants.append(_with(rows, far[:, 0].astype(np.int64), far[:, 1]))
    labelled = [
        (place, code)
        for place, feature in enumerate(ensemble.features)
        if feature.categories
        for code in range(len(feature.categories.labels))
    ]
    if labelled:
        places, codes = random.permutation(labelled)[:budget].T
        # A row that reaches a split of the feature, if there is one.
        hosts = np.zeros(len(ensemble.features), np.int64)
        hosts[tested] = np.arange(len(tested))
        variants.append(_with(reaching[hosts[places]], places, codes))
    return np.concatenate(variants)


def _with(rows: Floats, places: NDArray[np.integer], values: Floats | int) -> Floats:
    changed = rows.copy()
    at = np.arange(len(rows)), places
    changed[at] = _or_else(np.asarray(values, np.float64), rows[at])
    return changed


def _gaps(ensemble: Ensemble) -> Floats:
    return np.array([np.nan if feature.accepts_missing else 0.0 for feature in ensemble.features])


def _reaching(ensemble: Ensemble, splits: Integers, random: np.random.Generator) -> Floats:
    """For each split, a row that reaches it. The nearest test of a feature above it is the tightest."""
    nodes = ensemble.nodes
    rows, is_set = (
        np.zeros((len(splits), len(ensemble.features))),
        np.zeros((len(splits), len(ensemble.features)), bool),
    )
    # The other features lie beside thresholds too, so that each row takes its own way through the other trees.
    for place in np.unique(nodes.feature[splits]):
        own = splits[nodes.feature[splits] == place][:16]
        rows[:, place] = random.choice(
            _taking(ensemble, np.tile(own, 2), np.repeat([True, False], len(own))), len(rows)
        )
    rows[rows == ANY_NUMBER] = 0
    row, child = np.arange(len(splits)), splits
    while (has_parent := nodes.parent[child] != NONE).any():
        row, child = row[has_parent], child[has_parent]
        parent = nodes.parent[child].astype(np.int64)
        new = ~is_set[row, nodes.feature[parent]]
        at = row[new], nodes.feature[parent[new]]
        values = _taking(ensemble, parent[new], nodes.left[parent[new]] == child[new])
        rows[at], is_set[at] = _or_else(values, rows[at]), values != ANY_NUMBER
        child = parent
    return rows


def _taking(ensemble: Ensemble, splits: Integers, goes_left: NDArray[np.bool_]) -> Floats:
    """For each split, a value that takes the given side and lies as near the other side as can be."""
    nodes, features = ensemble.nodes, ensemble.features
    owners, thresholds = nodes.feature[splits], nodes.threshold[splits]
    values = np.where(goes_left, thresholds, np.nextafter(thresholds, np.inf))
    for entry, (node, place, is_left) in enumerate(
        zip(splits.tolist(), owners.tolist(), goes_left.tolist(), strict=True)
    ):
        if categories := features[place].categories:
            if categories.ordered:
                values[entry] = np.clip(
                    np.floor(thresholds[entry]) + (not is_left), 0, len(categories.labels) - 1
                )
                continue
            listed = np.searchsorted(nodes.sets.nodes, node)
            members = nodes.sets.codes[nodes.sets.starts[listed] : nodes.sets.starts[listed + 1]]
            known = np.arange(len(categories.labels) or len(members) + 1)
            codes = known[np.isin(known, members) == is_left] if categories.labels or not is_left else members
            values[entry] = codes[node % len(codes)] if len(codes) else np.nan
    # A threshold that is out of range parts the gaps from all numbers.
    is_usable, is_any = np.abs(values) <= LARGEST_FLOAT32, (thresholds > 0) == goes_left
    gaps = [np.nan if features[place].accepts_missing else 0.0 for place in owners.tolist()]
    return np.where(is_usable, values, np.where(is_any & ~np.isnan(thresholds), ANY_NUMBER, gaps))


def _or_else(values: Floats, current: Floats) -> Floats:
    """Where any number will do, the one that is there stays."""
    return np.where(values == ANY_NUMBER, np.nan_to_num(current), values)
