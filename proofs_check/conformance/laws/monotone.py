"""The law on monotone constraints."""

import numpy as np

from treelemma.proofs_check.conformance.law import Finding, Law, NotApplicable
from treelemma.proofs_check.conformance.laws.flatness import along, precision
from treelemma.proofs_check.conformance.trial import Trial


def monotone_constraint(trial: Trial) -> Finding | None:
    subject, X = trial.subject, trial.X
    if not subject.accepts("monotonic_cst"):
        raise NotApplicable("The estimator has no setting that is known to mean monotonic_cst.")
    signs = subject.signs
    if signs is None or not any(signs):
        signs = np.resize(trial.case.choices["signs"], X.shape[1]).tolist()
        trial.recipe = subject.changed(trial.recipe, {"monotonic_cst": trial.adapter.signs_as(signs)})
    for feature in np.flatnonzero(signs).tolist():
        sign, levels = signs[feature], trial.values(feature)
        if not len(levels):
            continue
        values = np.unique([*levels, *(levels[1:] + levels[:-1]) / 2, levels[0] - 1, levels[-1] + 1])
        # Where the targets keep the order anyway, the constraint has nothing to do.
        order = np.argsort(X[:, feature], kind="stable")[: np.count_nonzero(~np.isnan(X[:, feature]))]
        against = (sign * np.diff(trial.y[order]) < 0).any()
        for method in trial.methods:
            points, outputs = along(trial, feature, values, method)
            # Of two classes, the constraint is on the second. A regression's later outputs may be variances.
            column = 0 if subject.task == "regression" else outputs.shape[2] - 1
            rises = sign * np.diff(outputs[..., column].astype(np.float64), axis=1)
            trial.telling += int(against and (rises > 0).any())
            room = 10 * precision(outputs) * (1 + np.abs(outputs).max()) + 1e-9
            if not (rises >= -room).all():
                row, step = np.unravel_index(rises.argmin(), rises.shape)
                pair, (first, second) = (
                    points[row, step : step + 2].tolist(),
                    outputs[row, step : step + 2, column],
                )
                return Finding(
                    f"{method} at {pair[1]}, against its value at {pair[0]}, where feature {feature} must make it "
                    f"{'rise' if sign > 0 else 'fall'}",
                    f"at {'least' if sign > 0 else 'most'} {first}",
                    second,
                    f"expected, actual = model.{method}(np.array({pair}))"
                    + f"[:, {column}]" * (outputs.shape[2] > 1),
                    f"actual {'>=' if sign > 0 else '<='} expected",
                )
    return None


MONOTONE_CONSTRAINT = Law(
    id="monotone-constraint",
    claim="ordered-ensemble-rises",
    statement="Under a monotone constraint, no step along the feature moves the output the wrong way.",
    judge=monotone_constraint,
    telling="constrained features that moved the output, against some of the targets",
    examples=60,
    varies={
        "learning_rate": (1.0, 0.5, None),
        "min_samples_leaf": (1, 2, 3, 4),
        "n_estimators": (1, 2, 3, 5),
    },
    options={"signs": ((1, 0, 0), (-1, 0, 0), (1, -1, 0), (-1, 1, 1))},
    most_classes=2,
    tries_gaps=True,
)
