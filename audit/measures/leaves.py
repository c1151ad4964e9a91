"""The trees against their own settings, from what the model stored; and its leaves against a sample."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from treelemma.audit import lemmas
from treelemma.audit.inputs import AuditInputs
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.statistics import intervals

# That some leaf stays short. Half goes to the masses where they are bounded from data.
RISK = Fraction(1, 20)
WEIGHT_SLACK = 1e-3  # Libraries sum hessians in float32, and store them rounded.


@dataclass(frozen=True)
class RequiredRows:
    """Independent rows that give every leaf enough, except with chance `RISK`."""

    least_mass: float
    by_lemma: int
    by_exact_tail: int | None


@dataclass(frozen=True, kw_only=True)
class Occupancy:
    rows: int
    empty: int
    smallest: int
    short: int  # Leaves with fewer rows than are wanted, the empty ones included.
    # Taking the sample's shares for the masses, and leaving the empty leaves out.
    if_masses_known: RequiredRows
    # From lower confidence bounds, which take an independent sample with no empty leaf.
    assured: RequiredRows | None


@dataclass(frozen=True, kw_only=True)
class LeafSummary:
    count: int  # Leaves, in all the trees.
    most: int  # In one tree.
    depth: int
    bound: int | None  # The most that the settings allow any tree,
    trees_over_bound: int  # and the trees that pass their own.
    rows: int | None  # The most that a tree was grown on, if the model stores leaf sizes.
    smallest_stored: int | None
    under_minimum: int | None
    under_minimum_weight: int | None
    least_weight: float | None
    has_whole_weights: bool  # Whether rows had weights that could stand for repeats.
    empty: int | None  # This and `smallest` are over the data.
    smallest: int | None
    fill: int
    data: Occupancy | None
    new: Occupancy | None


def stored_sizes(model: Ensemble) -> Floats | None:
    """The training rows in each leaf, and 0 at splits, if the model knows them."""
    nodes = model.nodes
    # Where a row minimum is declared but only weights are kept, whole weights count each row once or more.
    stored = nodes.weight if nodes.count is None and model.settings.min_leaf else nodes.count
    if stored is None:
        return None
    sizes = np.where(nodes.is_leaf, stored, 0.0)
    return sizes if (sizes == np.round(sizes)).all() else None


def summary(inputs: AuditInputs, data: Occupancy | None, new: Occupancy | None) -> LeafSummary:
    model = inputs.model
    nodes, settings, sizes = model.nodes, model.settings, stored_sizes(model)
    # A minimum vetoes splits, so it says nothing of a tree that has none.
    split_off = nodes.is_leaf & (nodes.depth > 0)
    minimum = settings.min_leaf if (settings.min_leaf or 0) > 1 else None
    totals = np.zeros(model.tree_count) if sizes is None else np.add.reduceat(sizes, nodes.roots)
    distinct, places = np.unique(totals, return_inverse=True)
    bounds = [lemmas.most_leaves(depth=settings.max_depth, rows=rows, min_leaf=minimum) for rows in distinct]
    limits = np.array([min(bound or np.inf, settings.max_leaves or np.inf) for bound in bounds])
    under = None
    if minimum and sizes is not None:
        under = int(np.count_nonzero(sizes[split_off] < minimum))
    elif minimum and nodes.weight is not None:
        under = int(np.count_nonzero(nodes.weight[split_off] == 0)) or None
    weights = np.zeros(0) if nodes.weight is None else nodes.weight[split_off]
    least = settings.min_leaf_weight if len(weights) else None
    return LeafSummary(
        count=int(nodes.leaf_counts.sum()),
        most=int(nodes.leaf_counts.max()),
        depth=int(nodes.depth.max()),
        bound=int(limits.max()) if np.isfinite(limits.max()) else None,
        trees_over_bound=int(np.count_nonzero(nodes.leaf_counts > limits[places])),
        rows=int(totals.max()) or None,
        smallest_stored=None if sizes is None or not split_off.any() else int(sizes[split_off].min()),
        under_minimum=under,
        under_minimum_weight=int(np.count_nonzero(weights < least * (1 - WEIGHT_SLACK))) if least else None,
        least_weight=float(weights.min()) if len(weights) else None,
        has_whole_weights=_has_whole_weights(model),
        empty=data.empty if data else None,
        smallest=data.smallest if data else None,
        fill=inputs.fill,
        data=data,
        new=new,
    )


def _has_whole_weights(model: Ensemble) -> bool:
    nodes = model.nodes
    if model.bags is not None:
        weights = model.bags.weights
        return weights is not None and bool((weights == np.round(weights)).all() and weights.max() > 1)
    # Sampling may itself weigh rows.
    if nodes.count is None or nodes.weight is None or model.settings.subsampled:
        return False
    weights = nodes.weight[nodes.is_leaf]
    return bool((weights == np.round(weights)).all() and (weights > nodes.count[nodes.is_leaf]).any())


def routed(inputs: AuditInputs, rows: Floats, name: str) -> Integers:
    from treelemma.impl.ensemble.counting import leaf_sizes  # This loads Numba.

    return leaf_sizes(inputs.model, rows, lambda done: inputs.progress(f"Routing {name}", done, len(rows)))


def occupancy(inputs: AuditInputs, sizes: Integers, rows: int, *, is_independent: bool) -> Occupancy:
    model = inputs.model
    held = sizes[model.nodes.is_leaf]
    most = int(np.add.reduceat(sizes > 0, model.nodes.roots, dtype=np.int64).max())

    def required(mass: Fraction, risk: Fraction) -> RequiredRows:
        # The lemma is about one tree's leaves, so the trees share the risk out.
        plan = lemmas.rows_to_fill(
            leaves=most, least_mass=mass, each=inputs.fill, risk=risk / model.tree_count
        )
        return RequiredRows(float(mass), plan.lemma, plan.exact)

    assured = None
    if is_independent and held.min() > 0:
        # Each leaf's interval is two-sided, so its lower end errs with half of this chance.
        lower = intervals.share(int(held.min()), rows, error=float(RISK) / len(held)).lower
        assured = required(Fraction(lower), RISK / 2)
    return Occupancy(
        rows=rows,
        empty=int(np.count_nonzero(held == 0)),
        smallest=int(held.min()),
        short=int(np.count_nonzero(held < inputs.fill)),
        if_masses_known=required(Fraction(int(held[held > 0].min()), rows), RISK),
        assured=assured,
    )
