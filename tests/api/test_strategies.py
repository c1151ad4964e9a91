import numpy as np
import pytest
from hypothesis import find, given, settings

from treelemma import InputError, strategies
from treelemma.models import TreeRegressor

repeatable = settings(max_examples=30, derandomize=True, database=None, deadline=None)


@repeatable
@given(strategies.samples(classes=3, max_rows=9, min_features=2, max_features=4))
def test_samples_keep_their_limits_and_skip_no_class(sample):
    X, y = sample
    assert 2 <= len(X) == len(y) <= 9
    assert 2 <= X.shape[1] <= 4
    assert set(y) in ({0, 1}, {0, 1, 2})


@repeatable
@given(strategies.awkward_samples(), strategies.bootstraps(5))
def test_awkward_samples_can_be_fitted_and_bootstraps_have_n_draws(sample, counts):
    with np.errstate(all="ignore"):
        assert np.isfinite(TreeRegressor().fit(*sample).predict(sample[0])).all()
    assert (len(counts), counts.sum()) == (5, 5)


@repeatable
@given(strategies.forests(members=strategies.trees(features=2, max_depth=3), max_trees=2))
def test_every_leaf_of_a_tree_can_be_reached(forest):
    axis = np.arange(-9, 17, 0.5)
    grid = np.dstack(np.meshgrid(axis, axis)).reshape(-1, 2)
    for tree in forest:
        assert tree.depth <= 3
        assert len(set(tree.apply(grid))) == tree.leaf_count
        assert np.isfinite(tree.predict(grid)).all()


def test_they_shrink_to_the_least():
    search = settings(repeatable, max_examples=200)
    assert find(strategies.trees(), lambda tree: tree.depth == 2, settings=search).leaf_count == 3
    assert find(strategies.samples(), lambda sample: len(sample[1]) > 3, settings=search)[0].shape == (4, 1)


def test_bad_limits_are_refused_at_once():
    with pytest.raises(InputError, match="max_features"):
        strategies.samples(min_features=4)
