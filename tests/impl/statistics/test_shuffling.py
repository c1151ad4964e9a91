import numpy as np
import pytest
from sklearn import inspection
from sklearn.tree import DecisionTreeRegressor

from treelemma.impl.statistics.shuffling import permutation_importance


@pytest.mark.parametrize("rows", [7, 90])
def test_the_rises_are_scikit_learns(rows):
    X = np.random.default_rng(0).random((rows, 3))
    y = X[:, 0] + X[:, 1] ** 2
    model = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, y)
    ours = permutation_importance(lambda table: (model.predict(table) - y) ** 2, X, repeats=3, seed=4)
    theirs = inspection.permutation_importance(
        model, X, y, scoring="neg_mean_squared_error", n_repeats=3, random_state=4
    )
    assert [each.value for each in ours] == pytest.approx(theirs.importances_mean)
    assert ours[0].lower < ours[0].value < ours[0].upper
