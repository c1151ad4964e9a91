"""Holding a model's floats to the spec's fractions."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from treelemma.impl.arrays import NONE
from treelemma.impl.reference.tree import Tree
from treelemma.proofs_check.agreements.agreement import Differs
from treelemma.proofs_check.agreements.samples import Sample, exactly
from treelemma.spec.definitions.points import point_value
from treelemma.spec.definitions.trees import Leaf, predict
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.values import Built

# Where a model adds floats, it may err by this share of the largest term. Nothing else has any slack.
ROUNDING = 1e-13


def same(what: str, spec: object, model: object) -> None:
    if spec != model:
        raise Differs(what, spec, model)


def close(what: str, spec: Fraction, model: float, scale: float) -> None:
    """With a scale of 0, the model must give the nearest float."""
    if not abs(float(spec) - model) <= ROUNDING * scale:
        raise Differs(what, float(spec), model)


def same_tree(spec: Built, model: Tree, *, values: Any = None, scale: float = 0, node: int = 0) -> None:
    """The same shape and leaves, and at each split the greatest float that the exact threshold sends left."""
    values = model.value if values is None else values
    same(f"whether node {node} is a leaf", spec.constructor == Leaf, model.left[node] == NONE)
    if spec.constructor == Leaf:
        close(f"the value of leaf {node}", spec.fields[0], values[node], scale)
        return
    feature, threshold, left, right = spec.fields
    same(f"the feature of node {node}", feature, model.feature[node])
    stored = float(model.threshold[node])
    if not stored <= threshold < math.nextafter(stored, math.inf):
        raise Differs(f"the threshold of node {node}", threshold, stored)
    same_tree(left, model, values=values, scale=scale, node=model.left[node])
    same_tree(right, model, values=values, scale=scale, node=model.right[node])


def probes(sample: Sample, trees: Iterable[Tree] = ()) -> list[list[float]]:
    """The training points, one point in each tail, and points on and just above each threshold."""
    points = [*sample.X, *([value] * len(sample.X[0]) for value in (-9.0, 9.0))]
    for tree in trees:
        for feature, threshold in zip(tree.feature.tolist(), tree.threshold.tolist(), strict=True):
            if feature != NONE:
                # A row that lies nearest the threshold is likely to reach its node.
                near = min(sample.X, key=lambda point: abs(point[feature] - threshold))
                sides = threshold, math.nextafter(threshold, math.inf)
                points += [[*near[:feature], side, *near[feature + 1 :]] for side in sides]
    return [list(point) for point in dict.fromkeys(map(tuple, points))]


def same_predictions(
    spec: Callable[[Sequence[Fraction]], Fraction], model: Any, points: list[list[float]], scale: float = 0
) -> None:
    for point, predicted in zip(points, model.predict(points), strict=True):
        close(f"the prediction at {point}", spec(exactly(point)), predicted, scale)


def tree_at(tree: Built, point: Sequence[Fraction]) -> Fraction:
    return Fraction(SPEC.apply(predict, tree, point_value(point)))
