"""The rows that `audit` and `verify` route are those that the model's library would."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import treelemma
from treelemma.tables.model_rows import model_rows


def test_a_frame_keeps_its_two_kinds_of_gap():
    frame = pd.DataFrame({"town": pd.Series(["a", None, np.nan] * 30, dtype=object)})
    fitted = HistGradientBoostingRegressor(categorical_features=["town"], max_iter=5).fit(
        frame, [0, 1, 2] * 30
    )
    model = treelemma.read_model(fitted)
    assert len(set(fitted.predict(frame))) == 3
    np.testing.assert_array_equal(model.scores(model_rows(model, frame).coded)[:, 0], fitted.predict(frame))


def test_labels_are_not_taken_for_codes():
    codes = np.arange(90)[:, None] % 3
    fitted = XGBRegressor(n_estimators=2, enable_categorical=True, feature_types=["c"]).fit(
        codes, codes[:, 0]
    )
    frame = pd.DataFrame({"grade": pd.Categorical(codes[:, 0] + 1)})
    with pytest.raises(treelemma.InputError, match="keeps no labels"):
        treelemma.audit_model(fitted, data=frame)


@pytest.mark.parametrize(
    "route", [lambda model, frame: model.encode(frame), lambda *both: model_rows(*both).coded]
)
def test_columns_match_in_any_case_but_never_twice(route):
    def model(*names):
        return treelemma.read_model(
            DecisionTreeRegressor().fit(pd.DataFrame(np.eye(2), columns=names), [0, 1])
        )

    assert route(model("the_age", "size"), pd.DataFrame({"SIZE": [1], "The age": [2]})).tolist() == [[2, 1]]
    assert route(model("r", "R"), pd.DataFrame({"R": [1], "r": [2]})).tolist() == [[2, 1]]
    with pytest.raises(treelemma.InputError, match="could be for 'r' and 'R'"):
        route(model("r", "R"), pd.DataFrame({"r": [1], "other": [2]}))
