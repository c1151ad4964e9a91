import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from treelemma.models import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor


def test_a_large_tree_is_scikit_learns_where_no_gains_tie():
    random = np.random.default_rng(0)
    X = random.integers(0, 2**20, (3000, 5)).astype(float)
    y = np.sin(X[:, 0] / 2**18) + random.normal(size=3000)
    ours = TreeRegressor(min_samples_leaf=20).fit(X, y)
    theirs = DecisionTreeRegressor(min_samples_leaf=20, random_state=0).fit(X, y)
    assert (ours.tree_.leaf_count, ours.tree_.depth) == (theirs.get_n_leaves(), theirs.get_depth())
    np.testing.assert_allclose(ours.predict(X + 7), theirs.predict(X + 7), atol=1e-12)


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    X = np.arange(sys.getrecursionlimit() + 500)[:, None]
    model = TreeClassifier().fit(X, X[:, 0] % 2)
    assert model.tree_.depth == len(X) - 1
    assert model.score(X, X[:, 0] % 2) == 1


def test_zero_gain_makes_no_split():
    assert TreeClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).tree_.leaf_count == 1


def test_a_gain_too_small_for_floats_still_decides():
    model = TreeRegressor(max_depth=1).fit([[0], [1], [2]], [0, 1, -(2.0**-90)])
    assert model.tree_.threshold[0] == 1.5


def test_a_midpoint_that_rounds_up_still_parts_its_neighbours():
    below = math.nextafter(1, 2)
    above = math.nextafter(below, 2)
    assert (below + above) / 2 == above
    assert TreeRegressor().fit([[below], [above]], [0, 1]).predict([[below], [above]]).tolist() == [0, 1]


def test_a_soft_tie_that_floats_would_break_goes_to_the_least_class():
    bags = [[1, 1], [2, 1], [1, 2]]
    assert sum(Fraction(bag[0], sum(bag)) for bag in bags) == Fraction(3, 2)
    assert 1 / 2 + 2 / 3 + 1 / 3 < 1 / 2 + 1 / 3 + 2 / 3
    model = ForestClassifier(voting="soft").fit([[0], [0]], ["a", "b"], counts=bags)
    assert model.predict([[0]]).tolist() == ["a"]
    assert model.predict_proba([[0]]).tolist() == [[0.5, 0.5]]


def test_a_soft_lead_too_small_for_floats_still_wins():
    many = 10**11
    model = ForestClassifier(voting="soft").fit(
        [[0], [0]], [0, 1], counts=[[many + 2, many + 1], [many, many + 1]]
    )
    assert model.predict([[0]]).tolist() == [1]


@pytest.mark.parametrize("kind", [ForestClassifier, ForestRegressor])
def test_a_row_in_every_bag_has_no_oob_prediction(kind):
    model = kind(max_depth=0).fit([[0], [1]], [0, 1], counts=[[2, 0], [1, 1]])
    assert model.oob_prediction_.tolist() == [None, 0]
    assert kind().fit([[0], [1]], [0, 1], counts=[[1, 1]]).oob_prediction_.mask.all()


def test_bootstraps_follow_the_multinomial_law():
    counts = ForestRegressor(2000, max_depth=0, random_state=0).fit([[0], [1]], [0, 1]).bootstrap_counts_
    assert (counts.sum(axis=1) == 2).all()
    np.testing.assert_allclose(np.bincount(counts[:, 0]) / 2000, [1 / 4, 1 / 2, 1 / 4], atol=0.04)
