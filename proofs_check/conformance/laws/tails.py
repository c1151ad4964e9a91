"""Laws on what a model does beyond its thresholds."""

from typing import Any

import numpy as np

from treelemma.proofs_check.conformance.law import Comparisons, Law


def tail_values(cuts: Any) -> tuple[list[float], list[float]]:
    """Values at or below the least cut, and strictly above the largest. Single precision holds each exactly."""
    low, high, far = np.float32(min(cuts)), np.float32(max(cuts)), np.float32(np.inf)
    low = low if float(low) <= min(cuts) else np.nextafter(low, -far)
    high = high if float(high) > max(cuts) else np.nextafter(high, far)
    steps = np.array([0, 1, 10, 1e3, 1e6, 1e9, 1e30], dtype=np.float32)
    return (low - steps).tolist(), (high + steps).tolist()


def saturation(model: Any, X: Any, thresholds: Any = None) -> Comparisons:
    rows, reach = np.unique(X, axis=0), 1 + np.abs(X).max()
    methods = [name for name in ("predict", "predict_proba", "decision_function") if hasattr(model, name)]
    for feature in range(X.shape[1]):
        cuts = [t for j, t in thresholds(model, X) if j == feature] if thresholds else [-reach, reach]
        values = np.array(tail_values(cuts or [0]))
        points = np.repeat(rows, values.size, axis=0).reshape(len(rows), *values.shape, -1)
        points[..., feature] = values
        for method in methods:
            outputs = np.asarray(getattr(model, method)(points.reshape(-1, X.shape[1])))
            outputs = outputs.reshape(*points.shape[:3], -1)  # By row, tail, step and output.
            flat = np.isclose(outputs, outputs[:, :, :1], rtol=1e-12, atol=1e-12, equal_nan=True).all(axis=3)
            for row, tail in np.ndindex(flat.shape[:2]):
                step, (start, end) = flat[row, tail].argmin(), outputs[row, :, 0]
                yield {
                    "what": f"{method} at {points[row, tail, step].tolist()}, "
                    f"against its value at {points[row, tail, 0].tolist()}",
                    "expected": outputs[row, tail, 0].squeeze(),
                    "actual": outputs[row, tail, step].squeeze(),
                    "kept": flat[row, tail, step],
                    "telling": (np.abs(start.astype(float) - end) > 0).any(),
                }


SATURATION = Law(
    "saturation",
    "saturation",
    "Outputs are constant in a feature strictly above its largest threshold, and at or below its least.",
    saturation,
    telling="tails of a feature that mattered, each followed out to 10³⁰",
    assumes={
        "thresholds": "Thresholds could not be read, and were taken to lie within ±(1 + the largest |x|)."
    },
)
