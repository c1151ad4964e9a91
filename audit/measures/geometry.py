"""How finely the trees cut each feature.

A width is the share of the data between two thresholds, so that each feature is uniform on [0, 1], as the lemmas
assume. Without data it is the share of the feature's steps.
"""

from dataclasses import dataclass

import numpy as np

from treelemma.audit import lemmas
from treelemma.audit.inputs import AuditInputs
from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.ensemble.curves import ordinary_thresholds
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.nodes import Nodes

MOST_NODES = 300_000
MANY_VALUES = 20  # Fewer are no stand-in for the uniform law that the floors assume.


@dataclass(frozen=True)
class ThresholdGap:
    """The most data that lie between two of the whole model's thresholds. None is no end."""

    low: float | None
    high: float | None
    width: float
    values: int  # Distinct ones.


@dataclass(frozen=True, kw_only=True)
class FeatureGeometry:
    """One feature. Categories have no widths."""

    split_share: float
    tree_share: float  # Of the trees that split on it.
    cell_width: float | None = None  # A leaf's, weighted by its mass, on average over the trees.
    # If the features are independent and continuous, and the target is this one's rank, of variance 1/12:
    tree_floor: float | None = None  # the least risk of one tree, on average;
    model_floor: float | None = None  # and that of the whole model, from the gaps between all its thresholds.
    widest_gap: ThresholdGap | None = None


def geometry(inputs: AuditInputs, sizes: Integers | None) -> tuple[int, list[FeatureGeometry]]:
    """With how many trees were measured. Masses come from the leaves' `sizes` on the data, or else the stored ones."""
    whole = inputs.model
    model = whole.first_trees(max(int(whole.nodes.starts.searchsorted(MOST_NODES, "right")) - 1, 1))
    rows = None if inputs.data is None else inputs.some_of(inputs.data.rows)
    columns = [None if rows is None else _present(inputs.column(rows, k)) for k in range(len(model.features))]
    rank = np.full(len(model.nodes), np.nan)
    for place, values in enumerate(columns):
        own, thresholds = model.splits(place), whole.thresholds(place)
        scale = np.append(thresholds, np.nan) if values is None else values
        rank[own] = scale.searchsorted(model.nodes.threshold[own], "right") / max(len(scale), 1)
    mass = _masses(model.nodes, sizes)
    cells = None if mass is None else _cells(model, rank, mass)
    splits, found = max(int(np.count_nonzero(~whole.nodes.is_leaf)), 1), []
    for place, (feature, values) in enumerate(zip(model.features, columns, strict=True)):
        own = whole.splits(place)
        width = tree_floor = model_floor = gap = None
        if cells and not feature.is_categorical:
            width = float(cells[0][place])
        has_floors = inputs.has_constant_leaves and not feature.categories
        if has_floors and values is not None and len(np.unique(values)) >= MANY_VALUES:
            tree_floor = cells and float(cells[1][place])
            gap, model_floor = _gaps(ordinary_thresholds(whole, place), values)
        found.append(
            FeatureGeometry(
                split_share=len(own) / splits,
                tree_share=len(np.unique(whole.nodes.tree[own])) / whole.tree_count,
                cell_width=width,
                tree_floor=tree_floor,
                model_floor=model_floor,
                widest_gap=gap,
            )
        )
    return model.tree_count, found


def _present(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def _masses(nodes: Nodes, sizes: Integers | None) -> Floats | None:
    """Each node's share of its tree."""
    known = [each for each in (sizes, nodes.count, nodes.weight) if each is not None]
    if not known:
        return None
    totals = nodes.summed_up(np.nan_to_num(known[0][: len(nodes)]))
    roots = totals[nodes.roots][nodes.tree]
    return np.divide(totals, roots, out=np.zeros(len(nodes)), where=roots > 0)


def _cells(model: Ensemble, rank: Floats, mass: Floats) -> tuple[Floats, Floats]:
    """For each feature, a tree's mean cell width and risk floor. Only the feature's own splits change them."""
    nodes = model.nodes
    splits = np.flatnonzero(~np.isnan(nodes.threshold))
    feature, low, high = nodes.feature[splits], np.zeros(len(splits)), np.ones(len(splits))
    # Each split climbs to its root, and the splits on the same feature that it meets narrow its cell.
    who, node = np.arange(len(splits)), splits
    while len(who := who[rising := nodes.parent[node] != NONE]):
        child = node[rising]
        node = nodes.parent[child]
        same = np.flatnonzero(nodes.feature[node] == feature[who])
        is_left = nodes.left[node[same]] == child[same]
        np.minimum.at(high, who[same[is_left]], rank[node[same[is_left]]])
        np.maximum.at(low, who[same[~is_left]], rank[node[same[~is_left]]])
    high = np.maximum(low, high)
    cut = rank[splits].clip(low, high)
    masses = np.array([mass[nodes.left[splits]], mass[nodes.right[splits]], -mass[splits]])
    widths = np.array([cut - low, high - cut, high - low])

    def mean(uncut: float, terms: Floats) -> Floats:
        changes = np.bincount(feature, terms.sum(axis=0), len(model.features))
        return np.maximum(uncut + changes / model.tree_count, 0)

    floors = lemmas.risk_floor(mass=masses, width=widths)
    return mean(1, masses * widths), mean(lemmas.UNIFORM_VARIANCE, floors)


def _gaps(thresholds: Floats, values: Floats) -> tuple[ThresholdGap, float]:
    ends = np.concatenate([[0], values.searchsorted(thresholds, "right"), [len(values)]])
    widths = np.diff(ends) / len(values)
    widest, edges = int(widths.argmax()), [None, *thresholds.tolist(), None]
    distinct = len(np.unique(values[ends[widest] : ends[widest + 1]]))
    gap = ThresholdGap(edges[widest], edges[widest + 1], float(widths[widest]), distinct)
    return gap, float(lemmas.risk_floor(mass=widths, width=widths).sum())
