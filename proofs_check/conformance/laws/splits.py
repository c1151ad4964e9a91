"""The law on which split a node takes. Scripts quote the losses."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from treelemma.impl.arrays import Integers
from treelemma.proofs_check.conformance.law import Finding, Law
from treelemma.proofs_check.conformance.trial import Trial, unknown

LOSSES: dict[str, Any] = {
    "squared_error": lambda y: len(y) * y.var(),
    "absolute_error": lambda y: abs(y - np.median(y)).sum(),
    "poisson": lambda y: (y * np.log(y / y.mean())).sum(),
    "gini": lambda y: len(y) - (np.bincount(y) ** 2).sum() / len(y),
    "entropy": lambda y: -np.log2(np.bincount(y)[y] / len(y)).sum(),
}


def best_split(trial: Trial) -> Finding | None:
    adapter, X = trial.adapter, trial.X
    if adapter.criterion is None:
        raise unknown("what a split should lower", "criterion")
    loss, least, l2, start = (
        LOSSES[adapter.criterion],
        trial.limit("min_samples_leaf") or 1,
        adapter.l2,
        trial.y.mean(),
    )
    if l2:
        loss = lambda y: ((y - start) ** 2).sum() - (y - start).sum() ** 2 / (len(y) + l2)  # noqa: E731
    for tree, rows, goes_left, features in _last_splits(trial):
        y, losses = trial.y[rows], {}
        for feature in features:
            for value in np.unique(X[rows, feature])[:-1]:
                left = X[rows, feature] <= value
                # A rival must keep the minimum even in distinct rows, so that it is open under any convention.
                if min(len(set(rows[left])), len(set(rows[~left]))) >= least:
                    losses[feature, float(value)] = loss(y[left]) + loss(y[~left])
        if not losses:
            continue
        (feature, value), best = min(losses.items(), key=lambda entry: entry[1])
        actual, room = loss(y[goes_left]) + loss(y[~goes_left]), 1e-5 * (1 + abs(loss(y)))
        trial.telling += max(losses.values()) > best + room
        if actual > best + room:
            code = (
                f"rows = {rows.tolist()}\n"
                "total = lambda side: sum(loss(y[rows][side == each]) for each in set(side))\n"
                f"expected = total(X[rows, {feature}] <= {value})\n"
                f"actual = total(np.reshape(leaves(model, X), (len(X), -1))[rows, {tree}])"
            )
            what = (
                f"The {adapter.criterion} that tree {tree} leaves by its split of the rows {rows.tolist()}, "
                f"against a split of feature {feature} after {value}"
            )
            return Finding(what, best, actual, code, "actual <= expected + 1e-6", uses={"loss": loss})
    return None


def _last_splits(trial: Trial) -> Iterator[tuple[int, Integers, Any, list[int]]]:
    """Each split into two leaves: its tree, the rows that it drew, their sides, and the features it surely saw.

    A script can show such a split by the leaf lookup alone. The depth varies, so each level comes last in turn.
    """
    ensemble, everything = trial.ensemble, list(range(trial.X.shape[1]))
    leaves = ensemble.leaves(trial.X).T if ensemble else trial.leaves(trial.X)
    if ensemble is None and not trial.adapter.all_features:
        raise unknown("which feature a split uses", "trees")
    bags = trial.grown_on(len(leaves))
    # Later rounds of boosting would inherit a fault in the leaves' values, which is another law's to find.
    for tree, leaf in enumerate(leaves[:1] if trial.combines == "boosting" else leaves):
        reached = np.unique(leaf[bags[tree] > 0])
        if ensemble:
            nodes = ensemble.nodes
            siblings = [
                (
                    left,
                    nodes.right[above],
                    everything if trial.adapter.all_features else [nodes.feature[above]],
                )
                for left, above in zip(reached, nodes.parent[reached], strict=True)
                if above >= 0 and nodes.left[above] == left and nodes.right[above] in reached
            ]
        else:
            siblings = [(reached[0], reached[1], everything)] if len(reached) == 2 else []
        for left, right, features in siblings:
            rows = np.repeat(np.arange(len(leaf)), bags[tree] * ((leaf == left) | (leaf == right)))
            yield tree, rows, leaf[rows] == left, features


BEST_SPLIT = Law(
    id="best-split",
    claim="max-beats-average",
    statement="No other cut that was open to a node lowers the loss more than the one that it took.",
    judge=best_split,
    telling="splits that had a worse rival",
    forces={"max_depth": (1, 1, 2, 3)},
    varies={"n_estimators": (1, 2)},
    steady=True,
)
