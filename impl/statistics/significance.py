"""Each feature's best gain, what luck alone would give it, and how surprising it is."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics.candidates import Candidates, candidates_of
from treelemma.impl.statistics.conditional_inference import Association, association
from treelemma.impl.statistics.exact import check_rows, exact_test
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.permutations import (
    ABSOLUTE_TIE,
    GainScorer,
    PermutationBudget,
    PermutationTest,
    permute,
)
from treelemma.impl.statistics.sample import FeatureValues, TargetValues
from treelemma.impl.statistics.subsets import is_search_complete

MOST_CELLS = 100_000  # A nominal feature's levels, times the classes if there are more than two.


@dataclass(frozen=True)
class SplitTest:
    """All of it concerns the rows where the feature is present. The defaults are for one that can gain nothing."""

    rows: int
    levels: int  # Distinct values.
    candidates: int | None  # None past 1,024 nominal levels.
    association: Association | None
    method: Literal["exact", "permutation", "untested"] = "exact"
    gain: float | None = 0.0  # The fall in Gini impurity, or in variance.
    threshold: float | None = None  # The best split: values at most this go left,
    left_levels: tuple[float, ...] | None = None  # or these levels do.
    is_search_complete: bool = True
    # The mean best gain over permutations, with a 95% interval.
    luck: Estimate | None = Estimate(0.0, 0.0, 0.0)  # noqa: RUF009
    p_value: float | None = 1.0
    p_interval: tuple[float, float] | None = None  # At 95%, where the p-value is sampled.
    permutations: int = 0
    adjusted_p_value: float | None = 1.0


def split_tests(
    features: Sequence[FeatureValues],
    target: TargetValues,
    *,
    min_leaf: int = 1,
    permutations: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> list[SplitTest]:
    """Test each feature's best gain against permutations of the target, and adjust across the features."""
    budget = PermutationBudget.of(check_rows(len(target.values)), len(features), permutations)
    by_present_rows = defaultdict(list)
    for place, feature in enumerate(features):
        by_present_rows[np.packbits(feature.present).tobytes()].append(place)
    tests: dict[int, SplitTest] = {}
    for places in by_present_rows.values():

        def advance(part: float, size: int = len(places)) -> None:
            progress("Testing features", int(100 * (len(tests) + part * size)), 100 * len(features))

        found = _test_on_same_rows([features[k] for k in places], target, min_leaf, budget, seed, advance)
        tests.update(zip(places, found, strict=True))
    family = [place for place, test in tests.items() if test.candidates != 0 and test.p_value is not None]
    for place, adjusted in zip(family, holm(np.array([tests[k].p_value for k in family])), strict=True):
        tests[place] = replace(tests[place], adjusted_p_value=float(adjusted))
    return [tests[place] for place in range(len(features))]


def missing_value_p_values(
    features: Sequence[FeatureValues], target: TargetValues, **options: Any
) -> list[float | None]:
    """For each feature with missing values, the adjusted p-value of the split of those rows from the rest.

    A feature's own test sees only the rows that have a value. Missing ones are often rare, which a χ² test
    would overrate.
    """
    places = [place for place, each in enumerate(features) if each.present.any() and not each.present.all()]
    indicators = [FeatureValues(features[place].present.astype(np.float64)) for place in places]
    tests = dict(zip(places, split_tests(indicators, target, **options), strict=True))
    return [tests[place].adjusted_p_value if place in tests else None for place in range(len(features))]


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment: those at most α include a useless feature with chance at most α, whatever the dependence."""
    order, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def _test_on_same_rows(
    features: list[FeatureValues],
    whole: TargetValues,
    min_leaf: int,
    budget: PermutationBudget,
    seed: int,
    progress: Callable[[float], None],
) -> list[SplitTest]:
    present = features[0].present
    target = whole.among(present)
    scorer = None if target.is_constant else GainScorer.of(target)
    tests, sampled = [], {}
    for place, given in enumerate(features):
        feature = replace(given, values=given.values[present])
        candidates = candidates_of(feature, min_leaf=min_leaf)
        test = SplitTest(
            len(candidates.order), len(candidates.levels), candidates.count, association(feature, target)
        )
        if scorer and candidates.by_subsets and test.levels * scorer.width > MOST_CELLS:
            test = replace(test, method="untested", gain=None, luck=None, p_value=None, adjusted_p_value=None)
        elif scorer and candidates.count != 0:
            test, observed = _with_best_split(test, candidates, target, scorer)
            if feature.nominal and not candidates.by_subsets:
                test = replace(test, threshold=None, left_levels=(float(candidates.levels[0]),))
            sampled[place] = PermutationTest(candidates, observed, budget)
        tests.append(test)
        progress((place + 1) / len(features) / 2)
    if scorer is None or not sampled:
        return tests
    permute(scorer, list(sampled.values()), seed, lambda part: progress((1 + part) / 2))
    for place, draws in sampled.items():
        test = replace(tests[place], luck=draws.luck().times(scorer.unit), permutations=draws.used)
        if draws.used:
            chance = draws.p_value()
            test = replace(test, p_value=chance.value, p_interval=(chance.lower, chance.upper))
        tests[place] = test
    return tests


def _with_best_split(
    test: SplitTest, candidates: Candidates, target: TargetValues, scorer: GainScorer
) -> tuple[SplitTest, float | None]:
    """The test with its best split; and, unless the p-value is exact, the gain that permutations must reach."""
    if target.classes == 2 and not candidates.by_subsets:
        exact = exact_test(target.values[candidates.order], candidates.cuts)
        threshold = candidates.threshold(exact.left_rows)
        return replace(test, gain=float(exact.gain), threshold=threshold, p_value=exact.p_value), None
    line = scorer.values[candidates.order][None]
    if candidates.by_subsets:
        (gain,), (goes_left,) = scorer.subset_gains(line, candidates)
        test = replace(
            test,
            left_levels=tuple(candidates.levels[goes_left].tolist()) or None,
            is_search_complete=is_search_complete(candidates.sizes, scorer.width, candidates.min_leaf),
        )
    else:
        gains = scorer.cut_gains(line)[0, candidates.cuts - 1]
        gain = gains.max()
        first = np.argmax(gains >= gain - ABSOLUTE_TIE)
        test = replace(test, threshold=candidates.threshold(candidates.cuts[first]))
    observed = float(gain) if gain > ABSOLUTE_TIE else 0.0
    return replace(test, method="permutation", gain=observed * scorer.unit), observed
