from itertools import pairwise, product

import numpy as np
import pytest

from treelemma.impl.statistics.conditional_inference import association
from treelemma.impl.statistics.lab import (
    SimulatedFeature,
    StumpSetting,
    _scan,
    first_best,
    missing_value_bias,
    resampling_bias,
    run_stumps,
    summarise_stumps,
)
from treelemma.impl.statistics.sample import FeatureValues, TargetValues
from treelemma.models import TreeClassifier


def test_the_labs_stump_is_the_reference_stump_and_its_statistic_the_association():
    random = np.random.default_rng(0)
    for _ in range(100):
        x, y = random.integers(9, size=30), random.integers(2, size=30)
        gain, cut, statistic = _scan(np.bincount(2 * x + y, minlength=18).reshape(9, 2))
        left = x <= TreeClassifier(max_depth=1).fit(x[:, None], y).tree_.threshold[0]
        assert (left == (x <= cut)).all()
        assert gain == pytest.approx(2 * left.var() * (y[left].mean() - y[~left].mean()) ** 2)
        assert statistic == pytest.approx(association(FeatureValues(x * 1.0), TargetValues(y, 2)).statistic)


def test_wins_match_their_chances_over_all_samples_of_three_rows():
    chances = np.zeros(3)
    for rows in product(product(range(2), range(2), range(3)), repeat=3):
        y, signal, noise = np.array(rows).T
        gains = [_scan(np.bincount(2 * x + y, minlength=6).reshape(3, 2))[0] for x in (signal, noise)]
        chances[np.argmax(gains) if max(gains) else -1] += np.prod(np.where(signal == y, 0.7, 0.3) / 6)
    features = [SimulatedFeature(2, 0.4), SimulatedFeature(3)]
    winners = first_best(run_stumps(features, samples=3, repetitions=100_000, seed=0).gains)
    assert np.bincount(winners % 3) / 100_000 == pytest.approx(chances, abs=0.006)


def test_a_holdout_confirms_the_signal_and_not_the_noise():
    outcome = summarise_stumps(StumpSetting(160, 0.22, 120, 36), repetitions=10_000, seed=0)
    signal, noise = outcome.mean_scores["signal"], outcome.mean_scores["many_cut_noise"]
    assert (signal.holdout_accuracy, noise.holdout_accuracy) == pytest.approx((0.61, 0.5), abs=0.004)
    assert noise.holdout_gain == pytest.approx(0.5 / 160, rel=0.15)
    assert outcome.stump.scores.training_gain == pytest.approx(max(outcome.stump.gains.values()))


def test_missing_values_attract_the_best_gain_and_not_the_test():
    found = missing_value_bias(samples=160, cuts=120, repetitions=4_000, seed=0)
    assert all(fewer.wins.upper < more.wins.lower for fewer, more in pairwise(found))
    assert [each.fair_wins.value for each in found] == pytest.approx([0.25] * 4, abs=0.03)


def test_bootstrapping_favours_many_levels_and_subsampling_does_not():
    found = resampling_bias(samples=160, repetitions=3_000, seed=0)
    assert found[0].bootstrap.splits.upper < 0.15 < 0.4 < found[-1].bootstrap.splits.lower
    assert [each.subsample.splits.value for each in found] == pytest.approx([0.25] * 4, abs=0.04)
