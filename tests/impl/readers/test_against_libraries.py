"""Routing and predictions equal each library's own, at and beside every threshold."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treelemma import InputError, read_model

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
SPECIAL = [0.0, -0.0, np.nan, np.inf, -np.inf, 1e39, -1e39, 1e-35, -1e-35, 5e-324, 1e-46, 1e300]


def neighbours(numbers, dtype):
    rounded = np.asarray(numbers).astype(dtype)
    return np.concatenate(
        [rounded, np.nextafter(rounded, dtype(np.inf)), np.nextafter(rounded, dtype(-np.inf))]
    )


def edges(ensemble, place, numbers):
    """The numbers with their neighbours, as far as the library takes them."""
    feature, near = ensemble.features[place], neighbours(numbers, np.float32)
    near = np.concatenate([near, neighbours(numbers, np.float64)])
    return near[~(np.abs(near) > feature.largest) & (feature.accepts_missing | ~np.isnan(near))]


def table_like(case, ensemble, rows):
    if not isinstance(case.X, pd.DataFrame):
        return rows
    columns = {}
    for name, feature, column in zip(case.X, ensemble.features, rows.T, strict=True):
        own = case.X[name]
        columns[name] = (
            column
            if feature.categories is None
            else pd.Categorical.from_codes(column.astype(int), dtype=own.dtype)
        )
    return pd.DataFrame(columns)


def training_rows(case):
    if isinstance(case.X, pd.DataFrame):
        return case.X.apply(
            lambda column: column.cat.codes if column.dtype == "category" else column
        ).to_numpy(float)
    return case.X


def probes(case, ensemble):
    """For each split, a training row that reaches it, moved onto and around its threshold."""
    nodes, rows = ensemble.nodes, training_rows(case)
    visitor = np.zeros(len(nodes), int)
    visitor[ensemble.leaves(ensemble.encode(case.X))] = np.arange(1, len(rows) + 1)[:, None]
    for node in np.flatnonzero(nodes.parent >= 0)[::-1]:
        visitor[nodes.parent[node]] = max(visitor[nodes.parent[node]], visitor[node])
    made = [rows]
    for node in np.flatnonzero(~np.isnan(nodes.threshold)):
        place = nodes.feature[node]
        if ensemble.features[place].categories is None:
            band = ensemble.features[place].missing_range or ()
            numbers = edges(
                ensemble, place, [nodes.threshold[node], nodes.stated_threshold[node], *band, *SPECIAL[:5]]
            )
            made.append(np.repeat(rows[None, visitor[node] - 1], len(numbers), axis=0))
            made[-1][:, place] = numbers
    return np.concatenate(made)


def assert_agrees(case, ensemble, X, *, labels=True):
    rows, scoring = ensemble.encode(X), ensemble.scoring
    leaves = case.leaves(X)
    if leaves is not None and labels:
        np.testing.assert_array_equal(ensemble.apply(X), leaves.reshape(len(X), -1))
    scores, theirs = ensemble.scores(rows), case.scores(X).reshape(len(X), -1)
    if scoring.sequential:
        np.testing.assert_array_equal(scores, theirs)
    exact = np.tile(scoring.base.astype(np.longdouble), (len(X), 1))
    for first, reached in zip(scoring.first_output, ensemble.leaves(rows).T, strict=True):
        exact[:, first : first + ensemble.nodes.value.shape[1]] += ensemble.nodes.value[reached]
    assert (np.abs(exact / scoring.divisor - theirs) <= ensemble.rounding()).all()
    tolerance = 100 * np.finfo(scoring.dtype).eps
    assert (ensemble.rounding() < 100 * tolerance).all()
    predicted = case.model.predict(X)
    if scoring.classes is None:
        np.testing.assert_allclose(ensemble.predict(X), predicted, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(ensemble.predict(X), predicted.ravel())
        shares = case.model.predict_proba(X)[:, -scoring.outputs :]
        np.testing.assert_allclose(scoring.link(scores), shares, rtol=tolerance, atol=tolerance)


def test_at_every_threshold(case):
    ensemble = read_model(case.model)
    rows = probes(case, ensemble)
    ordinary = ~(np.abs(rows) > 3.4e38).any(axis=1)
    for part in (rows, rows[ordinary]):
        assert_agrees(case, ensemble, table_like(case, ensemble, part))


def test_on_generated_rows(case):
    ensemble, columns = read_model(case.model), []
    for place, feature in enumerate(ensemble.features):
        if feature.categories is not None:
            columns.append(st.integers(-feature.accepts_missing, case.X.iloc[:, place].nunique() - 1))
            continue
        largest = min(feature.largest, 1e308)
        near = edges(ensemble, place, [*ensemble.thresholds(place), *SPECIAL]).tolist()
        columns.append(st.sampled_from(near) | st.floats(-largest, largest))

    @settings(max_examples=12, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.tuples(*columns), min_size=1, max_size=20))
    def check(rows):
        assert_agrees(case, ensemble, table_like(case, ensemble, np.array(rows, float)))

    check()


def test_files_give_the_same_model(case, tmp_path):
    live = read_model(case.model)
    X = table_like(case, live, probes(case, live)[::3])
    assert_agrees(case, live, X)
    for suffix, save in case.save.items():
        save(path := str(tmp_path / f"model.{suffix}"))
        saved = read_model(path, rounds="best" if live.library == "XGBoost" else None)
        assert saved.feature_names == live.feature_names
        assert saved.settings.known == (saved.library != "XGBoost")
        renumbered = (
            saved.library == "CatBoost" and suffix == "json"
        )  # By CatBoost too, when it loads the file.
        assert_agrees(case, saved, X, labels=not renumbered)
        if renumbered:
            loaded = type(case.model)().load_model(path, format="json")
            np.testing.assert_array_equal(saved.apply(X), loaded.calc_leaf_indexes(X))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e39, 3.4028235677973366e38, 3.4028235677973362e38])
@pytest.mark.parametrize(
    "name",
    [
        "sklearn-forest",
        "sklearn-bagging",
        "sklearn-boosting",
        "sklearn-hist",
        "xgboost",
        "lightgbm",
        "catboost",
        "reference-tree",
    ],
)
def test_rejects_just_what_the_library_rejects(named_case, name, value):
    model, row = named_case(name).model, np.full((1, 5), value)
    try:
        expected = model.predict(row)
    except ValueError:
        with pytest.raises(InputError, match=r"'x0' holds .* in row 0"):
            read_model(model).predict(row)
    else:
        assert read_model(model).predict(row) == pytest.approx(expected)
