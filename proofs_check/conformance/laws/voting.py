"""The law on how the trees' outputs make the model's."""

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.proofs_check.conformance.law import Finding, Law, NotApplicable
from treelemma.proofs_check.conformance.trial import Trial, unknown
from treelemma.proofs_check.conformance.votes import Tally, dissent, tallies


def vote_rule(trial: Trial) -> Finding | None:
    if trial.combines is None:
        raise unknown("that the estimator combines several trees, and how", "combines")
    points, classes = trial.points, trial.subject.task == "classification"
    if trial.combines == "average":
        outputs = trial.tree_outputs(points)
        trial.telling += int((np.ptp(outputs, axis=0) > 0).any(axis=1).sum())
        conventions = tallies(outputs, np.ones(outputs.shape[:2], np.bool_), classes=classes)
        accounts = {"predict": conventions, "predict_proba": conventions}
    else:
        accounts = _summed(trial, points, classes)
    for method in (name for name in trial.methods if name in accounts):
        reported, as_classes = trial.outputs(method, points), classes and method == "predict"
        if found := dissent(accounts[method], reported, as_classes=as_classes):
            tally, row = found
            expected, literal, test = tally.claim(row, as_classes=as_classes)
            point, rule = points[row].tolist(), "vote" if classes else "mean"
            what = f"{method} at {point}, against the {rule if trial.combines == 'average' else 'sum'} of the trees"
            if trial.combines == "average":
                what += f", which give {outputs[:8, row].squeeze().round(4).tolist()}"
            code = f"expected, actual = {literal}, model.{method}(np.array([{point}]))[0]"
            return Finding(what, expected, reported[row], code, test)
    return None


def _summed(trial: Trial, points: Floats, classes: bool) -> dict[str, list[Tally]]:
    """What the stored leaves add up to, within the library's rounding."""
    ensemble = trial.ensemble
    if trial.construct:
        raise NotApplicable(f"The model has {trial.construct}, so it is not a sum of constant leaves.")
    if ensemble is None or np.isnan(ensemble.nodes.value).any():
        raise NotApplicable("The base score and the link of this boosted model are not known.")
    scoring, scores, room = ensemble.scoring, ensemble.scores(points), 4 * ensemble.rounding()
    trial.telling += len(points) * (
        ensemble.tree_count > scoring.outputs and bool(np.ptp(scores, axis=0).any())
    )
    if scoring.link.name == "softmax":
        linked = Tally(scoring.link(scores) - 2 * room.max(), scoring.link(scores) + 2 * room.max())
    else:
        linked = Tally(scoring.link(scores - room), scoring.link(scores + room))
    if not classes:
        return {"predict": [linked]}
    if scoring.classes is None:
        raise NotApplicable("Under this objective the classifier gives scores, and no classes.")
    votes = Tally(scores - room, scores + room)
    if scoring.outputs == 1:
        votes = Tally(*(np.hstack([np.full_like(side, scoring.cutoff), side]) for side in votes))
        linked = Tally(np.hstack([1 - linked.most, linked.least]), np.hstack([1 - linked.least, linked.most]))
    return {"predict": [votes]} | (
        {"predict_proba": [linked]} if scoring.link.name in {"logistic", "softmax"} else {}
    )


VOTE_RULE = Law(
    id="vote-rule",
    claim="oob-total-disagreement",
    statement="A forest predicts its trees' mean, or their hard or soft vote; a boosted model, their sum through "
    "its link.",
    judge=vote_rule,
    telling="points at which several trees had different things to say",
    varies={"n_estimators": (2, 3, 4, 5), "max_depth": (1, 2, None)},
    tests=("n_estimators",),
    tries_gaps=True,
)
