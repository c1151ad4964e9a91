"""The laws on real libraries: what holds, and the departures that generated inputs find."""

import re
from pkgutil import resolve_name

import pytest

from treelemma import conform, models
from treelemma.proofs_check.conformance.runner import LAWS

BAGS = "bootstrap-law oob-prediction oob-undefined"
FITTING = "best-split leaf-value"
MONOTONE = "monotone-constraint"
SIZES = "min-leaf-size leaf-count"
WEIGHTS = "weights-as-repeats"
# The laws that are violated, and those that do not apply. All the others hold.
OUTCOMES = {
    "sklearn.tree:DecisionTreeClassifier": ("", f"{BAGS} vote-rule"),
    "sklearn.ensemble:RandomForestRegressor": ("oob-undefined", ""),
    "sklearn.ensemble:BaggingClassifier": ("oob-undefined", WEIGHTS),
    "sklearn.ensemble:GradientBoostingClassifier": ("", f"{BAGS} {FITTING} monotone-constraint"),
    "sklearn.ensemble:HistGradientBoostingRegressor": (WEIGHTS, BAGS),
    "xgboost:XGBRegressor": ("", BAGS),
    "xgboost:XGBClassifier": ("", f"{BAGS} {FITTING} min-leaf-size"),
    "lightgbm:LGBMRegressor": (WEIGHTS, BAGS),
    "lightgbm:LGBMClassifier": (f"{SIZES} {WEIGHTS}", f"{BAGS} {FITTING}"),
    "catboost:CatBoostRegressor": (f"{SIZES} {WEIGHTS}", f"{BAGS} best-split"),
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_a_default_run(name, replay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    estimator = resolve_name(name)()
    report, (violated, outside) = conform(estimator), OUTCOMES[name]
    expected = dict.fromkeys(LAWS, "holds") | dict.fromkeys(violated.split(), "violated")
    assert {law.id: law.outcome for law in report.laws} == expected | dict.fromkeys(
        outside.split(), "not-applicable"
    )
    for law in violated.split():
        assert replay(report[law].reproduction)
        assert len(report[law].reproduction.splitlines()) <= 20
        if law in SIZES:
            assert "manual says" in report[law].explanation
    assert not list(tmp_path.iterdir())
    assert estimator.get_params() == pytest.approx(resolve_name(name)().get_params(), nan_ok=True)


@pytest.mark.parametrize(
    "name", [name for name in models.__all__ if hasattr(getattr(models, name), "get_params")]
)
def test_the_reference_models_pass_every_law_that_applies(name):
    if hasattr(kind := getattr(models, name), "predict"):
        report = conform(kind)
        assert report.exit_code == 0, str(report)
        assert sum(law.outcome == "holds" for law in report.laws) >= (12 if "Forest" in name else 3)
    else:
        assert name == "DifferencedForecaster"


@pytest.mark.parametrize(
    ("name", "settings", "law", "says"),
    [
        ("sklearn.ensemble:RandomForestClassifier", {"class_weight": "balanced"}, "bootstrap-law", "got 0."),
        ("sklearn.ensemble:HistGradientBoostingRegressor", {"loss": "absolute_error"}, MONOTONE, ""),
        ("sklearn.tree:DecisionTreeRegressor", {"min_samples_leaf": 2}, WEIGHTS, "user guide says"),
        ("xgboost:XGBRegressor", {"objective": "reg:absoluteerror"}, MONOTONE, ""),
        ("xgboost:XGBRegressor", {"objective": "reg:quantileerror", "quantile_alpha": 0.5}, MONOTONE, ""),
        ("lightgbm:LGBMRegressor", {"linear_tree": True}, MONOTONE, ""),
        (
            "lightgbm:LGBMRegressor",
            {"linear_tree": True},
            "saturation",
            "hypothesis of constant leaves fails",
        ),
    ],
)
def test_a_departure_is_found_and_its_setting_named(
    name, settings, law, says, result_of, replay, xgboost_version
):
    result = result_of(name, law, **settings)
    if name.startswith("xgboost") and xgboost_version >= (3, 4):  # Which mended both.
        assert result.outcome == "holds"
        return
    assert result.outcome == "violated"
    assert result.causes == (next(iter(settings)),)
    assert says in result.explanation
    assert replay(result.reproduction)


@pytest.mark.parametrize("policy", ["SymmetricTree", "Depthwise", "Lossguide"])
def test_catboost_keeps_no_large_minimum_under_any_policy(policy, result_of, replay):
    result = result_of("catboost:CatBoostRegressor", "leaf-count", min_data_in_leaf=50, grow_policy=policy)
    assert result.outcome == "violated"
    assert "min_data_in_leaf=50" in result.witness.estimator
    assert replay(result.reproduction)


def test_the_cast_at_a_threshold_is_seen_and_allowed_for(result_of):
    cast, exact = (
        result_of(name, "piecewise-constant")
        for name in ("sklearn.tree:DecisionTreeRegressor", "xgboost:XGBRegressor")
    )
    assert cast.outcome == exact.outcome == "holds"
    assert re.search(r"stated threshold went right at \d+ of \d+ splits", cast.detail)
    assert "stated threshold" not in result_of(models.TreeRegressor, "piecewise-constant").detail


def test_a_setting_given_by_an_alias_is_the_one_tested(result_of):
    result = result_of("lightgbm:LGBMRegressor", "min-leaf-size", min_data_in_leaf=30)
    assert result.outcome == "holds"
    assert "chose its own" not in result.detail
