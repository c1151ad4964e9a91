"""Each measure against the library's own answers, or against a slow and obvious computation."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes, load_wine
from sklearn.inspection import partial_dependence
from sklearn.metrics import r2_score

from treelemma import audit_model, read_model
from treelemma.impl.ensemble import counting


def numeric(audited):
    return [(k, each) for k, each in enumerate(audited.report.to_json()["features"]) if each["thresholds"]]


def test_flat_ends_are_exact_to_the_last_bit(audited):
    X, given, leaves, model = audited.X, audited.given, audited.leaves, audited.model
    far = 3e38 if audited.family in ("RandomForest", "GradientBoosting", "XGB") else 1e300
    for place, feature in numeric(audited):
        for key, outwards in ("flat_above", math.inf), ("flat_below", -math.inf):
            edge = feature[key]
            at_edge = given(X, place, edge)
            for value in (
                math.nextafter(edge, outwards),
                edge + math.copysign(1, outwards),
                math.copysign(far, outwards),
            ):
                assert np.array_equal(leaves(given(X, place, value)), leaves(at_edge))
                assert np.array_equal(model.predict(given(X, place, value)), model.predict(at_edge))
            for coded in 0, -999:  # Some of these models read one of them as missing.
                if (coded - edge) * math.copysign(1, outwards) > 0:
                    assert np.array_equal(leaves(given(X, place, float(coded))), leaves(at_edge))
            inside = math.nextafter(edge, -outwards)
            if np.array_equal(leaves(given(X, place, inside)), leaves(at_edge)):
                # It may part the gaps from the rest by a threshold that no number gets to, and that still counts.
                assert audited.family == "HistGradientBoosting"
                assert any(min(edge, inside) in tree.nodes["num_threshold"] for (tree,) in model._predictors)


def test_an_unused_feature_has_no_flat_ends(audited):
    features = audited.report.to_json()["features"]
    unused = features[3] if len(features) == 4 else features[1]  # A constant, or the towns.
    assert (unused["flat_below"], unused["flat_above"]) == (None, None)
    assert (unused["splits"] == 0) == (len(features) == 4)


def test_a_feature_that_is_split_only_on_being_missing_is_flat_everywhere(make):
    X = np.column_stack([np.where(np.arange(100) % 2, np.nan, np.arange(100.0))])
    (feature,) = audit_model(make("DecisionTree").fit(X, np.isnan(X[:, 0]))).to_json()["features"]
    assert feature["flat_below"] == -feature["flat_above"] == np.finfo(float).max


def test_step_functions_are_the_librarys_predictions(audited):
    for place, feature in numeric(audited):
        steps = audited.report.step_function(feature["name"], 5)
        points = np.concatenate([steps.cuts, np.nextafter(steps.cuts, np.inf), np.linspace(-9, 9, 200)])
        rows = np.full(len(points), 5)
        rows = audited.X.iloc[rows] if hasattr(audited.X, "iloc") else audited.X[rows]
        assert steps(points)[:, 0] == pytest.approx(
            audited.model.predict(audited.given(rows, place, points)), abs=1e-12
        )
        assert np.diff(steps.values[:, 0]).all()


def test_partial_dependence_is_the_mean_of_the_librarys_predictions(audited):
    for place, feature in numeric(audited):
        steps = audited.report.partial_dependence(feature["name"])
        cuts = steps.cuts[:: len(steps.cuts) // 3 + 1]
        points = [*cuts, *np.nextafter(cuts, np.inf), 0, -999, 1e9]
        means = [
            audited.model.predict(audited.given(audited.X, place, float(x))).mean(dtype=float) for x in points
        ]
        assert steps(points)[:, 0] == pytest.approx(means, abs=1e-5)


@pytest.mark.parametrize(
    ("family", "method"), [("RandomForest", "predict_proba"), ("GradientBoosting", "decision_function")]
)
def test_partial_dependence_of_several_classes(make, family, method):
    X, y = load_wine(return_X_y=True)
    model = make(family, "Classifier", n_estimators=5).fit(X, y)
    theirs = partial_dependence(model, X, [12], method="brute", response_method=method, grid_resolution=9)
    ours = audit_model(model).partial_dependence("x12", X)
    assert ours(theirs["grid_values"][0]).T == pytest.approx(theirs["average"])


@pytest.mark.parametrize("most_cuts", [counting.MOST_CUTS, 0])
def test_both_ways_of_counting_agree_with_routing(audited, monkeypatch, most_cuts):
    monkeypatch.setattr(counting, "MOST_CUTS", most_cuts)
    model, random = audited.report.inputs.model, np.random.default_rng(0)
    seen, columns = audited.report.inputs.data.rows, []
    for place in range(seen.shape[1]):
        cuts = model.thresholds(place)
        cuts = cuts[np.abs(cuts) < 1e30]
        columns.append(
            random.choice([*seen[:, place], *cuts, *np.nextafter(cuts, np.inf)], counting.RUN + 77)
        )
    rows = np.column_stack(columns)
    expected = np.bincount(model.leaves(rows).ravel(), minlength=len(model.nodes))
    assert np.array_equal(counting.leaf_sizes(model, rows, lambda _: None), expected)


def test_leaf_counts_are_the_librarys(make):
    X, y = load_diabetes(return_X_y=True)
    forest = make("RandomForest", n_estimators=7, min_samples_leaf=9).fit(X, y)
    for rows in X, X[:30]:
        counts = [np.unique(own, return_counts=True)[1] for own in forest.apply(rows).T]
        total = sum(tree.get_n_leaves() for tree in forest.estimators_)
        empty = total - sum(map(len, counts))
        leaves = audit_model(forest, data=rows).to_json()["leaves"]
        assert (leaves["count"], leaves["empty"]) == (total, empty)
        assert leaves["smallest"] == (0 if empty else min(map(min, counts)))
    assert empty


def test_the_training_rows_are_told_from_others(audited):
    assert audited.report.is_training_data
    assert not audit_model(audited.model, data=audited.given(audited.X, 0, 0.5)).is_training_data
    assert not audit_model(audited.model, data=audited.X[:-1]).is_training_data


def test_only_an_independent_sample_assures_a_size_and_that_size_fills_the_leaves(make):
    random = np.random.default_rng(0)
    X = random.random((400, 1))
    model = make("DecisionTree", min_samples_leaf=25).fit(X, np.sin(9 * X[:, 0]))
    measured = audit_model(model, data=X, new=random.random((2000, 1)))
    masses = np.diff([0, *read_model(model).thresholds(0), 1])
    assured, planned = measured.leaves.new.assured, measured.leaves.new.if_masses_known
    assert measured.leaves.data.assured is None
    assert assured.least_mass < min(masses.min(), planned.least_mass)
    assert assured.by_lemma > assured.by_exact_tail > planned.by_exact_tail
    assert stats.binom.cdf(24, assured.by_exact_tail, masses).sum() < 0.025
    risks = len(masses) * stats.binom.cdf(24, planned.by_exact_tail - np.array([1, 0]), planned.least_mass)
    assert risks[0] > 0.05 >= risks[1]
    assert audit_model(model, new=X[:5]).leaves.new.assured is None


def test_cell_widths_and_floors_are_those_of_the_leaves_boxes(make):
    X, y = load_diabetes(return_X_y=True)
    forest = make("RandomForest", n_estimators=3, max_depth=6).fit(X, y)
    nodes, widths, floors = read_model(forest).nodes, np.zeros(10), np.zeros(10)

    def walk(node, low, high):
        if nodes.is_leaf[node]:
            spans = (low < X) & (X <= high)
            widths[:] += spans.all(axis=1).mean() * spans.mean(axis=0) / 3
            floors[:] += spans.all(axis=1).mean() * spans.mean(axis=0) ** 2 / 12 / 3
            return
        own = np.arange(10) == nodes.feature[node]
        walk(nodes.left[node], low, np.where(own, nodes.threshold[node], high))
        walk(nodes.right[node], np.where(own, nodes.threshold[node], low), high)

    for root in nodes.roots:
        walk(root, np.full(10, -np.inf), np.full(10, np.inf))
    features = audit_model(forest, data=X).features
    assert [each.cell_width for each in features] == pytest.approx(widths)
    assert features[1].tree_floor is None  # Sex has two values.
    assert [each.tree_floor for each in features[2:]] == pytest.approx(floors[2:])


def test_the_models_floor_is_under_its_risk_and_a_single_trees_is_not(make):
    X = np.linspace(0, 1, 2000)[:, None]
    model = make("GradientBoosting", max_depth=1, n_estimators=30, learning_rate=0.5).fit(X, X[:, 0])
    (feature,) = audit_model(model, data=X).features
    risk = np.mean((model.predict(X) - X[:, 0]) ** 2)
    assert risk / 5 < feature.model_floor < risk < feature.tree_floor


@pytest.mark.parametrize("sample", [5000, 100])
def test_out_of_bag_figures_are_those_of_the_librarys_bags(make, sample):
    X, y = load_diabetes(return_X_y=True)
    forest = make("RandomForest", n_estimators=5, oob_score=True).fit(X, y)
    never = np.all([np.isin(np.arange(442), bag) for bag in forest.estimators_samples_], axis=0)
    oob = audit_model(forest, data=X, target=y, sample=sample).oob
    assert oob.never == never.sum()
    assert oob.expected == pytest.approx(442 * (1 - (441 / 442) ** 442) ** 5)
    assert oob.score.defined == pytest.approx(r2_score(y[~never], forest.oob_prediction_[~never]))
    assert oob.comparison.unlike_library == 0
    assert oob.comparison.rows <= sample


def test_out_of_bag_classes_are_compared_with_the_full_prediction(make):
    X, y = load_wine(return_X_y=True)
    forest = make("Bagging", "Classifier", n_estimators=30, max_features=3, oob_score=True).fit(X, y)
    differing = np.flatnonzero(forest.oob_decision_function_.argmax(axis=1) != forest.predict(X))
    oob = audit_model(forest, data=X, target=y).oob
    assert list(oob.comparison.first_rows) == differing[:20].tolist() != []
    assert oob.score.defined == forest.oob_score_


def test_gain_shares_are_the_librarys(make):
    X, y = load_diabetes(return_X_y=True)
    for model in make("RandomForest", n_estimators=5), make("LGBM", importance_type="gain", n_estimators=9):
        theirs = model.fit(X, y).feature_importances_
        ours = [each.importance for each in audit_model(model).features]
        assert ours == pytest.approx(theirs / theirs.sum(), abs=1e-5)


def test_memorised_noise_has_permutation_importance_only_on_the_training_rows(make):
    random = np.random.default_rng(0)
    X, fresh = random.random((2, 400, 2))
    y, later = (rows[:, 0] + random.normal(size=400) / 4 for rows in (X, fresh))
    forest, booster = make("RandomForest", n_estimators=30).fit(X, y), make("XGB").fit(X, y)
    for kind, report in {
        "out-of-bag rows": audit_model(forest, data=X, target=y),
        "new rows": audit_model(booster, data=X, target=y, new=fresh, new_target=later),
        "the data": audit_model(booster, data=X, target=y),
    }.items():
        signal, noise = (each.permutation for each in report.features)
        assert report.selection.shuffled_on == kind
        assert signal.lower > 0
        assert (noise.lower > 0) == (kind == "the data")


def test_linear_leaves_are_scored_as_lightgbm_scores_them(make):
    X, y = load_wine(return_X_y=True)
    model = make("LGBM", "Classifier", linear_tree=True, n_estimators=8).fit(X, y)
    X[::3, 6], X[::4, 12] = np.nan, 1e4
    assert audit_model(model).inputs.scores(X) == pytest.approx(model.predict(X, raw_score=True))
