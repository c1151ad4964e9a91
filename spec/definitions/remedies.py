"""Remedies for flat tails: a trend, linear leaves, transformed and differenced targets, soft thresholds."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import TypeAlias

from treelemma.spec.definitions.boosting import output_at
from treelemma.spec.definitions.cart import Growth, Row, Rows, grow, mean_target
from treelemma.spec.definitions.impurity import mean, variance
from treelemma.spec.definitions.trees import Leaf
from treelemma.spec.language.values import Built

Point: TypeAlias = Sequence[Fraction]
Predictor: TypeAlias = Callable[[Point], Fraction]
Learner: TypeAlias = Callable[[Rows], Built]  # Fits an ensemble.
Transform: TypeAlias = Callable[[Fraction], Fraction]


def least_squares_line(rows: Rows, feature: int) -> tuple[Fraction, Fraction]:
    """The intercept and slope of the target on one feature. Where the feature is constant, the slope is 0."""
    values = [row.features[feature] for row in rows]
    centre, spread = mean(values), variance(values)
    covariance = mean([(row.features[feature] - centre) * row.target for row in rows])
    slope = covariance / spread if spread else Fraction(0)
    return mean_target(rows) - slope * centre, slope


def line(rows: Rows, feature: int) -> Predictor:
    intercept, slope = least_squares_line(rows, feature)
    return lambda point: intercept + slope * point[feature]


def trend_plus_residual(rows: Rows, feature: int, learn: Learner) -> Predictor:
    """A line in one feature, plus an ensemble fitted to what the line leaves."""
    trend = line(rows, feature)
    ensemble = learn([Row(row.features, row.target - trend(row.features)) for row in rows])
    return lambda point: trend(point) + output_at(ensemble, point)


def linear_leaves(rows: Rows, feature: int, growth: Growth) -> Predictor:
    """CART's partition, with a line in one feature through each leaf's rows."""
    partition = grow(rows, growth)
    return lambda point: line(partition.rows_beside(point), feature)(point)


def transformed_target(rows: Rows, forward: Transform, inverse: Transform, learn: Learner) -> Predictor:
    """An ensemble fitted to a transform of the target, such as its logarithm, and read through the inverse."""
    ensemble = learn([Row(row.features, forward(row.target)) for row in rows])
    return lambda point: inverse(output_at(ensemble, point))


def differenced_forecast(rows: Rows, future: Sequence[Point], learn: Learner) -> list[Fraction]:
    """Learn each row's step from the row before; then add predicted steps, in turn, to the last target."""
    ensemble = learn([Row(row.features, row.target - before.target) for before, row in pairwise(rows)])
    return [rows[-1].target + rise for rise in accumulate(output_at(ensemble, point) for point in future)]


def soft_prediction(tree: Built, point: Point, gate: Transform) -> Fraction:
    """Each split sends the share gate(x − t) of the point to the right, and the rest to the left."""
    if tree.constructor == Leaf:
        return Fraction(tree.fields[0])
    feature, threshold, left, right = tree.fields
    share = gate(point[feature] - threshold)
    return (1 - share) * soft_prediction(left, point, gate) + share * soft_prediction(right, point, gate)
