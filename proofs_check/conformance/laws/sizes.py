"""Laws on the size of a tree and of its leaves."""

import numpy as np

from treelemma.proofs_check.conformance.law import Finding, Law, NotApplicable
from treelemma.proofs_check.conformance.trial import Trial, unknown

LOOKUP = "leaf = np.reshape(leaves(model, X), (len(X), -1))[:, {tree}]"


def _require(trial: Trial, *settings: str) -> None:
    if not any(map(trial.subject.accepts, settings)):
        raise NotApplicable(f"The estimator has no setting that is known to mean {' or '.join(settings)}.")


def _at_most(what: str, bound: int, actual: int, code: str) -> Finding:
    return Finding(what, f"at most {bound}", actual, code.replace("BOUND", str(bound)), "actual <= expected")


def max_depth(trial: Trial) -> Finding | None:
    _require(trial, "max_depth")
    if trial.ensemble is None:
        raise unknown("how deep the trees are", "trees")
    if (limit := trial.limit("max_depth")) is None:
        return None
    nodes = trial.ensemble.nodes
    depths = nodes.tree_depths
    trial.telling += int(np.sum((depths == limit) & (nodes.leaf_counts < len(np.unique(trial.X, axis=0)))))
    for tree in np.flatnonzero(depths > limit):
        code = f"expected, actual = BOUND, depths(model)[{tree}]"
        return _at_most(f"The depth of tree {tree}", limit, depths[tree], code)
    return None


def min_leaf_size(trial: Trial) -> Finding | None:
    _require(trial, "min_samples_leaf")
    leaves, least = trial.leaves(trial.X), trial.limit("min_samples_leaf") or 0
    for tree, (leaf, bag) in enumerate(zip(leaves, trial.grown_on(len(leaves)), strict=True)):
        # Counting draws is the kinder convention: a minimum of distinct rows implies it.
        sizes = np.bincount(np.unique(leaf, return_inverse=True)[1], weights=bag).astype(int)
        count = trial.ensemble.nodes.leaf_counts[tree] if trial.ensemble else len(sizes)
        if max(count, len(sizes)) == 1:  # The root is a leaf however few the rows.
            continue
        trial.telling += least > 1
        lookup = LOOKUP.format(tree=tree)
        if sizes.min() < least:
            drawn = f"leaf[bags(model)[{tree}]]" if trial.adapter.bags else "leaf"
            code = f"{lookup}\nexpected, actual = {least}, min(np.sum({drawn} == each) for each in leaf)"
            what = f"The number of {'draws' if trial.adapter.bags else 'rows'} in the smallest leaf of tree {tree}"
            return Finding(what, f"at least {least}", sizes.min(), code, "actual >= expected")
        if least and count > len(sizes):
            code = f"{lookup}\nexpected, actual = 0, leaf_counts(model)[{tree}] - len(set(leaf))"
            what = f"The number of leaves of tree {tree} that hold no row"
            return Finding(what, 0, count - len(sizes), code, "actual == expected")
    return None


def leaf_count(trial: Trial) -> Finding | None:
    _require(trial, "max_depth", "min_samples_leaf", "max_leaf_nodes")
    depth, least, most = map(trial.limit, ("max_depth", "min_samples_leaf", "max_leaf_nodes"))
    reached = [len(set(leaf)) for leaf in trial.leaves(trial.points)]
    stored = trial.ensemble.nodes.leaf_counts if trial.ensemble else reached
    sizes = trial.bags(len(reached)).sum(axis=1)
    for tree, (counted, met, rows) in enumerate(zip(stored, reached, sizes, strict=True)):
        bounds = [depth and 2 ** min(depth, 62), least and max(1, int(rows) // least), most]
        if (bound := min(filter(None, bounds), default=None)) is None:
            return None
        trial.telling += met > 1 and bound < len(np.unique(trial.X, axis=0))
        what = f"The number of leaves of tree {tree}"
        if trial.ensemble and counted > bound:
            return _at_most(what, bound, counted, f"expected, actual = BOUND, leaf_counts(model)[{tree}]")
        if met > bound:
            points = trial.points[np.unique(trial.leaves(trial.points)[tree], return_index=True)[1]]
            code = f"X = np.array({points.tolist()})\n{LOOKUP.format(tree=tree)}"
            return _at_most(what, bound, met, f"{code}\nexpected, actual = BOUND, len(set(leaf))")
    return None


MAX_DEPTH = Law(
    id="max-depth",
    claim="leaves-by-depth",
    statement="No path from a root to a leaf has more splits than the depth limit.",
    judge=max_depth,
    telling="trees that reached the limit with rows left to part",
    varies={"max_depth": (1, 2, 3, 4), "min_samples_leaf": (1,), "max_leaf_nodes": (None, None, 12)},
    tests=("max_depth",),
)
MIN_LEAF_SIZE = Law(
    id="min-leaf-size",
    claim="veto-fills-leaves",
    statement="In a tree that splits, every leaf holds at least the minimum number of training rows.",
    judge=min_leaf_size,
    telling="trees that split under a minimum above 1",
    examples=60,
    # A library that estimates sizes from hessians errs once these have drifted apart.
    varies={
        "min_samples_leaf": (2, 3, 4, 5),
        "n_estimators": (1, 2, 3, 6),
        "learning_rate": (None, 1.0, 1.0),
    },
    tests=("min_samples_leaf",),
    tries_gaps=True,
)
LEAF_COUNT = Law(
    id="leaf-count",
    claim="leaf-count-bound",
    statement="With depth limit D and minimum leaf m, a tree on n rows has at most min(2^D, max(1, ⌊n/m⌋)) "
    "leaves, and no more than its limit of leaves.",
    judge=leaf_count,
    telling="trees that split and had the rows to pass the bound",
    examples=80,
    # Small values make the bound tight, even for a tree that sees only a bootstrap of the rows.
    varies={
        "max_depth": (1, 2, 3, 6, 6, 6),
        "min_samples_leaf": (1, 2, 2, 3, 4, 5),
        "max_leaf_nodes": (None, None, None, 3),
        "n_estimators": (1, 2, 3, 6),
        "learning_rate": (None, 1.0, 1.0),
    },
    tests=("max_depth", "min_samples_leaf"),
    tries_gaps=True,
)
