"""The kernels do what `Ensemble.goes_left` says, whichever layout the trees get."""

from dataclasses import replace

import numpy as np
import pytest

from treelemma import InputError, read_model
from treelemma.impl.ensemble import ensemble as ensemble_module
from treelemma.impl.ensemble.assembly import category_sets
from treelemma.impl.ensemble.counting import leaf_sizes
from treelemma.impl.ensemble.routing import SymmetricLayout, layout_of


def assert_routes_by_the_rule(ensemble, rows):
    nodes = ensemble.nodes
    sets = dict(zip(nodes.sets.nodes, np.split(nodes.sets.codes, nodes.sets.starts[1:]), strict=False))

    def walk(node, row):
        while not nodes.is_leaf[node]:
            x = row[nodes.feature[node]]
            low, high = ensemble.features[nodes.feature[node]].missing_range or (1, 0)
            if np.isnan(x) or low <= x <= high:
                goes_left = nodes.missing_left[node]
            else:
                goes_left = x in sets[node] if node in sets else x <= nodes.threshold[node]
            assert ensemble.goes_left(np.array([node]), x) == goes_left
            child = (nodes.left if goes_left else nodes.right)[node]
            assert (nodes.parent[child], nodes.depth[child]) == (node, nodes.depth[node] + 1)
            node = child
        return node

    walked = np.array([[walk(root, row) for root in nodes.roots] for row in rows])
    np.testing.assert_array_equal(ensemble.leaves(rows), walked)
    np.testing.assert_array_equal(
        leaf_sizes(ensemble, rows), np.bincount(walked.ravel(), minlength=len(nodes))
    )
    return walked


def test_the_arrays_mean_what_the_kernel_does(case):
    ensemble = read_model(case.model)
    assert_routes_by_the_rule(ensemble, ensemble.encode(case.X)[:12])


def test_the_rule_takes_splits_in_any_shape(named_case):
    ensemble = read_model(named_case("catboost-frame").model)
    splits = np.flatnonzero(~ensemble.nodes.is_leaf)
    codes = np.arange(3.0)[:, None]
    expected = [ensemble.goes_left(splits.tolist(), code) for code in codes]
    np.testing.assert_array_equal(ensemble.goes_left(np.tile(splits, (3, 1)), codes), expected)


@pytest.mark.parametrize("name", ["catboost", "catboost-gaps-high", "catboost-frame"])
def test_catboost_takes_the_quick_layout(named_case, name):
    ensemble = read_model(named_case(name).model)
    assert isinstance(layout_of(ensemble.nodes, ensemble.features), SymmetricLayout)


@pytest.mark.parametrize("changed", ["threshold", "feature", "missing_left", "children", "label"])
def test_trees_that_are_all_but_symmetric(named_case, data, changed):
    ensemble = read_model(named_case("catboost").model)
    nodes = ensemble.nodes
    level = np.flatnonzero((nodes.depth == 1) & (nodes.tree == 1))
    nodes.feature[level], nodes.threshold[level], node = 0, 0.0, level[1]
    if changed == "children":
        nodes.left[node], nodes.right[node] = nodes.right[node], nodes.left[node]
        ensemble = replace(ensemble, nodes=replace(nodes))
    elif changed == "label":
        nodes.label[nodes.is_leaf] *= 2
    else:
        getattr(nodes, changed)[node] = changed != "missing_left"
    walked = assert_routes_by_the_rule(ensemble, data.gaps)
    np.testing.assert_array_equal(ensemble.apply(data.gaps), nodes.label[walked])


@pytest.mark.parametrize("codes", [([1], [1]), ([0], [1]), ([0, 1], [0, 1]), ([], [])], ids=str)
@pytest.mark.parametrize("missing_left", [False, True])
def test_category_sets_on_one_level(named_case, codes, missing_left):
    ensemble = read_model(named_case("catboost-frame").model)
    nodes, rows = ensemble.nodes, ensemble.encode(named_case("catboost-frame").X)
    rows[::5, 1] = np.nan
    level = np.flatnonzero((nodes.depth == 1) & (nodes.tree == 0))
    nodes.feature[level], nodes.threshold[level], nodes.missing_left[level] = 1, np.nan, missing_left
    sets = dict(zip(nodes.sets.nodes, nodes.sets.codes[:, None], strict=True)) | dict(
        zip(level, codes, strict=True)
    )
    nodes = replace(nodes, sets=category_sets(sorted(sets), [sets[node] for node in sorted(sets)]))
    features = tuple(replace(feature, accepts_missing=True) for feature in ensemble.features)
    assert_routes_by_the_rule(replace(ensemble, nodes=nodes, features=features), rows)


def test_no_threads(named_case, data):
    with pytest.raises(InputError, match="threads is 0"):
        read_model(named_case("catboost").model).apply(data.X, threads=0)


def test_threads_and_blocks_change_nothing(named_case, monkeypatch):
    case = named_case("sklearn-forest")
    ensemble, rows = read_model(case.model), np.tile(case.X, (41, 1))[3:]
    monkeypatch.setattr(ensemble_module, "BLOCK_LEAVES", 30_000)
    runs, blocks = zip(*ensemble.blocks(rows, threads=3), strict=True)
    assert runs == (slice(0, 5000), slice(5000, len(rows)))
    np.testing.assert_array_equal(ensemble.nodes.label[np.concatenate(blocks)], case.model.apply(rows))
    np.testing.assert_array_equal(ensemble.scores(np.asfortranarray(rows), threads=3), case.scores(rows))
    assert ensemble.leaves(rows[:0]).shape == (0, 6)
