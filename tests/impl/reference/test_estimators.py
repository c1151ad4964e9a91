import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from treelemma import InputError, models

ESTIMATORS = [kind for kind in map(vars(models).get, models.__all__) if hasattr(kind, "fit")]
X, Y = [[0.0], [1.0], [2.0]], [1, 2, 2]


@pytest.mark.parametrize(
    "model",
    [kind() for kind in ESTIMATORS]
    + [models.ForestClassifier(voting="soft"), models.BoostingRegressor(max_bins=16)],
    ids=repr,
)
def test_scikit_learns_checks_pass(model):
    quick = {"n_estimators": 3, "learning_rate": 0.8}
    model.set_params(**{name: value for name, value in quick.items() if name in model.get_params()})
    assert sum(result["status"] == "passed" for result in check_estimator(model, on_skip=None)) >= 40


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (models.TreeRegressor(max_depth=-1), {}, "max_depth is -1"),
        (models.TreeClassifier(min_samples_leaf=0.5), {}, "min_samples_leaf is 0.5"),
        (models.TreeRegressor(), {"counts": [1, 1]}, r"shape \(3,\)"),
        (models.TreeRegressor(), {"counts": [0, 0, 0]}, "sum to 1"),
        (models.TreeRegressor(), {"counts": [1, 0.5, 1]}, "whole numbers"),
        (models.TreeRegressor(), {"counts": [2, -1, 1]}, "whole numbers"),
        (models.TreeRegressor(), {"counts": [2, np.nan, 1]}, "whole numbers"),
        (models.TreeRegressor(), {"counts": [10**12, 1, 0]}, "1,000,000,000,000"),
        (models.TreeRegressor(), {"counts": [10**400, 1, 0]}, "too large"),
        (models.BoostingRegressor(learning_rate=True), {}, "learning_rate is True"),
        (models.HonestTreeRegressor(default=10**400), {}, "finite"),
        (models.ForestRegressor(), {"counts": [1, 1, 1]}, r"shape \(trees, 3\)"),
        (models.ForestRegressor(0), {}, "n_estimators is 0"),
        (models.ForestClassifier(voting="mean"), {}, "'hard' or 'soft'"),
        (models.BoostingRegressor(learning_rate=2.001), {}, "diverges"),
        (models.BoostingRegressor(max_bins=0), {}, "max_bins is 0"),
        (models.HonestTreeRegressor(), {"estimation": [0, 2]}, "not a mask"),
        (models.RandomPartitionRegressor(max_depth=17), {}, "from 0 to 16"),
        (models.RandomPartitionRegressor(feature_chances=[0.5]), {}, "sum to 1"),
        (models.TrendRegressor(feature=1), {}, "from 0 to 0"),
        (models.SoftTreeRegressor(width=0), {}, "positive"),
    ],
)
def test_bad_settings_are_named(model, options, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, Y, **options)


@pytest.mark.parametrize(
    ("model", "table", "targets", "message"),
    [
        (models.TreeRegressor(), [[np.nan], [1]], [0, 1], "NaN"),
        (models.TreeRegressor(), X, [0, 1, np.nextafter(1e150, np.inf)], "Rescale"),
        (models.TreeClassifier(), np.zeros((2002, 1)), np.arange(2002) // 2, "1,001 classes"),
        (models.LogTargetRegressor(), X, [1, 0, 2], "no logarithm"),
        (models.TrendRegressor(), [[0], [5e-324]], [0, 1], "too steep"),
    ],
)
def test_bad_data_is_named(model, table, targets, message):
    with pytest.raises(InputError, match=message):
        model.fit(table, targets)


@pytest.mark.filterwarnings("error")
def test_partial_dependence_keeps_a_frames_names_and_contents():
    frame = pd.DataFrame({"age": [0, 0, 1, 1], "dose": [0, 1, 0, 1]})
    model = models.TreeRegressor().fit(frame, [0, 10, 2, 12])
    assert models.partial_dependence(model, frame, feature=1, values=[0.25, 0.75, 9]).tolist() == [1, 11, 11]
    assert frame["dose"].tolist() == [0, 1, 0, 1]


@pytest.mark.filterwarnings("error")
def test_each_limit_can_be_reached():
    extreme = [-1e150, 1e150, 1e150]
    assert models.TreeRegressor().fit(X, extreme, counts=[10**12 - 2, 1, 1]).predict(X).tolist() == extreme
    assert np.isfinite(models.BoostingRegressor(learning_rate=2).fit(X, extreme).predict(X)).all()
    codes = np.arange(3_000) // 3
    assert models.TreeClassifier(max_depth=2).fit(codes[:, None], codes).tree_.depth == 2
