"""Data frames, labels and codes."""

import sys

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
from treelemma.impl.ensemble.errors import Unrepresentable
from treelemma.impl.ensemble.features import Categories, Feature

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
    with pytest.raises(InputError, match=r"no column 'town'.*towns"):
        ensemble.predict(plain.rename(columns={"town": "towns"}))
    with pytest.raises(InputError, match="'size' takes numbers"):
        ensemble.predict(plain.assign(size="big"))


@pytest.mark.parametrize("name", [name for name in FRAMES if name != "xgboost-frame"])
def test_unseen_categories_go_as_in_the_library(named_case, name):
    case = named_case(name)
    new = case.X.assign(town=pd.Categorical(["c", "d", "i"] * 80), zone=pd.Categorical([15, 30] * 120))
    ensemble = read_model(case.model)
    assert ensemble.predict(new) == pytest.approx(case.model.predict(new))
    assert ensemble.features[1].unseen(new.town.to_numpy(object)) == (
        [] if "catboost" in name else ["c", "i"]
    )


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


def test_catboost_labels_come_from_a_pool(named_case, tmp_path, monkeypatch):
    case, path = named_case("catboost-frame"), str(tmp_path / "model.json")
    case.model.save_model(path, format="json", pool=catboost.Pool(case.X, cat_features=["town", "zone"]))
    ensemble = read_model(path)
    assert {"d", "j"} <= set(ensemble.features[1].categories.labels)
    expected = case.model.predict(case.X)
    monkeypatch.setitem(sys.modules, "catboost", None)
    assert ensemble.predict(case.X) == pytest.approx(expected)
    with pytest.raises(InputError, match="pip install catboost"):
        read_model(case.model).predict(case.X)


@pytest.mark.parametrize("suffix", ["cbm", "json"])
def test_target_statistics_are_refused(data, tmp_path, suffix):
    model = catboost.CatBoostRegressor(4, cat_features=["town", "zone"], **QUIET).fit(data.frame, data.effect)
    model.save_model(path := str(tmp_path / "model"), format=suffix)
    with pytest.raises(Unrepresentable, match="target statistics"):
        read_model(path)


def test_lightgbm_columns_that_could_be_either_are_refused(data):
    frame = pd.DataFrame({"flag": data.two, "rank": pd.Categorical(data.three * 10, ordered=True)})
    model = lightgbm.LGBMRegressor(n_estimators=1, verbose=-1, n_jobs=1).fit(frame, data.y)
    with pytest.raises(Unrepresentable, match="category columns"):
        read_model(model)


@pytest.mark.parametrize(
    "X", [np.zeros(5), np.zeros((2, 4)), [[1] * 5, [1]], [["a"] * 5], sparse.eye(5), pd.DataFrame(np.eye(4))]
)
def test_tables_that_do_not_fit(named_case, X):
    with pytest.raises(InputError, match="absent entries" if sparse.issparse(X) else "Give"):
        read_model(named_case("xgboost").model).predict(X)


def test_a_column_named_twice(named_case):
    case = named_case("xgboost-frame")
    with pytest.raises(InputError, match="'size'"):
        read_model(case.model).predict(pd.concat([case.X, case.X["size"]], axis=1))


def test_dates_are_not_numbers(named_case, data):
    dates = pd.DataFrame(data.X).assign(when=pd.to_datetime(data.three, unit="ns")).iloc[:, 1:]
    with pytest.raises(InputError, match="'x4' takes numbers"):
        read_model(named_case("sklearn-tree").model).predict(dates)


@pytest.mark.parametrize(
    "fit",
    [
        xgboost.XGBRegressor(n_estimators=2, enable_categorical=True, feature_types=["c"], n_jobs=1).fit,
        lambda X, y: lightgbm.LGBMRegressor(verbose=-1, n_jobs=1).fit(X, y, categorical_feature=[0]),
    ],
    ids=["xgboost", "lightgbm"],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_category_column_is_not_taken_for_codes(data, fit):
    """The libraries would read the column's own codes, 0, 1 and 2, whatever its labels."""
    model = fit(data.three[:, None].astype(float), data.y)
    as_codes, shifted = (pd.DataFrame({0: pd.Categorical(data.three + shift)}) for shift in (0, 1))
    assert read_model(model).predict(as_codes) == pytest.approx(model.predict(as_codes))
    with pytest.raises(InputError, match="Give its codes"):
        read_model(model).predict(shifted)


def test_lightgbm_labels_are_not_given_to_another_column(data):
    frame = pd.DataFrame({"zone": data.frame.zone, "flag": data.two})
    model = lightgbm.LGBMRegressor(n_estimators=1, verbose=-1, n_jobs=1)
    with pytest.raises(Unrepresentable, match="category columns"):
        read_model(model.fit(frame, data.effect, categorical_feature=["flag"]))


def test_histogram_boosting_keeps_none_as_a_category(data):
    labels = np.array(["a", None, "c"])[data.three].tolist()
    frame = pl.DataFrame({"kind": pl.Series(labels, dtype=pl.Categorical)})
    model = HistGradientBoostingRegressor(max_iter=3).fit(frame, data.three == 1)
    ensemble = read_model(model)
    mixed = pd.DataFrame({"kind": pd.Series(["a", None, np.nan, "new"], dtype=object)})
    for X in (frame, mixed):
        np.testing.assert_array_equal(ensemble.predict(X), model.predict(X))
    _, none, missing, _ = map(ensemble.features[0].decode, ensemble.encode(mixed)[:, 0])
    assert none is None
    assert np.isnan(missing)


@pytest.mark.parametrize("labels", [[False, True], [b"no", b"yes"], ["False", "True"]], ids=str)
def test_catboost_spells_labels_its_own_way(data, labels):
    X = np.array(labels, object)[data.two, None]
    model = catboost.CatBoostRegressor(2, cat_features=[0], **QUIET).fit(X, data.y)
    assert read_model(model).predict(X) == pytest.approx(model.predict(X))
    if labels[1] is True:  # As a text file gives them.
        assert read_model(model).predict(X.astype(str)) == pytest.approx(model.predict(X))


def test_catboost_matches_columns_that_are_named_by_numbers(data):
    frame = pd.DataFrame(data.X)
    model = catboost.CatBoostRegressor(4, **QUIET).fit(frame, data.y)
    assert read_model(model).predict(frame.iloc[:, ::-1]) == pytest.approx(model.predict(frame.iloc[:, ::-1]))


def test_lightgbm_category_columns_are_told_from_small_integers(data):
    frame = pd.DataFrame({"flag": data.two, "zone": data.frame.zone, "grade": data.three})
    model = lightgbm.LGBMRegressor(n_estimators=3, min_data_per_group=4, verbose=-1, n_jobs=1)
    for declared in ("auto", ["zone", "grade"]):
        model.fit(frame, data.effect, categorical_feature=declared)
        assert read_model(model, data=frame).predict(frame) == pytest.approx(model.predict(frame))
        with pytest.raises(Unrepresentable, match="category columns"):
            read_model(model)
    worded = frame.assign(zone=frame.zone.cat.rename_categories(["north", "east", "south"]))
    ensemble = read_model(model.fit(worded, data.effect), data=worded)
    assert ensemble.predict(worded) == pytest.approx(model.predict(worded))


def test_scikit_learn_reads_the_values_of_a_category_column(data):
    frame = data.frame[["town", "zone"]]
    model = HistGradientBoostingRegressor(max_iter=3, categorical_features=["town"]).fit(frame, data.effect)
    np.testing.assert_array_equal(read_model(model).predict(frame), model.predict(frame))


def test_a_list_keeps_its_numbers_beside_its_text(named_case):
    case = named_case("catboost-frame")
    rows = case.X.astype({"zone": float}).to_numpy().tolist()
    assert read_model(case.model).predict(rows) == pytest.approx(case.model.predict(case.X))


def test_codes_and_labels():
    labelled = Feature(name="a", categories=Categories(labels=("1", "None")))
    hashed = Feature(
        name="b", categories=Categories(labels=(None, "y"), lookup=lambda labels: [1] * len(labels))
    )
    coded = Feature(name="c", categories=Categories())
    assert [labelled.decode(code) for code in (-1, 0, 1, 2, np.nan)] == [-1, "1", "None", 2, None]
    assert [hashed.decode(code) for code in (0, 1, np.nan)] == [0, "y", None]
    assert Feature(name="d").decode(0.5) == 0.5
    column = np.array([1.0, 1.5, None, np.nan], object)
    np.testing.assert_array_equal(labelled.encode(column), [0, -1, np.nan, np.nan])
    np.testing.assert_array_equal(hashed.encode(column), [1, 1, np.nan, np.nan])
    assert [one.unseen(column) for one in (labelled, hashed, coded, Feature(name="d"))] == [[1.5], [], [], []]
