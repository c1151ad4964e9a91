"""An audit matches labels to classes, and trusts new rows, only on good grounds."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treelemma import InputError, audit_model
from treelemma.audit.inputs import AuditDataset
from treelemma.audit.measures.overlap import copied_rows

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.random((300, 2)), columns=["x", "noise"])
CODES = (X.x * 3).astype(int).to_numpy()
GRADES = ["low", "medium", "high"]
GRADED = X.assign(y=np.array(GRADES)[CODES])


def booster(library="XGBoost", codes=CODES, **options):
    if library == "XGBoost":
        return xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(X, codes).get_booster()
    return lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1, **options).fit(X, codes).booster_


def importance(model, **options):
    return audit_model(model, **options).features[0].permutation.value


@pytest.mark.parametrize(
    ("library", "options", "labels"),
    [
        ("XGBoost", {}, GRADES),
        ("XGBoost", {}, [3, 1, 2]),
        ("XGBoost", {}, ["stays", "leaves"]),
        ("LightGBM", {}, GRADES),
        ("LightGBM", {"linear_tree": True}, GRADES),
    ],
)
def test_the_data_settle_an_order_that_is_not_sorted(library, options, labels):
    codes = CODES % len(labels)
    model = booster(library, codes, **options)
    right = importance(model, data=X, target=codes)
    assert importance(model, data=X, target=np.array(labels)[codes]) == right > 0.1


@pytest.mark.parametrize(
    "tables",
    [
        {"data": GRADED[:12]},
        {"data": GRADED.assign(y=RANDOM.permutation(GRADED.y))},
        {"data": GRADED[CODES > 0]},
        {"data": X.assign(y=CODES + 1)[CODES < 2]},
        {"new": GRADED},
    ],
    ids=["few rows", "no signal", "a class is absent", "numbers from 1", "new rows"],
)
def test_an_order_in_doubt_is_asked_for(tables):
    with pytest.raises(InputError, match="`classes=`"):
        audit_model(booster(), target="y", **tables)


def test_labels_that_leave_no_doubt_need_no_option():
    model, letters = booster(), np.array(list("abc"))[CODES]
    assert importance(model, new=X, new_target=letters) == importance(model, new=X, new_target=CODES)
    for kept in CODES > 0, CODES != 1:
        assert importance(model, data=X[kept], target=CODES[kept]) > 0.1


@pytest.mark.parametrize(
    ("labels", "option"),
    [(GRADES, "low,medium,high"), (["NA", "a,b", "01"], 'NA, "a,b", 01'), ([3.0, 1.0, 2.0], "3,1,2")],
)
def test_the_order_can_be_given(cli, labels, option):
    model, kept = booster(), CODES > 0
    model.save_model("model.json")
    X.assign(y=np.array(labels)[CODES])[kept].to_csv("new.csv", index=False)
    ran = cli("audit", "model.json", "--new", "new.csv", "--target", "y", "--classes", option, "--json")
    right = importance(model, new=X[kept], new_target=CODES[kept])
    assert ran.json["features"][0]["permutation"]["value"] == pytest.approx(right)


def test_any_model_that_was_fitted_to_codes_takes_their_labels():
    model = DecisionTreeClassifier().fit(X, CODES)
    report = audit_model(model, data=GRADED, target="y", classes=np.array(GRADES))
    assert report.features[0].permutation.value == importance(model, data=X, target=CODES)
    assert np.array_equal(report.step_function("x", GRADED[:1]).values, report.step_function("x", 0).values)


@pytest.mark.parametrize(
    ("model", "classes", "message"),
    [
        (DecisionTreeClassifier().fit(X, CODES), GRADES[:2], "one label for each class"),
        (DecisionTreeClassifier().fit(X, CODES), ["low", "low", "high"], "all different"),
        (DecisionTreeClassifier().fit(X, CODES), set(GRADES), "Give a list"),
        (DecisionTreeClassifier().fit(X, CODES), ["low", "mid", "high"], "target holds 'medium'"),
        (DecisionTreeClassifier().fit(X, GRADED.y), GRADES, "knows its classes"),
        (DecisionTreeRegressor().fit(X, CODES), GRADES, "predicts no classes"),
    ],
)
def test_bad_classes_are_named(model, classes, message):
    with pytest.raises(InputError, match=message):
        audit_model(model, data=GRADED, target="y", classes=classes)


@pytest.mark.parametrize("copies", [0, 10, 150])
def test_new_rows_that_hold_training_rows_are_no_independent_sample(copies):
    model = DecisionTreeRegressor(max_depth=2).fit(X, X.x)
    fresh = pd.DataFrame(np.random.default_rng(1).random((150, 2)), columns=X.columns)
    new = pd.concat([fresh, X[:copies].astype("float32")])
    report = audit_model(model, data=X, target=X.x, new=new, new_target=new.x)
    assert report.shuffled_on == ("the data" if copies else "new rows")
    assert (report.leaves.new.assured is None) == bool(copies)
    assert (f"the data hold {copies} of the {len(new)}" in " ".join(report.scope)) == bool(copies)


@pytest.mark.parametrize("values", [2, 8, 20])
def test_rows_that_are_alike_by_chance_are_told_from_copies(values):
    random, false_alarms = np.random.default_rng(values), 0
    for _ in range(50):
        rows, target = random.integers(values, size=(900, 3)) * 1.0, random.random(900)
        data, fresh, mixed = (
            AuditDataset(rows=rows[part], target=target[part])
            for part in (np.s_[:600], np.s_[600:], np.s_[450:750])
        )
        false_alarms += copied_rows(data, fresh) > 0
        assert copied_rows(data, mixed) == 150
    assert false_alarms <= 2


def test_a_natural_duplicate_on_both_sides_of_a_split_is_no_copy():
    rows, target = load_iris(return_X_y=True)  # Two of its flowers have the same measurements.
    for seed in range(100):
        old, new = train_test_split(np.arange(150), random_state=seed)
        data, honest, half, whole = (
            AuditDataset(rows=rows[part], target=target[part] * 1.0)
            for part in (old, new, np.r_[old[:19], new[:19]], old[:38])
        )
        assert copied_rows(data, honest) == 0
        assert copied_rows(data, half) >= 19
        assert copied_rows(data, whole) == 38


@pytest.mark.parametrize(("part", "copies"), [(np.s_[:1], 1), (np.s_[:4], 4), (np.s_[8:12], 2)])
def test_a_small_table_that_is_half_copied_is_caught(part, copies):
    rows = X.to_numpy()
    assert copied_rows(AuditDataset(rows=rows[:10]), AuditDataset(rows=rows[part])) == copies


def test_oversampled_data_and_gaps_do_not_hide_a_copy():
    rows = np.random.default_rng(0).random((400, 2))
    rows[::3, 0] = np.nan
    data = AuditDataset(rows=np.vstack([rows[:300], rows[:300]]))
    assert copied_rows(data, AuditDataset(rows=rows[200:])) == 100
    assert copied_rows(data, AuditDataset(rows=rows[300:])) == 0
