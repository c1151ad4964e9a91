import numpy as np
import pytest
from sklearn import inspection
from sklearn.tree import DecisionTreeRegressor

from treelemma import InputError
from treelemma.impl.statistics.importance import forest_importances, permutation_importance
from treelemma.impl.statistics.sample import FeatureValues, TargetValues


@pytest.mark.parametrize("noise", [0, 2])
def test_the_interval_covers_the_importance_over_all_rows(noise):
    def covers(seed):
        random = np.random.default_rng(seed)
        x = random.normal(size=400)
        y = x + noise * random.normal(size=400)
        (found,) = permutation_importance(
            lambda table: (table[:, 0] - y) ** 2, x[:, None], groups=[[0]], seed=seed
        )
        return found.lower <= 2 <= found.upper  # The mean squared difference of two standard normals.

    assert 0.93 <= np.mean(list(map(covers, range(400)))) <= 0.99


def test_a_group_is_shuffled_as_one():
    X = np.arange(40.0).repeat(2).reshape(40, 2)
    alone, both = permutation_importance(
        lambda table: (table[:, 0] - table[:, 1]) ** 2, X, groups=[[0], [0, 1]]
    )
    assert alone.lower > 0
    assert both.value == 0


def test_only_the_holdout_sees_through_many_valued_noise():
    random = np.random.default_rng(0)
    y = random.integers(2, size=600)
    features = {
        "a": FeatureValues(1.0 * (y ^ (random.random(600) < 0.3))),
        "b": FeatureValues(random.random(600) * 1e300),
    }
    signal, noise = forest_importances(features, TargetValues(y, 2), {}).features
    assert noise.impurity > signal.impurity
    assert noise.permutation.lower < 0.02 < signal.permutation.lower


def test_a_large_table_is_sampled_and_a_tiny_one_refused():
    def importances(rows):
        return forest_importances(
            {"x": FeatureValues(np.arange(rows) % 2.0)}, TargetValues(np.arange(rows) % 2, 2), {}
        )

    found = importances(12_001)
    assert (found.training_rows, found.holdout_rows) == (10_000, 2_000)
    assert importances(12).holdout_rows == 4
    with pytest.raises(InputError, match="12 rows or more"):
        importances(11)


@pytest.mark.parametrize("rows", [7, 90])
def test_the_rises_are_scikit_learns(rows):
    X = np.random.default_rng(0).random((rows, 3))
    y = X[:, 0] + X[:, 1] ** 2
    model = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, y)
    ours = permutation_importance(
        lambda table: (model.predict(table) - y) ** 2, X, groups=[[0], [1], [2]], repeats=3, seed=4
    )
    theirs = inspection.permutation_importance(
        model, X, y, scoring="neg_mean_squared_error", n_repeats=3, random_state=4
    )
    assert [each.value for each in ours] == pytest.approx(theirs.importances_mean)
    assert ours[0].lower < ours[0].value < ours[0].upper
