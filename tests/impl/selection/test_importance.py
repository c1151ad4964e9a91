import numpy as np
import pytest
from sklearn import inspection
from sklearn.linear_model import LinearRegression

from treelemma.impl.selection.importance import forest_importances, permutation_importance, squared_errors
from treelemma.impl.selection.sample import Feature, Target


def test_single_columns_get_scikit_learns_values():
    random = np.random.default_rng(0)
    X = random.normal(size=(107, 3))
    y = X @ [2, 1, 0] + random.normal(size=107)
    model = LinearRegression().fit(X, y)
    theirs = inspection.permutation_importance(model, X, y, scoring="neg_mean_squared_error", random_state=3)
    ours = permutation_importance(squared_errors(model, y), X, seed=3)
    assert [each.value for each in ours] == pytest.approx(theirs.importances_mean)
    assert ours[0].lower < 8 < ours[0].upper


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
    features = [Feature(1.0 * (y ^ (random.random(600) < 0.3))), Feature(random.random(600) * 1e300)]
    signal, noise = forest_importances(features, Target(y, 2)).groups
    assert noise.impurity > signal.impurity
    assert noise.permutation.lower < 0.02 < signal.permutation.lower
