"""What the audit finds in real models, and what it leaves alone."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.model_selection import train_test_split

from treelemma import audit_model, read_model
from treelemma.audit.finding import all_rules
from treelemma.audit.findings.saturation import TREND_REMEDIES
from treelemma.spec.catalogue import catalogue

EXAMPLES = Path(__file__).parents[2] / "examples"
X, y = datasets.load_diabetes(return_X_y=True)


def found(report, id):
    (finding,) = (each for each in report.findings if each.id == id)
    return finding


def ids(report, *severities):
    return [each.id for each in report.findings if each.severity in (severities or ("fault", "risk"))]


def test_every_rule_cites_a_claim_and_is_documented():
    page = (EXAMPLES.parent / "docs/audit.md").read_text(encoding="utf-8")
    rules = all_rules()
    assert len({each.id for each in rules}) == len(rules) > 15
    assert {each.claim for each in rules} | set(re.findall(r"\(([a-z-]+)\)", TREND_REMEDIES)) <= set(
        catalogue()
    )
    assert [each.id for each in rules if f"`{each.id}`" not in page] == []
    assert all(each.cites_fallacy == (catalogue()[each.claim].kind == "fallacy") for each in rules)
    section = page.split("### The claims that findings cite")[1].split("\n## ")[0]
    rows = "".join(line for line in section.splitlines() if line.startswith("|"))
    for each in rules:
        assert (f"`{each.id}`" in rows) == (each.claim_relation == "follows")
        assert each.claim_relation == "related" or catalogue()[each.claim].kind == "lemma"


@pytest.mark.parametrize("family", ["RandomForest", "HistGradientBoosting", "XGB", "LGBM", "CatBoost"])
@pytest.mark.parametrize("name", ["diabetes", "penguins", "breast_cancer", "wine"])
def test_healthy_models_have_no_fault_and_few_risks(make, family, name):
    if name == "penguins":
        frame = pd.get_dummies(pd.read_csv(EXAMPLES / "penguins.csv").dropna())
        rows, target = frame.drop(columns="body_mass_g"), frame.body_mass_g
    else:
        rows, target = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    task = "Regressor" if name in ("diabetes", "penguins") else "Classifier"
    options = {
        "RandomForest": {"n_estimators": 40, "oob_score": True},
        "HistGradientBoosting": {"max_iter": 20},
    }
    data, new, first, second = train_test_split(rows, target, random_state=1)
    model = make(family, task, **options.get(family, {})).fit(data, first)
    report = audit_model(model, data=data, target=first, new=new, new_target=second)
    # LightGBM's classifiers really do break their minimum, at a third of their leaves or more.
    assert ids(report, "fault") == ["minimum-leaf-is-broken"] * ((family, task) == ("LGBM", "Classifier"))
    assert len(ids(report, "risk")) <= 1


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("RandomForest", {"n_estimators": 40, "min_samples_leaf": 9, "oob_score": True, "max_depth": 4}),
        ("ExtraTrees", {"n_estimators": 5, "min_weight_fraction_leaf": 0.05, "max_leaf_nodes": 7}),
        ("GradientBoosting", {"n_estimators": 9, "min_samples_leaf": 0.1, "subsample": 0.5}),
        ("DecisionTree", {"min_samples_leaf": 500}),
        ("XGB", {"n_estimators": 9, "min_child_weight": 12, "subsample": 0.6, "max_leaves": 5}),
        ("XGB", {"n_estimators": 9, "objective": "count:poisson", "tree_method": "exact", "gamma": 9}),
        ("LGBM", {"n_estimators": 20, "subsample": 0.6, "subsample_freq": 1, "min_child_weight": 30}),
        ("LGBM", {"n_estimators": 5, "min_child_samples": 500}),
        ("CatBoost", {"grow_policy": "Lossguide"}),
    ],
)
def test_other_data_never_make_a_fault(make, family, options):
    model = make(family, **options).fit(X, y)
    for rows, target in (X[:25], y[:25]), (X[::-1], y[::-1]), (X, y[::-1]), (X[:1], y[:1]):
        report = audit_model(model, data=rows, target=target)
        assert report.exit_code == 0
        assert report.summary in str(report)


def test_rows_that_are_never_out_of_bag_make_the_score_wrong(make):
    forest = make("RandomForest", n_estimators=8, oob_score=True).fit(X, y)
    finding = audit_model(forest, data=X, target=y).findings[0]
    assert (finding.severity, finding.claim) == ("fault", "never-out-of-bag")
    assert all(part in finding.message for part in ("13 of 442", "0.076", "0.199"))
    for report in audit_model(forest), audit_model(forest, data=X[::-1], target=y[::-1]):
        assert (report.exit_code, report.oob.score) == (1, None)
    other = audit_model(forest, data=X, target=y[::-1])
    assert "where it is defined" not in other.findings[0].message
    assert "score-is-not-reproduced" in ids(other, "note")


def test_a_forest_that_reports_no_score_is_not_at_fault(make):
    report = audit_model(make("RandomForest", n_estimators=8).fit(X, y), data=X, target=y)
    assert found(report, "rows-are-never-out-of-bag").severity == "note"
    assert round(report.oob.score.defined, 3) == 0.199


def test_stale_out_of_bag_predictions_are_noticed(make):
    forest = make("RandomForest", n_estimators=30, oob_score=True).fit(X, y)
    forest.oob_prediction_[:7] += 1
    assert "on 7 of 442" in audit_model(forest, data=X).findings[0].message


def test_weights_are_named_as_the_cause(make):
    labels = np.arange(1000) < 50
    rows = np.random.default_rng(0).normal(size=(1000, 3)) + labels[:, None]
    forest = make("RandomForest", "Classifier", class_weight="balanced", oob_score=True).fit(rows, labels)
    report = audit_model(forest, data=rows, target=labels)
    assert [(each.never, round(each.expected)) for each in report.oob.by_class] == [
        (0, 0),
        (50, 50),
    ]
    assert "The weights are the cause" in report.findings[0].message
    assert "class True" in report.findings[0].message
    assert "The weights are the cause" in audit_model(forest).findings[0].message


def test_bags_that_cannot_be_recovered(make):
    forest = make("RandomForest", n_estimators=4, warm_start=True).fit(X, y)
    report = audit_model(forest.set_params(n_estimators=8).fit(X[:300], y[:300]), data=X[:300])
    assert (ids(report), report.to_json()["oob"]) == (["bags-are-lost"], None)


def test_lightgbm_breaks_its_minimum_and_says_that_it_may(make):
    rows, labels = datasets.load_breast_cancer(return_X_y=True)
    model = make("LGBM", "Classifier").fit(rows, labels)
    sizes = [np.bincount(own) for own in model.predict(rows, pred_leaf=True).T]
    finding = audit_model(model).findings[0]
    assert finding.severity == "fault"
    assert f"{sum((own < 20).sum() for own in sizes):,} of {sum(map(len, sizes)):,} leaves" in finding.message
    assert f"{sum(len(own) > 569 // 20 for own in sizes)} of 100 trees" in finding.message
    assert "LightGBM documents this" in finding.message


def test_an_occasional_short_leaf_that_is_documented_is_only_a_risk(make):
    report = audit_model(make("LGBM", objective="poisson", n_estimators=30).fit(X, y))
    assert 0 < report.leaves.under_minimum < 0.05 * report.leaves.count
    assert ids(report, "risk") == ["minimum-leaf-is-broken"]


@pytest.mark.parametrize("policy", ["SymmetricTree", "Depthwise", "Lossguide"])
def test_catboost_breaks_its_minimum(make, policy):
    model = make("CatBoost", min_data_in_leaf=50, grow_policy=policy).fit(X[:400], y[:400])
    finding = audit_model(model).findings[0]
    assert finding.severity == "fault"
    assert "allow a tree 8 leaves" in finding.message
    assert f"up to {model.get_tree_leaf_counts().max()}." in finding.message


def test_settings_that_the_trees_do_not_keep(make):
    model = make("DecisionTree").fit(X, y)
    model.set_params(max_depth=3, max_leaf_nodes=5, min_samples_leaf=2, min_weight_fraction_leaf=0.1)
    faults = ["minimum-leaf-is-broken", "minimum-weight-is-broken", *["trees-are-too-large"] * 2]
    assert ids(audit_model(model), "fault") == faults


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("XGB", {"objective": "reg:quantileerror", "quantile_alpha": 0.5, "n_estimators": 30}),
        ("XGB", {"objective": "reg:absoluteerror", "n_estimators": 30}),
        ("HistGradientBoosting", {"loss": "absolute_error", "max_iter": 30}),
        ("LGBM", {"linear_tree": True, "n_estimators": 20}),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_broken_constraint_comes_with_two_rows_that_show_it(make, family, options, sign, xgboost_version):
    key = "monotonic_cst" if family == "HistGradientBoosting" else "monotone_constraints"
    model = make(family, **options, **{key: (0, 0, sign) + (0,) * 7}).fit(X, sign * y)
    report = audit_model(model)
    if family == "XGB" and xgboost_version >= (3, 4):  # It keeps the constraint under these losses too.
        assert report.constraints[0].verdict == "proved"
        return
    pair = np.array([list(row.values()) for row in report.to_json()["constraints"][0]["witness"]], float)
    assert found(report, "constraint-is-broken").severity == "fault"
    assert pair[0, 2] < pair[1, 2]
    assert np.array_equal(*np.delete(pair, 2, axis=1), equal_nan=True)
    assert sign * np.diff(model.predict(pair))[0] < 0
    assert model.predict(pair) == pytest.approx(report.constraints[0].values)


@pytest.mark.parametrize("family", ["RandomForest", "XGB", "LGBM", "CatBoost"])
def test_a_kept_constraint_is_proved(make, family):
    options = {
        "monotonic_cst" if family == "RandomForest" else "monotone_constraints": [
            0,
            0,
            1,
            0,
            0,
            0,
            -1,
            0,
            0,
            0,
        ]
    }
    options = {key: tuple(signs) if family == "XGB" else signs for key, signs in options.items()}
    size = {"iterations": 10} if family == "CatBoost" else {"n_estimators": 10}
    report = audit_model(make(family, **options, **size, max_depth=3).fit(X, y))
    assert found(report, "constraints-hold").features in {("x2", "x6"), ("Column_2", "Column_6")}
    assert report.exit_code == 0


def test_a_constraint_is_undecided_without_time_or_constant_leaves(make):
    # The sum rises at every step, though some of its trees fall, so that each step takes a search.
    grid = np.array([(a, b) for a in range(8) for b in range(8)], float)
    model = read_model(make("GradientBoosting", learning_rate=1.5).fit(grid, grid[:, 0] * (1 + grid[:, 1])))
    model = replace(model, settings=replace(model.settings, monotone={0: 1}))
    assert ids(audit_model(model)) == []
    report = audit_model(model, seconds=1e-9)
    assert (report.exit_code, ids(report)) == (3, ["constraint-is-undecided"])
    linear = make("LGBM", linear_tree=True, monotone_constraints=[0, 1], n_estimators=3)
    report = audit_model(linear.fit(np.column_stack([X[:, 2], np.ones(442)]), y))
    assert report.constraints[0].verdict == "undecided"


def test_linear_leaves_have_no_flat_tail(make):
    report = audit_model(
        make("LGBM", linear_tree=True, n_estimators=9).fit(X, y), data=X, target=y, new=3 * X
    )
    assert ids(report) == ["leaves-are-linear"]
    assert {each["flat_above"] for each in report.to_json()["features"]} == {None}


@pytest.mark.parametrize("family", ["DecisionTree", "RandomForest", "LGBM"])
def test_whole_weights_are_not_repeats(make, family):
    options = {"min_child_samples" if family == "LGBM" else "min_samples_leaf": 20}
    options |= {} if family == "DecisionTree" else {"n_estimators": 5}
    for weights in None, 1 + np.arange(442) % 3:
        report = audit_model(make(family, **options).fit(X, y, sample_weight=weights))
        assert ("weights-are-not-repeats" in ids(report, "note")) == (weights is not None)


def test_thresholds_that_go_right_are_counted(make):
    model = make("DecisionTree").fit(X, y)
    cuts = model.tree_.threshold[model.tree_.feature >= 0]
    right = (cuts.astype(np.float32) > cuts).sum()
    assert f"at {right} of {len(cuts)} splits" in found(audit_model(model), "thresholds-are-rounded").message


@pytest.mark.parametrize("name", ["year", "k"])
@pytest.mark.parametrize("with_data", [True, False])
def test_a_flat_forecast_comes_before_even_a_fault(make, name, with_data):
    table = pd.read_csv(EXAMPLES / "mauna_loa_co2.csv").rename(columns={"year": name})
    past, future = table[table[name] < 1990], table[table[name] >= 1990]
    forest = make("RandomForest", n_estimators=5, oob_score=True).fit(past[[name, "month"]], past.co2)
    report = audit_model(forest, data=past if with_data else None, target="co2", new=future)
    assert ids(report)[:2] == ["forecast-is-flat", "rows-are-never-out-of-bag"]
    assert report.findings[0].features == (name,)
    assert report.new_rows_in_tails(name).tolist() == list(range(144))
    assert "forecast-is-flat" not in ids(audit_model(forest, data=past, new=past[past.month == 12]))
    assert ("forecast-will-go-flat" in ids(audit_model(forest, data=past))) == (name == "year")


def test_new_rows_past_the_data_are_named(make):
    model, new = make("XGB", n_estimators=9).fit(X, y), X[:50].copy()
    new[[3, 8], 2] = 1
    finding = found(audit_model(model, data=X, new=new), "new-rows-in-flat-tails")
    assert (finding.severity, finding.features) == ("note", ("x2",))
    assert "rows 3 and 8" in finding.message
    new[:, 2] -= 2
    for data in X, None:
        assert ids(audit_model(model, data=data, new=new)) == ["new-rows-in-flat-tails"]


@pytest.mark.parametrize("family", ["RandomForest", "XGB", "LGBM"])
def test_noise_that_ranks_high(make, family):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"signal": random.integers(2, size=500), "coin": random.integers(2, size=500)})
    frame["noise"], labels = random.random(500), random.random(500) < 0.3 + 0.4 * frame.signal
    model = make(family, "Classifier", n_estimators=30).fit(frame, labels)
    features = found(audit_model(model, data=frame, target=labels), "features-rank-high-on-luck").features
    assert "noise" in features
    assert "signal" not in features


def test_features_that_matter_only_jointly_are_not_called_lucky(make):
    rows = np.random.default_rng(0).normal(size=(500, 2))
    labels = (rows[:, 0] > 0) == (rows[:, 1] > 0)
    forest = make("RandomForest", "Classifier", n_estimators=30).fit(rows, labels)
    assert ids(audit_model(forest, data=rows, target=labels)) == []


def test_possible_leaks(make):
    frame = pd.DataFrame(X[:, :4], columns=list("abcd"))
    leaky = frame.assign(bill=np.log(y) + X[:, 0])
    report = audit_model(make("XGB", n_estimators=9).fit(leaky, y), data=leaky, target=y)
    assert found(report, "features-nearly-determine-the-target").features == ("bill",)
    order = np.argsort(y > 150, kind="stable")
    numbered, labels = frame.iloc[order].assign(id=np.arange(442)), y[order] > 150
    report = audit_model(make("DecisionTree", "Classifier").fit(numbered, labels), data=numbered)
    assert (ids(report), report.findings[0].features) == (["features-track-row-order"], ("id",))


def test_wide_cells_and_unused_features(make):
    rows = np.column_stack(
        [np.linspace(0, 1, 1000)[np.random.default_rng(0).permutation(1000)], np.zeros(1000)]
    )
    report = audit_model(make("DecisionTree").fit(rows, rows[:, 0] > 0.1), data=rows)
    assert report.features[0].model_floor == pytest.approx((0.9**3 + 0.1**3) / 12)
    assert "90% of its values" in found(report, "cells-are-wide").message
    assert found(report, "features-are-never-split").features == ("x1",)


@pytest.mark.parametrize(
    ("categories", "scope"), [([], "all inputs"), ([1], "all inputs with known categories")]
)
def test_a_proved_constraint_claims_only_what_was_searched(make, categories, scope):
    model = make("LGBM", n_estimators=3, monotone_constraints=[1, 0])
    model.fit(np.column_stack([X[:, 2], X[:, 1] > 0]), y, categorical_feature=categories)
    assert found(audit_model(model), "constraints-hold").headline.endswith(scope)
