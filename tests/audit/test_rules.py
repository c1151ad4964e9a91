"""Each rule of thumb, on either side of its line. A real audit's measures are changed one at a time."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn import datasets
from sklearn.tree import DecisionTreeRegressor

from treelemma import audit_model
from treelemma.audit.finding import findings_of
from treelemma.audit.measures.selection import FeatureRelevance

X, y = datasets.load_diabetes(return_X_y=True)


@cache
def plain():
    model = DecisionTreeRegressor(max_depth=6, random_state=0).fit(X, y)
    return audit_model(model, data=X, new=X[:20] / 2)


def found(measured, id):
    return next((each for each in findings_of(measured) if each.id == id), None)


def changed(*relevances, tail=None, **feature):
    """The measurements, with these relevances for the first features, and these changes to the very first."""
    measured = plain()
    relevances = (*relevances, *[FeatureRelevance(importance=0.0)] * (10 - len(relevances)))
    first, *rest = (
        replace(each, **vars(own)) for each, own in zip(measured.features, relevances, strict=True)
    )
    if tail:
        feature["tails"] = first.tails[0], replace(first.tails[1], **tail)
    return replace(measured, features=(replace(first, **feature), *rest))


@pytest.mark.parametrize(
    ("suspect", "rival", "is_lucky"),
    [
        ({}, {}, True),
        ({"importance": 0.029}, {}, False),
        ({"p_value": 0.01}, {}, False),
        ({"p_value": 0.02, "adjusted_p_value": 0.05}, {}, False),
        ({}, {"adjusted_p_value": 0.06}, False),
        ({}, {"importance": 0.06}, False),
        ({}, {"candidates": 50}, False),
        ({"importance": 0.1}, {"candidates": 50}, True),
    ],
)
def test_luck_needs_a_high_rank_and_no_significance(suspect, rival, is_lucky):
    suspect = {"importance": 0.05, "candidates": 100, "p_value": 0.5, "adjusted_p_value": 1.0} | suspect
    rival = {"importance": 0.01, "candidates": 49, "p_value": 0.001, "adjusted_p_value": 0.01} | rival
    finding = found(
        changed(FeatureRelevance(**suspect), FeatureRelevance(**rival)), "features-rank-high-on-luck"
    )
    assert (finding is not None) == is_lucky
    assert not is_lucky or finding.message.startswith("x0 ranks 1 of 10")


@pytest.mark.parametrize(
    ("name", "importance", "severity"),
    [("id", 0.03, "risk"), ("id", None, "risk"), ("id", 0.029, "note"), ("year", 0.5, "note")],
)
def test_row_order_is_a_risk_unless_it_is_time_or_has_little_gain(name, importance, severity):
    measured = changed(FeatureRelevance(importance=importance), name=name, row_order=0.95)
    assert found(measured, "features-track-row-order").severity == severity


@pytest.mark.parametrize(("order", "is_leak"), [(0.94, True), (0.95, False)])
def test_only_a_time_that_follows_the_rows_may_determine_the_target(order, is_leak):
    measured = changed(FeatureRelevance(importance=1.0, explained=0.95), name="year", row_order=order)
    assert (found(measured, "features-nearly-determine-the-target") is not None) == is_leak


@pytest.mark.parametrize(
    ("name", "order", "present", "outside", "says"),
    [
        ("k", 1.0, 20, 20, "behaves"),
        ("k", 1.0, 20, 0, None),
        ("k", 0.0, 20, 20, None),
        ("year", 1.0, 20, 0, "behaves"),
        ("year", 0.0, 20, 0, None),
        ("year", 0.0, 11, 11, "is named"),
        ("year", 0.0, 10, 10, None),
    ],
)
def test_a_flat_forecast_needs_two_signs(name, order, present, outside, says):
    measured = changed(
        name=name, row_order=order, new_rows=present, tail={"rows": present, "outside": outside}
    )
    finding = found(measured, "forecast-is-flat")
    assert finding.message.startswith(f"{name} {says} like time") if says else finding is None


def test_a_time_that_is_never_split_on_does_not_go_flat():
    assert found(changed(name="year", row_order=1.0, new_rows=None), "forecast-will-go-flat")
    assert not found(changed(name="year", row_order=1.0, new_rows=None, tails=()), "forecast-will-go-flat")


@pytest.mark.parametrize(
    ("thresholds", "rows", "outside", "severity"),
    [(9, 4, 4, "risk"), (9, 4, 3, "note"), (10, 20, None, "risk"), (9, 20, None, None), (10, 19, None, None)],
)
def test_how_many_new_rows_in_a_tail_are_many(thresholds, rows, outside, severity):
    measured = changed(thresholds=thresholds, tail={"rows": rows, "outside": outside, "first_rows": (0,)})
    finding = found(measured, "new-rows-in-flat-tails")
    assert (finding and finding.severity) == severity


def test_weights_are_blamed_only_if_they_matter(make):
    forest = make("RandomForest", n_estimators=5).fit(X, y, sample_weight=1 + np.arange(442) % 2 / 10)
    measured = audit_model(forest, data=X)
    assert measured.oob.expected > measured.oob.expected_unweighted
    assert "weights" not in found(measured, "rows-are-never-out-of-bag").message
    assert f"On {measured.oob.comparison.differ} of" in found(measured, "predictions-differ").message
    assert "share of the data" in found(measured, "rows-that-would-fill-the-leaves").message


def test_whole_weights_are_repeats_without_a_minimum(make):
    model = make("DecisionTree").fit(X, y, sample_weight=1 + np.arange(442) % 3)
    assert not found(audit_model(model), "weights-are-not-repeats")


def test_a_cell_of_few_values_is_not_wide(make):
    rows = np.where(np.arange(100) < 60, 0, np.arange(100.0))[:, None]
    measured = audit_model(make("DecisionTree").fit(rows, rows[:, 0]), data=rows)
    assert measured.features[0].widest_gap.width == 0.6
    assert not found(measured, "cells-are-wide")


def test_a_tree_over_the_bound_is_more_than_an_occasional_short_leaf(make):
    measured = audit_model(make("LGBM", objective="poisson", n_estimators=30).fit(X, y))
    finding = found(measured, "minimum-leaf-is-broken")
    assert f"the smallest has {measured.leaves.smallest_stored}." in finding.message
    over = replace(measured, leaves=replace(measured.leaves, trees_over_bound=1))
    assert (finding.severity, found(over, "minimum-leaf-is-broken").severity) == ("risk", "fault")
