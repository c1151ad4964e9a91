"""Conditional inference at one node: a quadratic permutation statistic picks the feature, and then its cut.

The statistic is (T − μ)ᵀ Σ⁺ (T − μ), where T sums products of a coding of the feature and one of the target, and μ
and Σ are T's mean and covariance over permutations. Numbers code themselves and levels are coded by indicators.
It then has a closed form: n − 1 times the share of variance explained, or (n − 1)/n times Pearson's χ².
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.statistics.candidates import Candidates, candidates_of
from treelemma.impl.statistics.sample import FeatureValues, TargetValues, standardised

FEATURES_TRIED = 2  # If the first has no allowed split, the next is tried: partykit's `splittry`.
MOST_SUMS = 5 * 10**7  # One for each class and each value of the feature that is being cut.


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


def association(feature: FeatureValues, target: TargetValues) -> Association | None:
    """On the rows where the feature is present. None if either is constant there, or a value is infinite."""
    values, target = feature.values[feature.present], target.among(feature.present)
    if target.is_constant or (values == values[0]).all():
        return None
    if feature.nominal:
        levels = TargetValues.of_classes(values)
        freedom = (levels.classes - 1) * max(target.classes - 1, 1)
        if target.classes:
            explained = _phi_squared(levels, target)
        else:
            explained = _variance_explained(target.values, levels.values)
    elif not np.isfinite(values).all():
        return None
    elif target.classes:
        explained, freedom = _variance_explained(values, target.values), target.classes - 1
    else:
        explained, freedom = np.mean(standardised(values)[0] * standardised(target.values)[0]) ** 2, 1
    statistic = float((len(values) - 1) * explained)
    return Association(statistic, freedom, max(float(chdtrc(freedom, statistic)), math.ulp(0.0)))


def _variance_explained(values: Floats, groups: Integers) -> float:
    """The share of the values' variance that lies between the groups."""
    sums = np.bincount(groups, standardised(values)[0])
    return float((sums**2 / np.bincount(groups)).sum() / len(values))


def _phi_squared(first: TargetValues, second: TargetValues) -> float:
    """Pearson's χ² over n. Only the pairs that occur are listed, since both may have many levels."""
    pairs, counts = np.unique(first.values * second.classes + second.values, return_counts=True)
    one, other = np.divmod(pairs, second.classes)
    margins = np.bincount(first.values)[one] * np.bincount(second.values)[other]
    return max(float((counts**2 / margins).sum()) - 1, 0.0)


@dataclass(frozen=True)
class ConditionalSplit:
    feature: int
    association: Association
    adjusted_p_value: float  # 1 − (1 − p)^k over the k features tested, which partykit calls Bonferroni.
    larger_is_left: bool
    threshold: float  # NaN for a nominal feature.
    left_levels: tuple[float, ...] = ()
    right_levels: tuple[float, ...] = ()

    def goes_left(self, values: Floats) -> Flags:
        """A missing value, or a level that the node never saw, goes with the greater number of rows.

        This is partykit's rule, and is needed while the tree grows, before it could be an `Ensemble`.
        """
        if self.larger_is_left:
            return ~(np.isin(values, self.right_levels) if self.left_levels else values > self.threshold)
        return np.isin(values, self.left_levels) if self.left_levels else values <= self.threshold


def choose_split(
    features: Sequence[FeatureValues], target: TargetValues, *, alpha: float, min_leaf: int
) -> ConditionalSplit | None:
    """Test every feature, stop if none stands out, and else cut the one of least p-value."""
    tests = {place: test for place, each in enumerate(features) if (test := association(each, target))}
    for place in sorted(tests, key=lambda place: tests[place].log_p_value)[:FEATURES_TRIED]:
        test, feature = tests[place], features[place]
        adjusted = -math.expm1(len(tests) * math.log1p(-test.p_value)) if test.p_value < 1 else 1.0
        if adjusted >= alpha:
            return None
        candidates = candidates_of(feature, min_leaf=min_leaf)
        goes_left = _best_left_levels(candidates, target.among(candidates.order))
        if goes_left.any():
            on_left = int(candidates.sizes[goes_left].sum())
            larger_is_left = 2 * on_left >= len(candidates.order)
            if not feature.nominal:
                return ConditionalSplit(place, test, adjusted, larger_is_left, candidates.threshold(on_left))
            left, right = (tuple(candidates.levels[side].tolist()) for side in (goes_left, ~goes_left))
            return ConditionalSplit(place, test, adjusted, larger_is_left, math.nan, left, right)
    return None


def _best_left_levels(candidates: Candidates, target: TargetValues) -> Flags:
    """The levels that go left in the split whose two sides have the greatest association with the target.

    That is the split of greatest gain, except that each of three or more classes is weighted by its rarity.
    """
    sizes, rows = candidates.sizes, len(candidates.order)
    if target.classes > 2:
        if len(sizes) * target.classes > MOST_SUMS:
            raise InputError(
                f"The tree would cut a feature of {len(sizes):,} values for {target.classes:,} classes; the limit on "
                f"their product is {MOST_SUMS:,}. Merge rare classes or values, or use a sample of the rows."
            )
        level = np.repeat(np.arange(len(sizes)), sizes)
        cells = np.bincount(level * target.classes + target.values, minlength=len(sizes) * target.classes)
        totals = np.bincount(target.values)
        sums = (cells.reshape(len(sizes), -1) - sizes[:, None] * totals / rows) / np.sqrt(totals)
    else:
        sums = np.add.reduceat(standardised(target.values)[0], candidates.ends - sizes)[:, None]
    if candidates.by_subsets:
        from treelemma.impl.statistics.subsets import best_subsets  # It loads Numba.

        side: Flags = best_subsets(sums[None], sizes, candidates.min_leaf)[1][0]
        return side if side[0] or not side.any() else ~side
    if not len(cuts := candidates.cuts):
        return np.zeros(len(sizes), dtype=bool)
    on_left = sums.cumsum(axis=0)[candidates.ends.searchsorted(cuts)]
    scores = (on_left**2).sum(axis=1) / (cuts * (rows - cuts))
    goes_left: Flags = candidates.ends <= cuts[np.argmax(scores >= scores.max() * (1 - 1e-12))]
    return goes_left
