"""Laws on out-of-bag (OOB) predictions."""

from typing import Any

import numpy as np
from hypothesis import strategies

from treelemma.proofs_check.conformance.law import Comparisons, Law


def oob_prediction(
    model: Any, X: Any, bootstrap_counts: Any, tree_outputs: Any, oob_outputs: Any
) -> Comparisons:
    left_out = bootstrap_counts(model, X) == 0
    outputs, reported = tree_outputs(model, X), oob_outputs(model, X)

    def under(votes: Any) -> Comparisons:
        for row in np.flatnonzero(left_out.any(axis=0)):  # A row in every bag has no OOB prediction to judge.
            trees = np.flatnonzero(left_out[:, row])
            expected, whole = votes[trees, row].mean(axis=0), votes[:, row].mean(axis=0)
            if reported.ndim < votes.ndim - 1:  # Only the winner is reported. Any rule for ties is valid.
                expected, whole = (model.classes_[np.isclose(each, each.max())] for each in (expected, whole))
                kept, telling = reported[row] in expected, not set(whole) & set(expected)
                expected = " or ".join(map(str, expected))
            else:
                kept = np.allclose(reported[row], expected, rtol=1e-6)
                telling = not np.allclose(whole, expected)
            yield {
                "what": f"The OOB prediction of row {row}, which trees {trees.tolist()} left out",
                "expected": expected,
                "actual": reported[row],
                "kept": kept,
                "telling": telling,
            }

    # Soft and hard voting are both valid, but one of them must account for every row.
    conventions = [outputs]
    if outputs.ndim == 3:
        classes = np.eye(outputs.shape[2])
        conventions += [classes[outputs.argmax(axis=2)], classes[::-1][outputs[..., ::-1].argmax(axis=2)]]
    accounts = [list(under(votes)) for votes in conventions]
    yield from min(accounts, key=lambda account: sum(not found["kept"] for found in account))


OOB_PREDICTION = Law(
    "oob-prediction",
    "oob-differs",
    "A row's OOB prediction comes from just the trees that drew it zero times.",
    oob_prediction,
    telling="rows on which the OOB trees and the whole forest differ",
    varies={"bootstrap": strategies.just(True), "n_estimators": strategies.integers(2, 6)},
    switches={"oob_score": True},
    excuse=lambda given: (
        None if given.get("bootstrap", True) else "bootstrap is off, so nothing is out of bag."
    ),
)
