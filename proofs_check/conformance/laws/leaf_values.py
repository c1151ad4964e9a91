"""The law on what a leaf predicts."""

from collections.abc import Iterator

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.proofs_check.conformance.law import Finding, Law
from treelemma.proofs_check.conformance.trial import Trial, unknown
from treelemma.proofs_check.conformance.votes import Tally, dissent, tallies


def leaf_value(trial: Trial) -> Finding | None:
    if trial.adapter.criterion is None:
        raise unknown("what a leaf should hold", "criterion")
    if trial.combines == "boosting":
        return _boosted(trial)
    leaves, classes = trial.leaves(trial.X), trial.subject.task == "classification"
    bags, views = trial.grown_on(len(leaves)), list(_views(trial, len(leaves), classes))
    for tree, source, reported in views:
        leaf, bag = leaves[tree], bags[tree]
        held = [np.repeat(np.arange(len(leaf)), bag * (leaf == each)) for each in np.unique(leaf[bag > 0])]
        trial.telling += sum(len(set(trial.y[own])) > 1 for own in held)
        rows, as_classes = [own[0] for own in held], classes and reported.shape[1] == 1
        conventions = _right_values(trial, [trial.y[own] for own in held], classes)
        if found := dissent(conventions, reported[rows], as_classes=as_classes):
            tally, place = found
            expected, literal, test = tally.claim(place, as_classes=as_classes)
            what = f"The output of the leaf of tree {tree} that holds the rows {held[place].tolist()}"
            code = f"expected, actual = {literal}, {source}[{rows[place]}]"
            return Finding(what, expected, reported[rows[place]], code, test)
    return None


def _views(trial: Trial, trees: int, classes: bool) -> Iterator[tuple[int, str, Floats]]:
    """Each way to see a tree's outputs: the tree, the code, and [row, output]. A lone tree's are the model's."""
    if trees == 1:
        for method in (
            name for name in trial.methods if name == "predict" or (classes and name == "predict_proba")
        ):
            yield 0, f"model.{method}(X)", trial.outputs(method, trial.X)
    if trees > 1 or trial.adapter.tree_outputs:
        outputs = trial.need("tree_outputs", "what each tree predicts")(trial.model, trial.X.copy())
        for tree, own in enumerate(np.array(outputs, np.float64)):
            yield tree, f"tree_outputs(model, X)[{tree}]", own.reshape(len(trial.X), -1)


def _right_values(trial: Trial, targets: list[Integers], classes: bool) -> list[Tally]:
    if classes:
        shares = np.array([np.bincount(own, minlength=trial.y.max() + 1) / len(own) for own in targets])
        return tallies(shares[None], np.ones((1, len(shares)), np.bool_), classes=True)
    if trial.adapter.criterion == "absolute_error":  # Anything between the two middle values is a median.
        least, most = (
            [[np.quantile(own, 0.5, method=end)] for own in targets] for end in ("lower", "higher")
        )
        return [Tally(np.array(least), np.array(most))]
    means = np.array([[own.mean()] for own in targets])
    return [Tally(means, means)]


def _boosted(trial: Trial) -> Finding | None:
    """Boosting is run again on the model's own partitions."""
    if (rate := trial.setting("learning_rate")) is None:
        raise unknown("the learning rate", "names")
    leaves = [np.unique(leaf, return_inverse=True)[1] for leaf in trial.leaves(trial.X)]
    trial.telling += sum(leaf.max() + 1 < len(set(zip(leaf, trial.y, strict=True))) for leaf in leaves)
    reported, accounts = trial.outputs("predict", trial.X)[:, 0], []
    for start in (trial.y.mean(), 0.0):  # Both are usual.
        score = np.full(len(trial.y), start)
        for leaf in leaves:
            score += (
                rate * (np.bincount(leaf, trial.y - score) / (np.bincount(leaf) + trial.adapter.l2))[leaf]
            )
        if np.allclose(reported, score, rtol=1e-5, atol=1e-5):
            return None
        accounts.append(score)
    row = int(np.isclose(reported, accounts[0], rtol=1e-5, atol=1e-5).argmin())
    what = f"The prediction for row {row}, against the mean target plus each leaf's shrunken mean residual"
    code = f"expected, actual = {accounts[0][row]}, model.predict(X)[{row}]"
    return Finding(what, accounts[0][row], reported[row], code, "np.isclose(actual, expected, 1e-5, 1e-5)")


LEAF_VALUE = Law(
    id="leaf-value",
    claim="mean-is-best-leaf",
    statement="A leaf predicts the mean, median, class shares or majority of the rows that it drew; in boosting, "
    "their shrunken mean residual.",
    judge=leaf_value,
    telling="outputs of leaves with unequal targets",
    varies={"max_depth": (1, 2, 3), "n_estimators": (1, 1, 2, 3), "learning_rate": (1.0, 0.5, 0.1)},
    tests=("max_depth", "min_samples_leaf"),
    tries_gaps=True,
)
