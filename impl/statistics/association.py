"""The quadratic permutation statistic of conditional inference, and its χ² p-value.

The statistic is (T − μ)ᵀ Σ⁺ (T − μ), where T sums products of a coding of the feature and one of the target, and μ
and Σ are T's mean and covariance over permutations. Numbers code themselves and levels are coded by indicators.
It then has a closed form: n − 1 times the share of variance explained, or (n − 1)/n times Pearson's χ².
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.statistics.sample import Feature, Target, standardised


@dataclass(frozen=True)
class Association:
    statistic: float
    degrees_of_freedom: int
    p_value: float  # By the χ² limit, so approximate for small samples and rare levels.

    @property
    def log_p_value(self) -> float:
        """Still orders p-values that are too small for a float."""
        if self.p_value > 1e-300:
            return math.log(self.p_value)
        # Legendre's continued fraction for the upper gamma function. This far out, a few terms give every digit.
        shape, point = self.degrees_of_freedom / 2, self.statistic / 2
        rest = 0.0
        for term in range(30, 0, -1):
            rest = term * (shape - term) / (point + 2 * term + 1 - shape + rest)
        return shape * math.log(point) - point - math.lgamma(shape) - math.log(point + 1 - shape + rest)


def association(feature: Feature, target: Target) -> Association | None:
    """On the rows where the feature is present. None if either is constant there, or a value is infinite."""
    values, target = feature.values[feature.present], target.among(feature.present)
    if target.is_constant or (values == values[0]).all():
        return None
    if feature.nominal:
        levels = Target.of_classes(values)
        freedom = (levels.classes - 1) * max(target.classes - 1, 1)
        explained = (
            _dependence(levels, target) if target.classes else _explained(target.values, levels.values)
        )
    elif not np.isfinite(values).all():
        return None
    elif target.classes:
        explained, freedom = _explained(values, target.values), target.classes - 1
    else:
        explained, freedom = np.mean(standardised(values)[0] * standardised(target.values)[0]) ** 2, 1
    statistic = float((len(values) - 1) * explained)
    return Association(statistic, freedom, max(float(chdtrc(freedom, statistic)), math.ulp(0.0)))


def _explained(values: Floats, groups: Integers) -> float:
    """The share of the values' variance that lies between the groups."""
    sums = np.bincount(groups, standardised(values)[0])
    return float((sums**2 / np.bincount(groups)).sum() / len(values))


def _dependence(first: Target, second: Target) -> float:
    """Pearson's χ² over n. Only the pairs that occur are listed, since both may have many levels."""
    pairs, counts = np.unique(first.values * second.classes + second.values, return_counts=True)
    one, other = np.divmod(pairs, second.classes)
    margins = np.bincount(first.values)[one] * np.bincount(second.values)[other]
    return max(float((counts**2 / margins).sum()) - 1, 0.0)


def holm(p_values: NDArray[Any]) -> Floats:
    """Holm's adjustment: those at most α include a useless feature with chance at most α, whatever the dependence."""
    order, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
