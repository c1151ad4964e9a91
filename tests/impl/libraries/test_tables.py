"""Data frames, labels and codes."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingRegressor

from treelemma import InputError, read_model
from treelemma.impl.libraries.errors import Unrepresentable

FRAMES = ["sklearn-hist-frame", "xgboost-frame", "lightgbm-frame", "lightgbm-ordered", "catboost-frame"]
QUIET = {"silent": True, "allow_writing_files": False, "thread_count": 1}


@pytest.mark.parametrize("name", FRAMES)
def test_columns_match_by_name_and_labels_by_value(named_case, name):
    case = named_case(name)
    ensemble, expected = read_model(case.model), pytest.approx(case.model.predict(case.X))
    plain = case.X.astype({"town": str, "zone": int}).assign(extra="?").iloc[:, ::-1]
    assert ensemble.predict(plain) == expected
    assert ensemble.predict(plain.astype({"zone": str})) == expected
    assert ensemble.predict(plain.astype({"zone": float})) == expected
    assert ensemble.predict(pl.DataFrame(plain.to_dict("list")).cast({"town": pl.Categorical})) == expected
    with pytest.raises(InputError, match=r"no column 'town'.*'towns'"):
        ensemble.predict(plain.rename(columns={"town": "towns"}))
    with pytest.raises(InputError, match="'size' takes numbers"):
        ensemble.predict(plain.assign(size="big"))


@pytest.mark.parametrize("name", FRAMES)
def test_unseen_categories_go_as_in_the_library(named_case, name):
    case = named_case(name)
    new = case.X.assign(town=pd.Categorical(["c", "d", "i"] * 80), zone=pd.Categorical([15, 30] * 120))
    ensemble = read_model(case.model)
    assert ensemble.predict(new) == pytest.approx(case.model.predict(new))
    assert ensemble.features[1].unseen(new.town.to_numpy(object)) == (
        [] if "catboost" in name else ["c", "i"]
    )


def test_xgboost_rejects_a_label_past_its_last(named_case):
    case = named_case("xgboost-frame")
    new = case.X.assign(town=pd.Categorical(["z"] * 240))
    with pytest.raises(xgboost.core.XGBoostError):
        case.model.predict(new)
    with pytest.raises(InputError, match="'town' holds 'z'"):
        read_model(case.model).predict(new)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["xgboost-frame", "lightgbm-frame"])
def test_arrays_hold_codes(named_case, name):
    case = named_case(name)
    ensemble = read_model(case.model)
    rows = ensemble.encode(case.X)
    rows[:, 1] = np.resize([-7, -1, 0, 1, 4, 5, 6, 31, 32, 64, 2**24, 2**31, np.nan], len(rows))
    np.testing.assert_array_equal(ensemble.predict(rows), case.model.predict(rows))
    rows[3, 1] = 0.5
    with pytest.raises(InputError, match=r"0\.5 in row 3 .* no category's code"):
        ensemble.predict(rows)


def test_histogram_boosting_takes_labels_in_arrays(data):
    X = data.frame[["size", "zone"]].to_numpy(float)
    model = HistGradientBoostingRegressor(max_iter=3, categorical_features=[1]).fit(X, data.effect)
    X[:9, 1] = [0, 1, 2] * 3
    ensemble = read_model(model)
    np.testing.assert_array_equal(ensemble.predict(X), model.predict(X))
    assert [ensemble.features[1].decode(code) for code in (1, np.nan)] == [20, None]


def test_catboost_labels_come_from_a_pool(named_case, tmp_path):
    case, path = named_case("catboost-frame"), str(tmp_path / "model.json")
    case.model.save_model(path, format="json", pool=catboost.Pool(case.X, cat_features=["town", "zone"]))
    ensemble = read_model(path)
    assert {"d", "j"} <= set(ensemble.features[1].categories.labels)
    assert ensemble.predict(case.X) == pytest.approx(case.model.predict(case.X))


@pytest.mark.parametrize("suffix", ["cbm", "json"])
def test_target_statistics_are_refused(data, tmp_path, suffix):
    model = catboost.CatBoostRegressor(4, cat_features=["town", "zone"], **QUIET).fit(data.frame, data.effect)
    model.save_model(path := str(tmp_path / "model"), format=suffix)
    with pytest.raises(Unrepresentable, match="target statistics"):
        read_model(path)


def test_labels_that_xgboost_saves_wrongly_are_not_guessed(data):
    frame = data.frame.assign(town=data.frame.town.cat.rename_categories({"d": "dé"}))
    model = xgboost.XGBRegressor(n_estimators=2, enable_categorical=True, n_jobs=1).fit(frame, data.effect)
    with pytest.raises(InputError, match="does not keep its labels"):
        read_model(model).predict(frame)


def test_lightgbm_columns_that_could_be_either_are_refused(data):
    frame = pd.DataFrame({"flag": data.two, "rank": pd.Categorical(data.three * 10, ordered=True)})
    model = lightgbm.LGBMRegressor(n_estimators=1, verbose=-1, n_jobs=1).fit(frame, data.y)
    with pytest.raises(Unrepresentable, match="category columns"):
        read_model(model)


@pytest.mark.parametrize("X", [np.zeros(5), np.zeros((2, 4)), [[1] * 5, [1]], [["a"] * 5], sparse.eye(5)])
def test_tables_that_do_not_fit(named_case, X):
    with pytest.raises(InputError):
        read_model(named_case("xgboost").model).predict(X)
