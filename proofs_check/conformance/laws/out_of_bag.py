"""Laws on out-of-bag (OOB) predictions."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats
from treelemma.proofs_check.conformance.law import Finding, Law, NotApplicable
from treelemma.proofs_check.conformance.trial import Trial
from treelemma.proofs_check.conformance.votes import TOLERANCE, dissent, tallies


def require_bootstrap(trial: Trial) -> None:
    trial.need("bags", "that the estimator is bagged, and which rows each tree drew")
    if trial.subject.accepts("bootstrap") and not trial.setting("bootstrap"):
        raise NotApplicable("bootstrap is off, so nothing is out of bag.")


def _read(trial: Trial) -> tuple[NDArray[np.bool_], Floats]:
    """[tree, row]: whether the row was left out; and [row, output]: its OOB prediction, or NaN."""
    require_bootstrap(trial)
    given = trial.need("oob", "the OOB predictions")(trial.model)
    if not isinstance(given, np.ndarray):  # One None may stand for a whole row of shares.
        given = np.array(np.broadcast_arrays(*(np.array(entry, np.float64) for entry in given)))
    return trial.bags() == 0, np.ma.filled(given.astype(np.float64), np.nan).reshape(len(trial.X), -1)


def oob_prediction(trial: Trial) -> Finding | None:
    left_out, reported = _read(trial)
    rows, classes = np.flatnonzero(left_out.any(axis=0)), trial.subject.task == "classification"
    outputs, as_classes = trial.tree_outputs(trial.X)[:, rows], classes and reported.shape[1] == 1
    conventions = tallies(outputs, left_out[:, rows], classes=classes)
    whole = outputs.mean(axis=0).argmax(axis=1)[:, None] if as_classes else outputs.mean(axis=0)
    trial.telling += int((~conventions[0].admits(whole, as_classes=as_classes)).sum())
    if not (found := dissent(conventions, reported[rows], as_classes=as_classes)):
        # With undefined rows, a wrong score is the other law's to find.
        return _score(trial, reported, rows) if len(rows) == len(trial.X) else None
    tally, place = found
    row, (expected, literal, test) = rows[place], tally.claim(place, as_classes=as_classes)
    what = f"The OOB prediction of row {row}, which the trees {np.flatnonzero(left_out[:, row]).tolist()} left out"
    return Finding(what, expected, reported[row], f"expected, actual = {literal}, oob(model)[{row}]", test)


def oob_undefined(trial: Trial) -> Finding | None:
    left_out, reported = _read(trial)
    defined = left_out.any(axis=0)
    trial.telling += int((~defined).sum())
    for row in np.flatnonzero(~defined & ~np.isnan(reported).all(axis=1)):
        code = (
            f"assert all({row} in bag for bag in bags(model))\nexpected, actual = np.nan, oob(model)[{row}]"
        )
        test = "actual is None or np.ma.is_masked(actual) or np.isnan(actual).all()"
        return Finding(
            f"The OOB prediction of row {row}, which every tree drew", "undefined", reported[row], code, test
        )
    return None if defined.all() else _score(trial, reported, np.flatnonzero(defined))


def _score(trial: Trial, reported: Floats, rows: NDArray[Any]) -> Finding | None:
    """The OOB score must be that of the estimator's own OOB predictions, on just the rows that have one."""
    y, given = trial.y[rows], reported[rows]
    if trial.adapter.oob_score is None or len(set(y)) < 2 or np.isnan(given).any():
        return None
    trial.seen["scores"] += 1
    if trial.subject.task == "regression":
        least = most = 1 - ((y - given[:, 0]) ** 2).mean() / y.var()
    elif given.shape[1] == 1:
        least = most = (given[:, 0] == y).mean()
    else:
        best = given >= given.max(axis=1, keepdims=True) - TOLERANCE
        right = best[np.arange(len(y)), y]
        least, most = (right & (best.sum(axis=1) == 1)).mean(), right.mean()
    actual, room = trial.adapter.oob_score(trial.model), TOLERANCE * (1 + abs(least))
    if least - room <= actual <= most + room:
        return None
    return Finding(
        f"The OOB score, which only the rows {rows.tolist()} can enter",
        least if least == most else f"from {least} to {most}",
        actual,
        f"expected, actual = ({least}, {most}), oob_score(model)",
        "expected[0] - 1e-6 <= actual <= expected[1] + 1e-6",
    )


def _on_scores(seen: Counter[str]) -> str:
    return "" if seen["scores"] else "No OOB score was judged; that takes an adapter's `oob_score`."


OOB_PREDICTION = Law(
    id="oob-prediction",
    claim="oob-differs",
    statement="A row's OOB prediction comes from just the trees that drew it zero times.",
    judge=oob_prediction,
    telling="rows on which the OOB trees and the whole forest differ",
    varies={"bootstrap": (True,), "n_estimators": (2, 3, 4, 8)},
    forces={"oob_score": (True,)},
    tests=("n_estimators",),
    tries_gaps=True,
    caveat=_on_scores,
)
OOB_UNDEFINED = Law(
    id="oob-undefined",
    claim="never-out-of-bag",
    statement="A row that every tree drew has no OOB prediction, and stays out of the OOB score.",
    judge=oob_undefined,
    telling="rows that every tree drew",
    varies={"bootstrap": (True,)},
    forces={"oob_score": (True,)},
    tests=("n_estimators",),
    caveat=_on_scores,
)
