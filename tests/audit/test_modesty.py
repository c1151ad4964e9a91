"""A finding says no more than was measured."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from treelemma import audit_model, models

X, y = datasets.load_diabetes(return_X_y=True)


def said(report, id):
    return " ".join(
        f"{each.headline}. {each.message} {each.remedy}" for each in report.findings if each.id == id
    )


@pytest.mark.parametrize("family", ["XGB", "RandomForest", "reference"])
def test_the_training_rows_given_as_new_ones_are_no_independent_sample(make, family):
    options = {"n_estimators": 5, "max_depth": 2}
    model = (models.ForestRegressor(**options) if family == "reference" else make(family, **options)).fit(
        X, y
    )
    report = audit_model(model, data=X if family == "reference" else None, new=X, new_target=y)
    assert report.leaves.new.empty == 0
    assert report.leaves.new.assured is None
    assert report.selection.shuffled_on == "the data"
    assert "no independent sample" in said(report, "rows-that-would-fill-the-leaves")
    assert "The new rows are not new" in " ".join(report.to_json()["scope"])


def test_a_count_of_rows_does_not_confirm_the_training_rows(make):
    for options in {"max_depth": 1}, {"min_samples_leaf": 300}:
        model, other = make("DecisionTree", **options).fit(X, y), X.copy()
        other[:, np.arange(10) != model.tree_.feature[0]] = 0
        assert not audit_model(model, data=other).is_training_data


def test_a_leaf_that_was_short_in_training_is_not_blamed_on_other_rows(make):
    model = make("CatBoost").fit(X, y)
    assert "other rows" not in said(audit_model(model, data=X), "sample-leaves-leaves-short")
    assert "other rows" not in said(audit_model(model, new=X), "sample-leaves-leaves-short")
    both = said(audit_model(model, data=X, new=X[:50] / 2), "sample-leaves-leaves-short")
    assert (both.count("This matters"), both.count("other rows")) == (2, 1)


def test_a_score_that_is_right_is_no_fault(make):
    labels = np.arange(200) % 10 == 9
    rows = labels[:, None] + 0.0
    forest = make("RandomForest", "Classifier", n_estimators=8, oob_score=True).fit(rows, labels)
    report = audit_model(forest, data=rows, target=labels)
    assert report.oob.never
    assert forest.oob_score_ == report.oob.score.defined == 1
    assert report.exit_code == 0


def test_a_score_from_a_sample_says_so(make):
    report = audit_model(make("RandomForest", n_estimators=5).fit(X, y), data=X, target=y, sample=100)
    assert f"On {report.oob.score.rows} of the 399 rows" in said(report, "rows-are-never-out-of-bag")


def test_rows_without_a_value_lie_in_no_tail(make):
    past = pd.DataFrame({"year": np.arange(1900.0, 2000)})
    model = make("DecisionTree").fit(past, past.year)

    def report(present):
        return audit_model(model, data=past, new={"year": np.where(np.arange(50) < present, 2020, np.nan)})

    assert "Every new row that has a value lies there (40 of 50)" in said(report(40), "forecast-is-flat")
    (finding,) = (each for each in report(1).findings if each.claim == "saturation")
    assert (finding.severity, "2.0%: row 0" in finding.message) == ("note", True)


def test_a_name_alone_does_not_show_that_a_feature_behaves_like_time(make):
    rows = pd.DataFrame({"wait_time": np.random.default_rng(0).random(100)})
    model = make("DecisionTree").fit(rows, rows.wait_time)
    assert "wait_time is named like time" in said(audit_model(model, new=rows[:3] + 5), "forecast-is-flat")
    there_and_back = pd.DataFrame({"wait_time": [*range(8), *range(7, -1, -1)]})
    report = audit_model(model, data=there_and_back)
    assert report.features[0].row_order == 0
    assert not said(report, "forecast-will-go-flat")


def test_a_wide_cell_is_a_share_of_the_values_present(make):
    rows = np.where(np.arange(1000) % 10, np.nan, np.random.default_rng(0).random(1000))[:, None]
    report = audit_model(make("DecisionTree").fit(rows, rows[:, 0] > 0.8), data=rows)
    assert "% of its values in the data" in said(report, "cells-are-wide")


def test_luck_on_a_sample_names_the_sample(make):
    random = np.random.default_rng(0)
    rows = random.random((5000, 2))
    target = rows.sum(axis=1) / 2 + random.normal(size=5000)
    model = make("XGB", n_estimators=5, max_depth=2).fit(rows, target)
    assert not said(audit_model(model, data=rows, target=target), "features-rank-high-on-luck")
    text = said(audit_model(model, data=rows, target=target, sample=100), "features-rank-high-on-luck")
    assert "on 100 of the 5,000 rows" in text
    assert "the option `sample`" in text


def test_split_tests_use_the_table_that_has_the_target(make):
    model = make("XGB", n_estimators=5).fit(X[:300], y[:300])
    assert audit_model(model, data=X[:300], new=X[300:], new_target=y[300:]).selection.tested_rows == 142


def test_a_limit_that_the_library_says_it_ignores_is_not_put_down_to_the_user(make):
    model = make("XGB", n_estimators=3, tree_method="exact", max_leaves=3).fit(X, y)
    text = said(audit_model(model), "trees-are-too-large")
    assert "XGBoost documents this" in text
    assert "was changed" not in text


def test_weights_are_not_passed_off_as_rows(make):
    model = make("CatBoost", min_data_in_leaf=50).fit(X, y, sample_weight=np.full(442, 3))
    report = audit_model(model)
    assert "counts as its weight" in said(report, "minimum-leaf-is-broken")
    assert " ".join(str(report).split()).count("counts as its weight") == 2


def test_a_proved_constraint_says_what_it_leaves_out(make):
    options = {"n_estimators": 5, "max_depth": 2, "monotone_constraints": (1, 0)}
    rows = X[:, [2, 8]]
    several = make("XGB", "Classifier", **options).fit(rows, np.digitize(y, [100, 200]))
    chances = several.predict_proba(np.column_stack([np.sort(rows[:, 0]), np.zeros(442)]))
    assert np.diff(chances, axis=0).min() < -0.01
    assert "probabilities need not" in said(audit_model(several), "constraints-hold")
    coded = make("XGB", missing=0, **options).fit(rows, y)
    assert "reads as missing" in said(audit_model(coded), "constraints-hold")
    plain = make("XGB", **options).fit(rows, y)
    assert "The model is increasing in x0. Nothing." in said(audit_model(plain), "constraints-hold")


def test_a_label_that_the_model_splits_on_is_not_unseen(make):
    table = pd.DataFrame({"town": list("abc") * 30})
    model = make("CatBoost", cat_features=["town"], one_hot_max_size=5).fit(table, np.arange(90) % 3)
    report = audit_model(model, data=table[table.town == "a"], new={"town": list("abcz")})
    assert "holds 'z', which" in said(report, "categories-are-unseen")


def test_a_feature_that_tells_by_its_gaps_is_not_called_lucky(make):
    random = np.random.default_rng(0)
    rows = random.random((500, 2))
    rows[::3, 0] = np.nan
    target = np.isnan(rows[:, 0]) + random.normal(size=500) / 2
    report = audit_model(make("XGB", n_estimators=5).fit(rows, target), data=rows, target=target)
    assert "x0" not in said(report, "features-rank-high-on-luck")
    assert [each.missing_p_value for each in report.features] == [pytest.approx(0, abs=0.002), None]


def test_a_finding_says_whether_it_follows_from_its_claim(make):
    report = audit_model(make("RandomForest", n_estimators=5).fit(X, y), new=X[:9] / 2)
    relations = {each["claim"]: each["claim_relation"] for each in report.to_json()["findings"]}
    assert (relations["at-least-r"], relations["never-out-of-bag"]) == ("follows", "related")
    text = str(report)
    assert "This follows from at-least-r." in text
    assert "The claim never-out-of-bag is related, but does not imply this." in text
    assert "The fallacy size-transfers is related, but its refutation does not imply this." in text
    assert "--" not in text


def test_a_feature_that_only_linear_leaves_use_has_no_error_floor():
    rows = np.column_stack([np.arange(100) % 2, np.random.default_rng(0).random(100)])
    model = models.LinearLeafRegressor(feature=1, max_depth=1).fit(rows, rows @ [100, 1])
    assert model.predict([[0, 1]]) - model.predict([[0, 0]]) > 0.9
    (finding,) = (each for each in audit_model(model).findings if each.id == "features-are-never-split")
    assert (finding.features, finding.claim_relation) == (("x1",), "related")
    assert "variance" not in finding.message


def test_the_verdict_is_the_worst_finding_and_never_calls_a_model_good(make):
    model = make("DecisionTree", max_depth=2).fit(X, y)
    assert "nothing serious found" in str(report := audit_model(model))
    assert report.document().verdict.role == "tested"
    assert audit_model(model.set_params(max_depth=1)).document().verdict.text == "fault found"


def test_the_answer_names_the_fault_however_many_forecasts_are_flat(make):
    times = pd.DataFrame({name: np.arange(60.0) for name in ("year", "time", "date", "epoch")})
    forest = make("RandomForest", n_estimators=3, max_features=1, oob_score=True).fit(times, times.year)
    report = audit_model(forest, new=times + 99)
    assert [each.id for each in report.findings[:4]] == ["forecast-is-flat"] * 4
    assert "fault found · The out-of-bag score is wrong." in str(report)


def test_a_tail_is_not_called_constant_across_the_number_that_is_missing(make):
    years = pd.DataFrame({"year": np.arange(60.0)})
    for missing, is_in_tail in (9999, True), (-9999, False):
        report = audit_model(make("XGB", n_estimators=2, missing=missing).fit(years, years.year))
        assert ("reads as missing" in said(report, "forecast-will-go-flat")) == is_in_tail


def test_the_score_of_one_class_is_not_wrong(make):
    forest = make("RandomForest", "Classifier", n_estimators=2, oob_score=True).fit(X, np.zeros(442))
    report = audit_model(forest)
    assert report.oob.never
    assert (forest.oob_score_, report.exit_code) == (1, 0)


def test_one_new_row_is_not_many(make):
    text = str(audit_model(make("DecisionTree", max_depth=2).fit(X, y), data=X, new=X[:1] + 1))
    assert "risk Some new rows lie" in text
    assert "1 row leaves 3 of 4" in text
