"""Laws on how a tree fits its rows: its size, what a leaf predicts, and which split a node takes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.proofs_check.conformance.law import ConformanceLaw, Discrepancy, Trial, unknown
from treelemma.proofs_check.conformance.laws.ensembles import OutputRange, unexplained_row, vote_ranges

LOOKUP = "leaf = np.reshape(leaves(model, X), (len(X), -1))[:, {tree}]"


def _at_most(what: str, bound: int, actual: int, source: str, setup: str = "") -> Discrepancy:
    code = f"{setup}expected, actual = {bound}, {source}"
    return Discrepancy(what, f"at most {bound}", actual, code, "actual <= expected")


@ConformanceLaw(
    id="max-depth",
    claim="leaves-by-depth",
    statement="No path from a root to a leaf has more splits than the depth limit.",
    symptom="A tree grew deeper than its limit.",
    nontrivial="trees that reached the limit with rows left to part",
    varies={"max_depth": (1, 2, 3, 4), "min_samples_leaf": (1,), "max_leaf_nodes": (None, None, 12)},
    may_override=("max_depth",),
)
def max_depth(trial: Trial) -> Discrepancy | None:
    trial.require("max_depth")
    if trial.ensemble is None:
        raise unknown("how deep the trees are", "trees")
    if (limit := trial.limit("max_depth")) is None:
        return None
    nodes = trial.ensemble.nodes
    depths = nodes.tree_depths
    trial.nontrivial += int(np.sum((depths == limit) & (nodes.leaf_counts < len(np.unique(trial.X, axis=0)))))
    for tree in np.flatnonzero(depths > limit):
        return _at_most(f"The depth of tree {tree}", limit, depths[tree], f"depths(model)[{tree}]")
    return None


@ConformanceLaw(
    id="min-leaf-size",
    claim="veto-fills-leaves",
    claim_relation="follows",
    statement="In a tree that splits, every leaf holds at least the minimum number of training rows.",
    symptom="A leaf holds fewer rows than its minimum.",
    nontrivial="trees that split under a minimum above 1",
    examples=60,
    # A library that estimates sizes from hessians errs once these have drifted apart.
    varies={
        "min_samples_leaf": (2, 3, 4, 5),
        "n_estimators": (1, 2, 3, 6),
        "learning_rate": (None, 1.0, 1.0),
    },
    may_override=("min_samples_leaf",),
    tries_missing=True,
)
def min_leaf_size(trial: Trial) -> Discrepancy | None:
    trial.require("min_samples_leaf")
    leaves, least = trial.leaves(trial.X), trial.limit("min_samples_leaf") or 0
    for tree, (leaf, bag) in enumerate(zip(leaves, trial.grown_on(len(leaves)), strict=True)):
        # Counting draws is the kinder convention: a minimum of distinct rows implies it.
        sizes = np.bincount(np.unique(leaf, return_inverse=True)[1], weights=bag).astype(int)
        count = trial.ensemble.nodes.leaf_counts[tree] if trial.ensemble else len(sizes)
        if max(count, len(sizes)) == 1:  # The root is a leaf however few the rows.
            continue
        trial.nontrivial += least > 1
        lookup = LOOKUP.format(tree=tree)
        if sizes.min() < least:
            drawn = f"leaf[bags(model)[{tree}]]" if trial.adapter.bags else "leaf"
            code = f"{lookup}\nexpected, actual = {least}, min(np.sum({drawn} == each) for each in leaf)"
            what = f"The number of {'draws' if trial.adapter.bags else 'rows'} in the smallest leaf of tree {tree}"
            return Discrepancy(what, f"at least {least}", sizes.min(), code, "actual >= expected")
        if least and count > len(sizes):
            code = f"{lookup}\nexpected, actual = 0, leaf_counts(model)[{tree}] - len(set(leaf))"
            what = f"The number of leaves of tree {tree} that hold no row"
            return Discrepancy(what, 0, count - len(sizes), code, "actual == expected")
    return None


@ConformanceLaw(
    id="leaf-count",
    claim="leaf-count-bound",
    statement="With depth limit D and minimum leaf m, a tree on n rows has at most min(2^D, max(1, ⌊n/m⌋)) "
    "leaves, and no more than its limit of leaves.",
    symptom="A tree has more leaves than its settings allow.",
    nontrivial="trees that split and had the rows to pass the bound",
    examples=80,
    # Small values make the bound tight, even for a tree that sees only a bootstrap of the rows.
    varies={
        "max_depth": (1, 2, 3, 6, 6, 6),
        "min_samples_leaf": (1, 2, 2, 3, 4, 5),
        "max_leaf_nodes": (None, None, None, 3),
        "n_estimators": (1, 2, 3, 6),
        "learning_rate": (None, 1.0, 1.0),
    },
    may_override=("max_depth", "min_samples_leaf"),
    tries_missing=True,
)
def leaf_count(trial: Trial) -> Discrepancy | None:
    trial.require("max_depth", "min_samples_leaf", "max_leaf_nodes")
    depth, least, most = map(trial.limit, ("max_depth", "min_samples_leaf", "max_leaf_nodes"))
    reached = [len(set(leaf)) for leaf in trial.leaves(trial.points)]
    stored = trial.ensemble.nodes.leaf_counts if trial.ensemble else reached
    sizes = trial.bags(len(reached)).sum(axis=1)
    for tree, (counted, met, rows) in enumerate(zip(stored, reached, sizes, strict=True)):
        bounds = [depth and 2 ** min(depth, 62), least and max(1, int(rows) // least), most]
        if (bound := min(filter(None, bounds), default=None)) is None:
            return None
        trial.nontrivial += met > 1 and bound < len(np.unique(trial.X, axis=0))
        what = f"The number of leaves of tree {tree}"
        if trial.ensemble and counted > bound:
            return _at_most(what, bound, counted, f"leaf_counts(model)[{tree}]")
        if met > bound:
            points = trial.points[np.unique(trial.leaves(trial.points)[tree], return_index=True)[1]]
            setup = f"X = np.array({points.tolist()})\n{LOOKUP.format(tree=tree)}\n"
            return _at_most(what, bound, met, "len(set(leaf))", setup)
    return None


@ConformanceLaw(
    id="leaf-value",
    claim="mean-is-best-leaf",
    statement="A leaf predicts the mean, median, class shares or majority of the rows that it drew; in boosting, "
    "their shrunken mean residual.",
    symptom="A leaf's prediction is wrong for its training rows.",
    nontrivial="outputs of leaves with unequal targets",
    varies={"max_depth": (1, 2, 3), "n_estimators": (1, 1, 2, 3), "learning_rate": (1.0, 0.5, 0.1)},
    may_override=("max_depth", "min_samples_leaf"),
    tries_missing=True,
)
def leaf_value(trial: Trial) -> Discrepancy | None:
    if trial.adapter.criterion is None:
        raise unknown("what a leaf should hold", "criterion")
    if trial.combines == "boosting":
        return _boosted(trial)
    leaves, classes = trial.leaves(trial.X), trial.estimator.task == "classification"
    bags, views = trial.grown_on(len(leaves)), list(_views(trial, len(leaves), classes))
    for tree, source, reported in views:
        leaf, bag = leaves[tree], bags[tree]
        held = [np.repeat(np.arange(len(leaf)), bag * (leaf == each)) for each in np.unique(leaf[bag > 0])]
        trial.nontrivial += sum(len(set(trial.y[own])) > 1 for own in held)
        rows, as_classes = [own[0] for own in held], classes and reported.shape[1] == 1
        conventions = _right_values(trial, [trial.y[own] for own in held], classes)
        if found := unexplained_row(conventions, reported[rows], as_classes=as_classes):
            place, expected, literal, test = found
            what = f"The output of the leaf of tree {tree} that holds the rows {held[place].tolist()}"
            code = f"expected, actual = {literal}, {source}[{rows[place]}]"
            return Discrepancy(what, expected, reported[rows[place]], code, test)
    return None


def _views(trial: Trial, trees: int, classes: bool) -> Iterator[tuple[int, str, Floats]]:
    """Each way to see a tree's outputs: the tree, the code, and [row, output]. A lone tree's are the model's."""
    if trees == 1:
        for method in trial.methods:
            if method == "predict" or (classes and method == "predict_proba"):
                yield 0, f"model.{method}(X)", trial.outputs(method, trial.X)
    if trees > 1 or trial.adapter.tree_outputs:
        if trial.adapter.tree_outputs is None:
            raise unknown("what each tree predicts", "tree_outputs")
        outputs = trial.adapter.tree_outputs(trial.model, trial.X.copy())
        for tree, own in enumerate(np.array(outputs, np.float64)):
            yield tree, f"tree_outputs(model, X)[{tree}]", own.reshape(len(trial.X), -1)


def _right_values(trial: Trial, targets: list[Integers], classes: bool) -> list[OutputRange]:
    if classes:
        shares = np.array([np.bincount(own, minlength=trial.y.max() + 1) / len(own) for own in targets])
        return vote_ranges(shares[None], np.ones((1, len(shares)), np.bool_), classes=True)
    if trial.adapter.criterion == "absolute_error":  # Anything between the two middle values is a median.
        least, most = (
            [[np.quantile(own, 0.5, method=end)] for own in targets] for end in ("lower", "higher")
        )
        return [OutputRange(np.array(least), np.array(most))]
    means = np.array([[own.mean()] for own in targets])
    return [OutputRange(means, means)]


def _boosted(trial: Trial) -> Discrepancy | None:
    """Boosting is run again on the model's own partitions."""
    if (rate := trial.setting("learning_rate")) is None:
        raise unknown("the learning rate", "names")
    leaves = [np.unique(leaf, return_inverse=True)[1] for leaf in trial.leaves(trial.X)]
    trial.nontrivial += sum(leaf.max() + 1 < len(set(zip(leaf, trial.y, strict=True))) for leaf in leaves)
    reported, scores = trial.outputs("predict", trial.X)[:, 0], []
    for start in (trial.y.mean(), 0.0):  # Both are usual.
        score = np.full(len(trial.y), start)
        for leaf in leaves:
            score += (
                rate * (np.bincount(leaf, trial.y - score) / (np.bincount(leaf) + trial.adapter.l2))[leaf]
            )
        if np.allclose(reported, score, rtol=1e-5, atol=1e-5):
            return None
        scores.append(score)
    row = int(np.isclose(reported, scores[0], rtol=1e-5, atol=1e-5).argmin())
    what = f"The prediction for row {row}, against the mean target plus each leaf's shrunken mean residual"
    code = f"expected, actual = {scores[0][row]}, model.predict(X)[{row}]"
    return Discrepancy(what, scores[0][row], reported[row], code, "np.isclose(actual, expected, 1e-5, 1e-5)")


# Scripts quote these.
LOSSES: dict[str, Any] = {
    "squared_error": lambda y: len(y) * y.var(),
    "absolute_error": lambda y: abs(y - np.median(y)).sum(),
    "poisson": lambda y: (y * np.log(y / y.mean())).sum(),
    "gini": lambda y: len(y) - (np.bincount(y) ** 2).sum() / len(y),
    "entropy": lambda y: -np.log2(np.bincount(y)[y] / len(y)).sum(),
}


@ConformanceLaw(
    id="best-split",
    claim="max-beats-average",
    statement="No other cut that was open to a node lowers the loss more than the one that it took.",
    symptom="A tree took a split when a better one was open.",
    nontrivial="splits that had a worse rival",
    forces={"max_depth": (1, 1, 2, 3)},
    varies={"n_estimators": (1, 2)},
    steady=True,
)
def best_split(trial: Trial) -> Discrepancy | None:
    adapter, X = trial.adapter, trial.X
    if adapter.criterion is None:
        raise unknown("what a split should lower", "criterion")
    loss, least = LOSSES[adapter.criterion], trial.limit("min_samples_leaf") or 1
    l2, start = adapter.l2, trial.y.mean()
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
        actual, tolerance = loss(y[goes_left]) + loss(y[~goes_left]), 1e-5 * (1 + abs(loss(y)))
        trial.nontrivial += max(losses.values()) > best + tolerance
        if actual > best + tolerance:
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
            return Discrepancy(what, best, actual, code, "actual <= expected + 1e-6", uses={"loss": loss})
    return None


def _last_splits(trial: Trial) -> Iterator[tuple[int, Integers, Any, list[int]]]:
    """Each split into two leaves: its tree, the rows that it drew, their sides, and the features it surely saw.

    A script can show such a split by the leaf lookup alone. The depth varies, so each level comes last in turn.
    """
    ensemble, everything = trial.ensemble, list(range(trial.X.shape[1]))
    leaves = ensemble.leaves(trial.X).T if ensemble else trial.leaves(trial.X)
    sees_all = trial.adapter.all_features
    if ensemble is None and not sees_all:
        raise unknown("which feature a split uses", "trees")
    bags = trial.grown_on(len(leaves))
    # Later rounds of boosting would inherit a fault in the leaves' values, which is another law's to find.
    for tree, leaf in enumerate(leaves[:1] if trial.combines == "boosting" else leaves):
        reached = np.unique(leaf[bags[tree] > 0])
        if ensemble:
            nodes = ensemble.nodes
            siblings = [
                (left, nodes.right[above], everything if sees_all else [nodes.feature[above]])
                for left, above in zip(reached, nodes.parent[reached], strict=True)
                if above >= 0 and nodes.left[above] == left and nodes.right[above] in reached
            ]
        else:
            siblings = [(reached[0], reached[1], everything)] if len(reached) == 2 else []
        for left, right, features in siblings:
            rows = np.repeat(np.arange(len(leaf)), bags[tree] * ((leaf == left) | (leaf == right)))
            yield tree, rows, leaf[rows] == left, features
