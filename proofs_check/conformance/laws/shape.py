"""Laws on the output along one feature: flat between thresholds and beyond them, and monotone if constrained."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags, Floats
from treelemma.proofs_check.conformance.law import ConformanceLaw, Discrepancy, Trial

FAR = 1e30  # A threshold beyond it only parts the missing values from the rest.
TAIL = np.array([0, 0.25, 1, 10, 1e3, 1e6, 1e9, FAR], np.float32)
RUN, STEP = 8, 2.0**-14  # No ensemble has a threshold in each of so many steps of this size.


def along(trial: Trial, feature: int, values: Floats, method: str) -> tuple[Floats, NDArray[Any]]:
    """A few training rows with the feature set to each value: [row, *values.shape, feature], and their outputs."""
    rows = np.unique(trial.X, axis=0)
    rows = rows[:: -(-len(rows) // 8)]
    points = np.repeat(rows, values.size, axis=0).reshape(len(rows), *values.shape, -1)
    points[..., feature] = values
    return points, trial.outputs(method, points.reshape(-1, rows.shape[1])).reshape(*points.shape[:-1], -1)


def precision(outputs: NDArray[Any]) -> float:
    """The same leaves may be summed in another order."""
    return 1e-12 if outputs.dtype == np.float64 else 1e-6


def _same(first: NDArray[Any], second: NDArray[Any]) -> Flags:
    return np.asarray(np.isclose(first, second, precision(first), precision(first)).all(axis=-1))


def _sides(thresholds: Floats) -> tuple[Floats, Floats]:
    """The last value that goes left and the first that goes right, in single precision, which no cast moves."""
    nearest, far = thresholds.astype(np.float32), np.float32(np.inf)
    left = np.where(nearest <= thresholds, nearest, np.nextafter(nearest, -far))
    return left.astype(np.float64), np.nextafter(left, far).astype(np.float64)


def _thresholds(trial: Trial, feature: int, otherwise: str) -> Floats | None:
    if trial.construct:
        trial.notes.add(
            f"The model has {trial.construct}, so the claim's hypothesis of constant leaves fails."
        )
    if trial.ensemble is None:
        trial.notes.add(f"Thresholds could not be read, {otherwise}.")
        return None
    thresholds = trial.ensemble.thresholds(feature)
    return thresholds[np.abs(thresholds) < FAR]


def _constant(trial: Trial, feature: int, values: Floats, where: str) -> Discrepancy | None:
    """Each row of `values` lies within one stretch that must be flat."""
    for method in trial.methods:
        points, outputs = along(trial, feature, values, method)
        trial.nontrivial += int((~_same(outputs[:, 1:, 0], outputs[:, :-1, 0])).sum())
        for row, stretch, step in np.argwhere(~_same(outputs, outputs[:, :, :1])):
            pair, tolerance = points[row, stretch, [0, step]].tolist(), precision(outputs)
            return Discrepancy(
                f"{method} at {pair[1]}, against its value at {pair[0]}, {where}",
                outputs[row, stretch, 0],
                outputs[row, stretch, step],
                f"expected, actual = model.{method}(np.array({pair}))",
                f"np.allclose(actual, expected, {tolerance}, {tolerance})",
            )
    return None


@ConformanceLaw(
    id="saturation",
    claim="saturation",
    claim_relation="follows",
    statement="Outputs are constant in a feature strictly above its largest threshold, and at or below its least.",
    symptom="The prediction still changes beyond the outermost threshold.",
    nontrivial="pairs of unequal tails, each followed out to 10³⁰",
    examples=25,
    tries_missing=True,
)
def saturation(trial: Trial) -> Discrepancy | None:
    for feature in range(trial.X.shape[1]):
        thresholds = _thresholds(trial, feature, "and were taken to lie within ±(1 + the largest |x|)")
        if thresholds is None:
            thresholds = np.array([-1, 1]) * (1 + np.nanmax(np.abs(trial.X)))
        left, right = _sides(thresholds if len(thresholds) else np.array([0.5]))
        values = np.array([np.float32(left[0]) - TAIL, np.float32(right[-1]) + TAIL], np.float64)
        if found := _constant(trial, feature, values, "in the same tail"):
            return found
    return None


def _on_cast(seen: Counter[str]) -> str:
    if not (seen["left"] and seen["right"]):
        return ""
    return (
        f"A value equal to a split's stated threshold went right at {seen['right']} of {seen.total()} splits, "
        "and left at the rest: the library rounds it first. The law allows for that cast."
    )


@ConformanceLaw(
    id="piecewise-constant",
    claim="constant-on-gaps",
    claim_relation="follows",
    statement="Outputs are constant in a feature between its consecutive thresholds.",
    symptom="The prediction changed where it should be flat.",
    nontrivial="changes of output between the stretches probed",
    examples=25,
    tries_missing=True,
    remark=_on_cast,
)
def piecewise_constant(trial: Trial) -> Discrepancy | None:
    for feature in range(trial.X.shape[1]):
        if not len(trial.values(feature)):
            continue
        otherwise = "so the law looked only for outputs that change at every tiny step"
        if (thresholds := _thresholds(trial, feature, otherwise)) is None:
            found = _locally_constant(trial, feature)
        else:
            ends = np.concatenate([thresholds, trial.values(feature)])
            left, right = _sides(thresholds)
            starts = np.append(np.floor(ends.min()) - 1, right)
            stops = np.append(left, np.ceil(ends.max()) + 1)
            values = np.linspace(starts, stops, 6, axis=1)[starts <= stops].astype(np.float32).astype(float)
            # Starting from the middle makes for the plainer witness.
            found = _constant(trial, feature, values[:, [2, 3, 1, 4, 0, 5]], "with no threshold between")
            _watch_thresholds(trial, feature)
        if found:
            return found
    return None


def _watch_thresholds(trial: Trial, feature: int) -> None:
    """Count which way the estimator sends a value that equals a threshold as its library shows it."""
    assert trial.ensemble is not None
    nodes, splits = trial.ensemble.nodes, trial.ensemble.splits(feature)
    splits = splits[np.abs(nodes.threshold[splits]) < FAR]
    if len(splits) and not trial.construct:
        stated, first = np.unique(nodes.stated_threshold[splits], return_index=True)
        values = np.column_stack([stated, *_sides(nodes.threshold[splits[first]])])
        at, left, right = np.moveaxis(along(trial, feature, values, trial.methods[:2][-1])[1], 2, 0)
        trial.seen["left"] += int((_same(at, left) & ~_same(at, right)).any(axis=0).sum())
        trial.seen["right"] += int((_same(at, right) & ~_same(at, left)).any(axis=0).sum())


def _locally_constant(trial: Trial, feature: int) -> Discrepancy | None:
    """With no thresholds to go by: the output must not move at every one of a run of tiny steps."""
    starts = np.linspace(trial.values(feature)[0] - 1, trial.values(feature)[-1] + 1, 24)
    values = (np.round(starts / STEP)[:, None] + np.arange(RUN + 1)) * STEP
    for method in trial.methods:
        points, outputs = along(trial, feature, values, method)
        trial.nontrivial += int((~_same(outputs[:, 1:, 0], outputs[:, :-1, 0])).sum())
        for row, run in np.argwhere((~_same(outputs[:, :, 1:], outputs[:, :, :-1])).all(axis=2)):
            start, step = points[row, run, 0].tolist(), (np.eye(points.shape[-1])[feature] * STEP).tolist()
            code = (
                f"outputs = model.{method}({start} + np.outer(range({RUN + 1}), {step}))\n"
                f"expected, actual = {RUN}, len(np.unique(outputs, axis=0))"
            )
            what = f"The number of values of {method} over {RUN} steps of {STEP:.2g} in feature {feature} from {start}"
            return Discrepancy(what, f"at most {RUN}", RUN + 1, code, "actual <= expected")
    return None


@ConformanceLaw(
    id="monotone-constraint",
    claim="ordered-ensemble-rises",
    statement="Under a monotone constraint, no step along the feature moves the output the wrong way.",
    symptom="The prediction moved against its constraint.",
    nontrivial="constrained features that moved the output, against some of the targets",
    examples=60,
    varies={
        "learning_rate": (1.0, 0.5, None),
        "min_samples_leaf": (1, 2, 3, 4),
        "n_estimators": (1, 2, 3, 5),
    },
    options={"signs": ((1, 0, 0), (-1, 0, 0), (1, -1, 0), (-1, 1, 1))},
    most_classes=2,
    tries_missing=True,
)
def monotone_constraint(trial: Trial) -> Discrepancy | None:
    estimator, X = trial.estimator, trial.X
    trial.require("monotonic_cst")
    signs = estimator.signs
    if signs is None or not any(signs):
        signs = np.resize(trial.case.choices["signs"], X.shape[1]).tolist()
        trial.config = estimator.changed(trial.config, {"monotonic_cst": trial.adapter.signs_as(signs)})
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
            column = 0 if estimator.task == "regression" else outputs.shape[2] - 1
            rises = sign * np.diff(outputs[..., column].astype(np.float64), axis=1)
            trial.nontrivial += int(against and (rises > 0).any())
            tolerance = 10 * precision(outputs) * (1 + np.abs(outputs).max()) + 1e-9
            if not (rises >= -tolerance).all():
                row, step = np.unravel_index(rises.argmin(), rises.shape)
                pair = points[row, step : step + 2].tolist()
                first, second = outputs[row, step : step + 2, column]
                index = f"[:, {column}]" if outputs.shape[2] > 1 else ""
                return Discrepancy(
                    f"{method} at {pair[1]}, against its value at {pair[0]}, where feature {feature} must make it "
                    f"{'rise' if sign > 0 else 'fall'}",
                    f"at {'least' if sign > 0 else 'most'} {first}",
                    second,
                    f"expected, actual = model.{method}(np.array({pair})){index}",
                    f"actual {'>=' if sign > 0 else '<='} expected",
                )
    return None
