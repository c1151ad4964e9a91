"""Trees that are not constant on their cells: linear leaves and soft thresholds."""

import math
from fractions import Fraction

from hypothesis import strategies

from treelemma.impl.reference.remedies import LinearLeafRegressor, SoftTreeRegressor
from treelemma.proofs_check.agreements.agreement import agreement
from treelemma.proofs_check.agreements.comparison import probes, same_predictions
from treelemma.proofs_check.agreements.samples import PLAIN, Sample, depths, min_leaves, samples
from treelemma.spec.definitions.cart import Growth, grow, mean_target, squared_error
from treelemma.spec.definitions.remedies import linear_leaves, soft_prediction


@agreement(
    "linear-leaves",
    "LinearLeafRegressor has the spec's least-squares line in each of CART's leaves.",
    sample=samples(features=PLAIN, least=2),
    depth=depths,
    min_leaf=min_leaves,
    examples=40,
)
def linear(sample: Sample, depth: int | None, min_leaf: int) -> None:
    feature = len(sample.X[0]) - 1
    model = LinearLeafRegressor(feature=feature, max_depth=depth, min_samples_leaf=min_leaf).fit(*sample)
    spec = linear_leaves(sample.rows, feature, Growth(squared_error, depth, min_leaf))
    same_predictions(spec, model, probes(sample, [model.tree_]), 200 * sample.scale)


@agreement(
    "soft-thresholds",
    "SoftTreeRegressor is the spec's CART tree, read through a sigmoid gate.",
    sample=samples(features=PLAIN, least=2, most=6),
    depth=depths,
    width=strategies.sampled_from((1.0, 0.25, 3.0)),
    examples=40,
)
def soft(sample: Sample, depth: int | None, width: float) -> None:
    model = SoftTreeRegressor(width=width, max_depth=depth).fit(*sample)
    tree = grow(sample.rows, Growth(squared_error, depth)).labelled(mean_target)

    def sigmoid(distance: Fraction) -> Fraction:
        return 1 / (1 + Fraction(math.exp(-distance / width)))

    points = probes(sample, [model.tree_])
    same_predictions(lambda point: soft_prediction(tree, point, sigmoid), model, points, sample.scale)
