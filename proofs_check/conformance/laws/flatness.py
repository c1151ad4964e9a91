"""Laws on where a model is flat: between its thresholds, and beyond them."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats
from treelemma.proofs_check.conformance.law import Finding, Law
from treelemma.proofs_check.conformance.trial import Trial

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


def _same(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(np.isclose(first, second, precision(first), precision(first)).all(axis=-1))


def _sides(thresholds: Floats) -> tuple[Floats, Floats]:
    """The last value that goes left and the first that goes right, in single precision, which no cast moves."""
    nearest, far = thresholds.astype(np.float32), np.float32(np.inf)
    left = np.where(nearest <= thresholds, nearest, np.nextafter(nearest, -far))
    return left.astype(np.float64), np.nextafter(left, far).astype(np.float64)


def _thresholds(trial: Trial, feature: int) -> Floats | None:
    if trial.construct:
        trial.seen[f"construct:{trial.construct}"] += 1
    if trial.ensemble is None:
        trial.seen["unread"] += 1
        return None
    thresholds = trial.ensemble.thresholds(feature)
    return thresholds[np.abs(thresholds) < FAR]


def _constant(trial: Trial, feature: int, values: Floats, where: str) -> Finding | None:
    """Each row of `values` lies within one stretch that must be flat."""
    for method in trial.methods:
        points, outputs = along(trial, feature, values, method)
        trial.telling += int((~_same(outputs[:, 1:, 0], outputs[:, :-1, 0])).sum())
        for row, stretch, step in np.argwhere(~_same(outputs, outputs[:, :, :1])):
            pair, room = points[row, stretch, [0, step]].tolist(), precision(outputs)
            return Finding(
                f"{method} at {pair[1]}, against its value at {pair[0]}, {where}",
                outputs[row, stretch, 0],
                outputs[row, stretch, step],
                f"expected, actual = model.{method}(np.array({pair}))",
                f"np.allclose(actual, expected, {room}, {room})",
            )
    return None


def saturation(trial: Trial) -> Finding | None:
    for feature in range(trial.X.shape[1]):
        thresholds = _thresholds(trial, feature)
        if thresholds is None:
            thresholds = np.array([-1, 1]) * (1 + np.nanmax(np.abs(trial.X)))
        left, right = _sides(thresholds if len(thresholds) else np.array([0.5]))
        values = np.array([np.float32(left[0]) - TAIL, np.float32(right[-1]) + TAIL], np.float64)
        if finding := _constant(trial, feature, values, "in the same tail"):
            return finding
    return None


def piecewise_constant(trial: Trial) -> Finding | None:
    for feature in range(trial.X.shape[1]):
        if not len(trial.values(feature)):
            continue
        if (thresholds := _thresholds(trial, feature)) is None:
            finding = _locally_constant(trial, feature)
        else:
            ends = np.concatenate([thresholds, trial.values(feature)])
            left, right = _sides(thresholds)
            starts, stops = (
                np.append(np.floor(ends.min()) - 1, right),
                np.append(left, np.ceil(ends.max()) + 1),
            )
            values = (
                np.linspace(starts, stops, 6, axis=1)[starts <= stops].astype(np.float32).astype(np.float64)
            )
            # Starting from the middle makes for the plainer witness.
            finding = _constant(trial, feature, values[:, [2, 3, 1, 4, 0, 5]], "with no threshold between")
            _watch_thresholds(trial, feature)
        if finding:
            return finding
    return None


def _watch_thresholds(trial: Trial, feature: int) -> None:
    """Count which way the estimator sends a value that equals a threshold as its library shows it."""
    assert trial.ensemble is not None
    nodes, splits = trial.ensemble.nodes, trial.ensemble.splits(feature)
    splits = splits[np.abs(nodes.threshold[splits]) < FAR]
    if len(splits):
        stated, first = np.unique(nodes.stated_threshold[splits], return_index=True)
        values = np.column_stack([stated, *_sides(nodes.threshold[splits[first]])])
        at, left, right = np.moveaxis(along(trial, feature, values, trial.methods[:2][-1])[1], 2, 0)
        trial.seen["left"] += int((_same(at, left) & ~_same(at, right)).any(axis=0).sum())
        trial.seen["right"] += int((_same(at, right) & ~_same(at, left)).any(axis=0).sum())


def _locally_constant(trial: Trial, feature: int) -> Finding | None:
    """With no thresholds to go by: the output must not move at every one of a run of tiny steps."""
    starts = np.linspace(trial.values(feature)[0] - 1, trial.values(feature)[-1] + 1, 24)
    values = (np.round(starts / STEP)[:, None] + np.arange(RUN + 1)) * STEP
    for method in trial.methods:
        points, outputs = along(trial, feature, values, method)
        trial.telling += int((~_same(outputs[:, 1:, 0], outputs[:, :-1, 0])).sum())
        for row, run in np.argwhere((~_same(outputs[:, :, 1:], outputs[:, :, :-1])).all(axis=2)):
            start, step = points[row, run, 0].tolist(), (np.eye(points.shape[-1])[feature] * STEP).tolist()
            code = (
                f"outputs = model.{method}({start} + np.outer(range({RUN + 1}), {step}))\n"
                f"expected, actual = {RUN}, len(np.unique(outputs, axis=0))"
            )
            what = f"The number of values of {method} over {RUN} steps of {STEP:.2g} in feature {feature} from {start}"
            return Finding(what, f"at most {RUN}", RUN + 1, code, "actual <= expected")
    return None


def _hypothesis(seen: Counter[str]) -> str:
    constructs = (key.partition(":")[2] for key in seen if key.startswith("construct:"))
    return " ".join(
        f"The model has {each}, so the claim's hypothesis of constant leaves fails." for each in constructs
    )


def _on_stretches(seen: Counter[str]) -> str:
    if seen["unread"]:
        unread = (
            "Thresholds could not be read, so the law looked only for outputs that change at every tiny step."
        )
        return f"{_hypothesis(seen)} {unread}".strip()
    if seen["left"] and seen["right"] and not _hypothesis(seen):
        return (
            f"A value equal to a split's stated threshold went right at {seen['right']} of "
            f"{seen['left'] + seen['right']} splits, and left at the rest: the library rounds it first. "
            "The law allows for that cast."
        )
    return _hypothesis(seen)


def _on_tails(seen: Counter[str]) -> str:
    unread = "Thresholds could not be read, and were taken to lie within ±(1 + the largest |x|)."
    return f"{_hypothesis(seen)} {unread * bool(seen['unread'])}".strip()


PIECEWISE_CONSTANT = Law(
    id="piecewise-constant",
    claim="constant-on-gaps",
    statement="Outputs are constant in a feature between its consecutive thresholds.",
    judge=piecewise_constant,
    telling="changes of output between the stretches probed",
    examples=25,
    tries_gaps=True,
    remark=_on_stretches,
)
SATURATION = Law(
    id="saturation",
    claim="saturation",
    statement="Outputs are constant in a feature strictly above its largest threshold, and at or below its least.",
    judge=saturation,
    telling="pairs of unequal tails, each followed out to 10³⁰",
    examples=25,
    tries_gaps=True,
    remark=_on_tails,
)
