"""The conditional test and tree, against values from R's partykit."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from flint import arb
from sklearn.utils.estimator_checks import check_estimator

from treelemma import InputError, splits
from treelemma.impl.statistics.conditional_inference import Association
from treelemma.models import ConditionalTreeClassifier, ConditionalTreeRegressor

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests/fixtures/partykit"
each_fit = pytest.mark.parametrize(
    "fit", json.loads((FIXTURES / "trees.json").read_text()), ids=lambda fit: fit["target"]
)


def table_of(fit):
    if fit["table"] == "birthwt":
        table = pd.read_csv(FIXTURES / "birthwt.csv", dtype={"low": str, "race": str}).drop(columns="bwt")
    else:
        table = pd.read_csv(ROOT / "examples/penguins.csv")
    table = table.dropna(subset=fit["target"])
    return table.drop(columns=fit["target"]), table[fit["target"]]


def test_the_statistics_on_birthwt():
    report = splits(FIXTURES / "birthwt.csv", "low")
    assert report["age"].association.statistic == pytest.approx(2.659551921, abs=1e-9)
    assert report["lwt"].association.statistic == pytest.approx(5.409380134, abs=1e-9)


@each_fit
def test_each_association_is_partykits(fit):
    X, y = table_of(fit)
    report = splits(X, y, task="regression" if y.dtype.kind in "if" else None, permutations=19)
    assert {each.name: each.association.statistic for each in report.features} == pytest.approx(
        fit["statistics"]
    )
    adjusted = {each.name: 1 - (1 - each.association.p_value) ** X.shape[1] for each in report.features}
    assert adjusted == pytest.approx(fit["adjusted"])


@each_fit
def test_the_whole_tree_is_partykits(fit):
    X, y = table_of(fit)
    text = [name for name in X if X[name].dtype.kind not in "if"]
    X[text] = X[text].apply(lambda column: column.astype("category").cat.codes.replace(-1, np.nan))
    kind = ConditionalTreeRegressor if y.dtype.kind in "if" else ConditionalTreeClassifier
    model = kind(alpha=fit["alpha"], nominal=list(map(X.columns.get_loc, text))).fit(X, y)
    assert (pd.factorize(model.apply(X))[0] == pd.factorize(np.array(fit["leaves"]))[0]).all()
    ours = sorted(
        (X.columns[rule.feature], rule.association.statistic, rule.adjusted_p_value)
        for rule in model.tree_.rules.values()
    )
    assert len(ours) == len(fit["splits"]) > 1
    for mine, theirs in zip(ours, sorted(fit["splits"]), strict=True):
        assert mine[0] == theirs[0]
        assert list(mine[1:]) == pytest.approx(theirs[1:], rel=1e-6, abs=0)


def test_it_splits_noise_about_as_often_as_alpha_says():
    random = np.random.default_rng(0)
    trees = [
        ConditionalTreeRegressor(alpha=0.2).fit(random.random((60, 5)), random.normal(size=60))
        for _ in range(300)
    ]
    assert np.mean([each.tree_.leaf_count > 1 for each in trees]) == pytest.approx(0.2, abs=0.07)


def test_p_values_too_small_for_floats_still_rank_the_features():
    y = np.arange(4_000.0)
    model = ConditionalTreeRegressor(max_depth=1).fit(np.column_stack([y // 2_000, y]), y)
    assert (model.tree_.feature[0], model.tree_.threshold[0]) == (1, 1999.5)


def test_missing_values_and_new_levels_follow_the_greater_number():
    X, y = np.repeat([0.0, 1, 2], [10, 30, 10])[:, None], np.repeat(["a", "b", "a"], [10, 30, 10])
    model = ConditionalTreeClassifier(nominal=[0]).fit(X, y)
    assert model.predict([[0], [1], [2], [7], [np.nan]]).tolist() == ["a", "b", "a", "b", "b"]


@pytest.mark.parametrize("settings", [{"alpha": 0}, {"nominal": [1]}, {"min_samples_split": 1}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        ConditionalTreeClassifier(**settings).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("kind", [ConditionalTreeClassifier, ConditionalTreeRegressor])
def test_scikit_learns_estimator_checks(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    assert not [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"]


@pytest.mark.parametrize(
    ("freedom", "statistic"), [(1, 1_400), (2, 1e7), (7, 1_500), (1_000, 3_700), (10**6, 1_054_000)]
)
def test_the_log_of_a_p_value_too_small_for_floats(freedom, statistic):
    expected = float(arb(statistic / 2).gamma_upper(freedom / 2, regularized=1).log())
    assert expected < np.log(1e-300)
    assert Association(statistic, freedom, 5e-324).log_p_value == pytest.approx(expected, rel=1e-10)


def test_too_many_levels_and_classes_are_refused():
    level = np.arange(100_002) // 2
    with pytest.raises(InputError, match="50,001 values for 1,000 classes"):
        ConditionalTreeClassifier(nominal=[0]).fit(level[:, None], level % 1_000)
