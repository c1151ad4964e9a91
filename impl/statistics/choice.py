"""Conditional inference at one node: test every feature, stop if none stands out, else cut the likeliest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.errors import InputError
from treelemma.impl.statistics.association import Association, association
from treelemma.impl.statistics.candidates import Candidates, candidates_of
from treelemma.impl.statistics.sample import Feature, Mask, Target, standardised

FEATURES_TRIED = 2  # If the likeliest has no allowed split, the next is tried: partykit's `splittry`.
MOST_SUMS = 5 * 10**7  # One for each class and each value of the feature that is being cut.


@dataclass(frozen=True)
class Rule:
    feature: int
    association: Association
    adjusted_p_value: float  # 1 − (1 − p)^k over the k features tested, which partykit calls Bonferroni.
    larger_is_left: bool
    threshold: float = math.nan
    left_levels: tuple[float, ...] = ()
    right_levels: tuple[float, ...] = ()

    def goes_left(self, values: Floats) -> Mask:
        if not self.left_levels:
            return ~(values > self.threshold) if self.larger_is_left else values <= self.threshold
        return (
            ~np.isin(values, self.right_levels) if self.larger_is_left else np.isin(values, self.left_levels)
        )


def choose_rule(features: Sequence[Feature], target: Target, *, alpha: float, min_leaf: int) -> Rule | None:
    tests = {place: test for place, each in enumerate(features) if (test := association(each, target))}
    for place in sorted(tests, key=lambda place: tests[place].log_p_value)[:FEATURES_TRIED]:
        test, feature = tests[place], features[place]
        adjusted = -math.expm1(len(tests) * math.log1p(-test.p_value)) if test.p_value < 1 else 1.0
        if adjusted >= alpha:
            return None
        offered = candidates_of(feature, min_leaf=min_leaf)
        goes_left = _best_side(offered, target.among(offered.order))
        if goes_left.any():
            on_left = int(offered.sizes[goes_left].sum())
            larger_is_left = 2 * on_left >= len(offered.order)
            if not feature.nominal:
                return Rule(place, test, adjusted, larger_is_left, offered.threshold(on_left))
            left, right = (tuple(offered.levels[side].tolist()) for side in (goes_left, ~goes_left))
            return Rule(place, test, adjusted, larger_is_left, left_levels=left, right_levels=right)
    return None


def _best_side(offered: Candidates, target: Target) -> Mask:
    """The levels that go left in the split whose two sides have the greatest association with the target.

    That is the split of greatest gain, except that each of three or more classes is weighted by its rarity.
    """
    sizes, rows = offered.sizes, len(offered.order)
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
        sums = np.add.reduceat(standardised(target.values)[0], offered.ends - sizes)[:, None]
    if offered.by_subsets:
        from treelemma.impl.statistics.subsets import best_subsets  # It loads Numba.

        side: Mask = best_subsets(sums[None], sizes, offered.min_leaf)[1][0]
        return side if side[0] or not side.any() else ~side
    if not len(cuts := offered.cuts):
        return np.zeros(len(sizes), dtype=bool)
    scores = (sums.cumsum(axis=0)[offered.ends.searchsorted(cuts)] ** 2).sum(axis=1) / (cuts * (rows - cuts))
    goes_left: Mask = offered.ends <= cuts[np.argmax(scores >= scores.max() * (1 - 1e-12))]
    return goes_left
