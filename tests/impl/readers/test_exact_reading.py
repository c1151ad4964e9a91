"""Models that are easy to misread, each with the answer that its own library gives."""

import json
import re

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn import ensemble, tree

from treelemma import InputError, Unrepresentable, read_model, verify
from treelemma.impl.readers import scikit_learn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
QUIET_LIGHTGBM = {"verbose": -1, "n_jobs": 1}
QUIET_CATBOOST = {
    "iterations": 8,
    "depth": 2,
    "silent": True,
    "thread_count": 1,
    "allow_writing_files": False,
}
random = np.random.default_rng(0)
X = random.normal(size=(300, 3))
y = 2 * X[:, 0] + 10
towns = pd.DataFrame({"size": X[:, 0], "town": random.choice(list("abcdef"), 300)})
prices = 100.0 * towns.town.isin(["b", "e"])
has_category_sets = pytest.mark.skipif(
    "categorical_features" not in tree.DecisionTreeRegressor().get_params(), reason="needs scikit-learn 1.10"
)


def assert_extremes_are_the_librarys(source, predict, **options):
    """Returns the maximum."""
    for query in ("min", "max"):
        report = verify(source, query, **options)
        assert (report.verdict, type(report.model.compared)) == ("proved", int)
        assert report.lower <= np.ravel(predict(pd.DataFrame([report.witness])))[0] <= report.upper
    return report.prediction


@has_category_sets
@pytest.mark.parametrize(
    "kind",
    [
        tree.DecisionTreeRegressor,
        tree.ExtraTreeRegressor,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesRegressor,
    ],
)
def test_scikit_learns_sets_of_categories(kind, tmp_path):
    model = kind(categorical_features=["town"], max_depth=6, random_state=0).fit(towns, prices)
    skops.io.dump(model, path := tmp_path / "model.skops")
    rows = pd.concat([towns, pd.DataFrame({"size": [0.0, 0.0], "town": ["new", np.nan]})])
    for source in (model, path):
        np.testing.assert_array_equal(read_model(source).predict(rows), model.predict(rows))
        assert_extremes_are_the_librarys(source, model.predict)
    assert verify(model, "min").lower <= model.predict(towns).min() < 10


@has_category_sets
def test_bagged_trees_with_their_own_categories_are_refused():
    model = ensemble.BaggingRegressor(tree.DecisionTreeRegressor(categorical_features=[0]), 2)
    with pytest.raises(Unrepresentable, match="their own categories"):
        read_model(model.fit(X[:, :1].round(), y))


def test_a_bagged_regressor_of_classifiers_averages_their_labels():
    labels = np.array([3, 10, 40])[np.digitize(X[:, 0], [-0.5, 0.5])]
    model = ensemble.BaggingRegressor(tree.DecisionTreeClassifier(max_depth=2), 5, random_state=0).fit(
        X, labels
    )
    np.testing.assert_array_equal(read_model(model).predict(X), model.predict(X))
    assert assert_extremes_are_the_librarys(model, model.predict) == 40


def test_a_bagged_classifier_of_regressors_is_refused():
    with pytest.raises(Unrepresentable, match="regression trees that vote"):
        read_model(ensemble.BaggingClassifier(tree.DecisionTreeRegressor(), 2).fit(X, y > 10))


def test_a_balanced_forest_is_read_without_its_bags():
    balanced = pytest.importorskip("imblearn.ensemble").BalancedRandomForestClassifier
    model = balanced(5, random_state=0).fit(X, y > 12)
    read = read_model(model)
    assert (read.bags, read.settings.subsampled) == (None, True)
    assert_extremes_are_the_librarys(model, lambda rows: model.predict_proba(rows)[:, 1])


def shops(labels):
    """The greatest level of size is unused, so that shop's integers and size's codes could both be its codes."""
    levels = np.tile(np.arange(4), 150)
    frame = pd.DataFrame(
        {"shop": np.repeat(np.arange(3), 200), "size": pd.Categorical.from_codes(levels, labels)}
    )
    model = lightgbm.LGBMRegressor(**QUIET_LIGHTGBM).fit(
        frame, 10 * frame.shop + levels + 1, categorical_feature=["shop"]
    )
    return frame, model


@pytest.mark.parametrize("labels", [[1, 2, 3, 4, 5], list("12345"), list("vwxyz")], ids=str)
def test_lightgbms_category_columns_are_never_guessed(labels, cli, tmp_path):
    frame, model = shops(labels)
    with pytest.raises(Unrepresentable, match="`category_columns=`"):
        verify(model, "max", within={"shop": 2})
    right = model.predict(frame).max()
    for told in ({"data": frame}, {"category_columns": ["size"]}):
        report = verify(model, "max", within={"shop": 2}, **told)
        assert report.prediction == right == pytest.approx(24, abs=0.1)
        assert model.predict(pd.DataFrame([report.witness]).astype(frame.dtypes))[0] == right
    model.booster_.save_model(tmp_path / "model.txt")
    assert (
        cli("verify", "model.txt", "max", "--within", "shop=2", "--category-columns", "size", "--json").json[
            "prediction"
        ]
        == right
    )
    with pytest.raises(InputError, match="not the model's category columns"):
        read_model(model, category_columns=["shop", "size"])


def test_lightgbms_ordered_categories_beside_small_integers():
    grades = pd.Categorical.from_codes(random.integers(0, 3, 300), ["low", "mid", "top"], ordered=True)
    frame = pd.DataFrame({"children": random.integers(0, 3, 300), "the grade": grades})
    model = lightgbm.LGBMRegressor(**QUIET_LIGHTGBM).fit(frame, 10 * grades.codes + frame.children)
    np.testing.assert_array_equal(read_model(model, data=frame).predict(frame), model.predict(frame))
    assert verify(model, "increasing", "the grade", data=frame).verdict == "proved"


def test_lightgbms_raw_score_of_a_forest_is_a_sum():
    model = lightgbm.LGBMRegressor(
        boosting_type="rf", n_estimators=7, subsample=0.6, subsample_freq=1, **QUIET_LIGHTGBM
    )
    model.fit(X, y)
    raw = assert_extremes_are_the_librarys(model, lambda rows: model.predict(rows, raw_score=True), raw=True)
    assert raw == pytest.approx(7 * assert_extremes_are_the_librarys(model, model.predict))


@pytest.mark.parametrize("is_in_training", [True, False])
def test_lightgbms_sigmoid_has_all_the_digits_that_the_booster_has(is_in_training):
    options = {"objective": "binary", "sigmoid": 1 / 3, **QUIET_LIGHTGBM}
    booster = lightgbm.train(options, lightgbm.Dataset(X, y > 10), 5, keep_training_booster=is_in_training)
    assert read_model(booster).scoring.link.slope == (1 / 3 if is_in_training else 0.333333)
    assert_extremes_are_the_librarys(booster, booster.predict)


def lightgbm_text(**options):
    return lightgbm.train({**QUIET_LIGHTGBM, **options}, lightgbm.Dataset(X, y), 3).model_to_string()


def test_lightgbm_before_4_6_leaves_a_lone_leafs_count_blank(tmp_path):
    text = re.sub(r"(leaf_count|leaf_weight)=.*", r"\1=", lightgbm_text(min_data_in_leaf=300))
    (tmp_path / "model.txt").write_text(text)
    assert verify(tmp_path / "model.txt", "max").prediction == pytest.approx(y.mean())


@pytest.mark.parametrize("has_closing", [True, False])
def test_lightgbms_format_v2(has_closing, cli, tmp_path):
    text = lightgbm_text()
    early = re.sub(r"\n(leaf_weight|internal_weight|is_linear)=.*", "", text).replace(
        "version=v4", "version=v2"
    )
    if not has_closing:
        early = early.partition("end of trees")[0] + "\nfeature importances:\nColumn_0=9\n"
    (tmp_path / "model.txt").write_text(early.replace("[max_bin: ", "[max_position: 20]\n[max_bin: "))
    assert cli("verify", "model.txt", "max", "--json").json["verdict"] == "proved"
    assert_extremes_are_the_librarys(tmp_path / "model.txt", lightgbm.Booster(model_str=text).predict)
    (tmp_path / "model.txt").write_text(early.partition("Tree=2")[0])
    with pytest.raises(InputError, match="cut off"):
        read_model(tmp_path / "model.txt")


def xgboost_file(path, change, model=None):
    model = model or xgboost.XGBRegressor(n_estimators=2, n_jobs=1).fit(X, y)
    model.save_model(path)
    document = json.loads(path.read_text())
    change(document["learner"])
    path.write_text(json.dumps(document))
    return path


def test_xgboost_1_7_keeps_its_missing_value_in_the_file(tmp_path):
    values = np.tile(np.arange(-2.0, 3.0), 40)[:, None]
    model = xgboost.XGBRegressor(missing=0, n_estimators=20, n_jobs=1).fit(
        values, np.where(values == 0, 100, 1)
    )
    mark = json.dumps({"missing": 0, "_estimator_type": "regressor"})
    path = xgboost_file(
        tmp_path / "model.json", lambda learner: learner["attributes"].update(scikit_learn=mark), model
    )
    assert assert_extremes_are_the_librarys(path, model.predict) == pytest.approx(100, abs=0.2)


@pytest.mark.parametrize(
    "saver", [lambda model: model, lambda model: model.get_booster()], ids=["estimator", "booster"]
)
def test_an_early_stopped_xgboost_file_has_two_readings(saver, cli, tmp_path):
    model = xgboost.XGBRegressor(n_estimators=30, early_stopping_rounds=5, n_jobs=1)
    model.fit(X, y, eval_set=[(X, 0.5 * y + 5)], verbose=False)
    saver(model).save_model(path := tmp_path / "model.json")
    ran = cli("verify", path, "max")
    assert (ran.code, "--rounds best or --rounds all" in ran.err) == (2, True)
    best = assert_extremes_are_the_librarys(path, model.predict, rounds="best")
    whole = assert_extremes_are_the_librarys(
        path, xgboost.Booster(model_file=path).inplace_predict, rounds="all"
    )
    assert cli("verify", path, "max", "--rounds", "all", "--json").json["prediction"] == whole > best + 0.5
    assert verify(model, "max").prediction == best
    assert (
        verify(model, "max", rounds="all").prediction
        == verify(model.get_booster(), "max").prediction
        == whole
    )


def test_an_option_for_another_library_is_refused():
    with pytest.raises(InputError, match="`rounds=` is for reading a model of XGBoost"):
        read_model(tree.DecisionTreeRegressor().fit(X, y), rounds="best")


def test_xgboosts_expectiles(xgboost_version):
    if xgboost_version < (3, 4):
        pytest.skip("needs XGBoost 3.4")
    options = {"objective": "reg:expectileerror", "n_estimators": 3, "n_jobs": 1}
    model = xgboost.XGBRegressor(expectile_alpha=0.75, **options).fit(X, y)
    assert_extremes_are_the_librarys(model, model.predict)
    with pytest.raises(Unrepresentable, match="expectiles"):
        read_model(xgboost.XGBRegressor(expectile_alpha=[0.2, 0.8], **options).fit(X, y))


@pytest.mark.parametrize("kind", ["CatBoostRanker", "CatBoostRegressor"])
def test_only_catboosts_regressor_applies_the_link_of_poisson(kind):
    model = getattr(catboost, kind)(loss_function="Poisson", **QUIET_CATBOOST)
    model.fit(catboost.Pool(X, y, group_id=np.arange(300) // 10))
    assert_extremes_are_the_librarys(model, lambda rows: model.predict(rows.to_numpy()))


@pytest.mark.parametrize("mode", ["Min", "Max"])
def test_catboosts_leaf_for_gaps_is_reached_only_by_gaps(mode):
    gaps = np.where(np.arange(300)[:, None] % 4 == 0, np.nan, X[:, :1])
    model = catboost.CatBoostRegressor(nan_mode=mode, learning_rate=1, **QUIET_CATBOOST)
    model.fit(gaps, np.nan_to_num(gaps[:, 0], nan=100))
    report = verify(model, "max")
    assert report.upper < 50
    assert abs(report.witness["x0"]) < 10
    assert report.domain.ranges == {"x0": [-1e38, 1e38]}
    assert "up to 1e+38 in size" in report.scope
    with_gaps = verify(model, "max", missing=True)
    assert (with_gaps.witness, with_gaps.prediction) == ({"x0": None}, pytest.approx(model.predict([np.nan])))


@pytest.mark.parametrize("is_named", [True, False])
def test_catboost_after_dropping_unused_features(is_named, tmp_path):
    frame = pd.DataFrame({"idle": 0.0, "size": X[:, 0], "spare": 1.0, "town": towns.town, "last": 2.0})
    table = frame if is_named else frame.to_numpy()
    model = catboost.CatBoostRegressor(
        cat_features=[3], one_hot_max_size=9, monotone_constraints={1: 1}, **QUIET_CATBOOST
    )
    model.fit(table, y + prices / 20).drop_unused_features()
    model.save_model(tmp_path / "model.cbm")
    model.save_model(str(tmp_path / "model.json"), format="json")
    for source in (model, tmp_path / "model.cbm", tmp_path / "model.json"):
        read = read_model(source)
        np.testing.assert_allclose(read.predict(table), model.predict(table), rtol=1e-12)
        assert [read.feature_names[place] for place in read.settings.monotone] == [
            "size" if is_named else "x1"
        ]
        assert verify(source, "max", data=table).upper >= model.predict(table).max()


def first_tree(learner):
    return learner["gradient_booster"]["model"]["trees"][0]


@pytest.mark.parametrize(
    ("change", "construct"),
    [
        (lambda learner: first_tree(learner).update(slopes=[1]), "node field 'slopes'"),
        (lambda learner: first_tree(learner)["split_type"].__setitem__(0, 2), "split kind '2'"),
        (lambda learner: learner["objective"].update(name="reg:new"), "objective 'reg:new'"),
    ],
)
def test_what_a_later_xgboost_may_add_is_refused(change, construct, tmp_path):
    with pytest.raises(Unrepresentable, match=construct):
        read_model(xgboost_file(tmp_path / "model.json", change))


@pytest.mark.parametrize(
    ("old", "new", "construct"),
    [
        ("\nshrinkage=", "\nslopes=1\nshrinkage=", "node field 'slopes'"),
        ("decision_type=2", "decision_type=18", "split kind '18'"),
        ("objective=regression", "objective=regression cubed", "objective 'cubed'"),
    ],
)
def test_what_a_later_lightgbm_may_add_is_refused(old, new, construct, tmp_path):
    (tmp_path / "model.txt").write_text(lightgbm_text().replace(old, new))
    with pytest.raises(Unrepresentable, match=construct):
        read_model(tmp_path / "model.txt")


@pytest.mark.parametrize(
    ("old", "new", "construct"),
    [
        ('"split_index"', '"slope":1,"split_index"', "node field 'slope'"),
        ('"FloatFeature"', '"Oblique"', "split kind 'Oblique'"),
        ('"RMSE"', '"Novel"', "objective 'Novel'"),
    ],
)
def test_what_a_later_catboost_may_add_is_refused(old, new, construct, tmp_path):
    catboost.CatBoostRegressor(**QUIET_CATBOOST).fit(X, y).save_model(
        str(path := tmp_path / "model.json"), format="json"
    )
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(Unrepresentable, match=construct):
        read_model(path)


def test_a_node_field_of_scikit_learn_that_is_not_known_is_refused(monkeypatch):
    monkeypatch.setattr(
        scikit_learn, "NODE_FIELDS", tuple(set(scikit_learn.NODE_FIELDS) - {"missing_go_to_left"})
    )
    with pytest.raises(Unrepresentable, match="node field 'missing_go_to_left'"):
        read_model(tree.DecisionTreeRegressor().fit(X, y))


def test_words_are_not_given_to_a_column_of_integers_that_could_be_their_codes(tmp_path):
    first, second, third = np.random.default_rng(1).integers(0, 3, (3, 600))
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical.from_codes(first, ["lo", "mid", "hi"], ordered=True),
            "wear": pd.Categorical.from_codes(second, ["hi", "lo", "mid"]),
            "shop": third,
        }
    )
    model = lightgbm.LGBMRegressor(**QUIET_LIGHTGBM)
    model.fit(frame, 10.0 * (frame.wear == "hi"), categorical_feature=["wear", "shop"])
    with pytest.raises(Unrepresentable, match="`category_columns=`"):
        verify(model, "max", within={"wear": ["hi"]})
    frame.to_csv(tmp_path / "table.csv", index=False)
    for data in (frame, tmp_path / "table.csv"):
        report = verify(model, "max", within={"wear": ["hi"]}, data=data)
        assert report.prediction == model.predict(frame[frame.wear == "hi"]).max() > 9


def with_column(labels):
    return pd.DataFrame({"size": X[:, 0], "kind": labels})


thirds = np.digitize(X[:, 0], [-0.5, 0.5])
UNUSUAL = {
    "a chance for each of two classes": lambda: xgboost.XGBClassifier(
        n_estimators=3, objective="multi:softprob", num_class=2, n_jobs=1
    ).fit(X, y > 10),
    "classes that training never saw": lambda: catboost.CatBoostClassifier(
        classes_count=5, loss_function="MultiClass", **QUIET_CATBOOST
    ).fit(X, thirds + 1),
    "a category column that is all gaps": lambda: lightgbm.LGBMClassifier(
        n_estimators=3, **QUIET_LIGHTGBM
    ).fit(with_column(pd.Categorical([None] * 300)).assign(town=towns.town.astype("category")), y > 10),
    "labels that floats would merge": lambda: ensemble.HistGradientBoostingClassifier(max_iter=3).fit(
        with_column(pd.Categorical(2**60 + thirds)), y > 10
    ),
    "truth values among objects": lambda: ensemble.HistGradientBoostingClassifier(
        max_iter=3, categorical_features=[1]
    ).fit(with_column(thirds > 0).to_numpy(), y > 10),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_an_unusual_but_healthy_model_passes_the_comparison(name):
    report = verify(UNUSUAL[name](), "max", output=1)
    assert report.verdict == "proved"
    assert report.model.compared > 0


@pytest.mark.parametrize(
    ("field", "damaged"),
    [
        (r'"iteration_indptr":\[0', '"iteration_indptr":[-5'),
        (r'"size_leaf_vector":"1"', '"size_leaf_vector":"-5"'),
        (r'"sorted_idx":\[\d', '"sorted_idx":[1000000'),
        (r'"parents":\[(\d+),0', r'"parents":[\1,1000000'),
        (r'"id":0', '"id":1000000'),
        (r"num_cat=\d+", "num_cat=1000"),
        ("objective=regression", "objective=multiclass num_class:3000"),
    ],
)
def test_damage_that_would_crash_the_library_is_refused_first(field, damaged, tmp_path):
    frame = towns.astype({"town": "category"})
    if "=" in field:
        text = lightgbm.LGBMRegressor(**QUIET_LIGHTGBM).fit(frame, prices).booster_.model_to_string()
    else:
        model = xgboost.XGBRegressor(n_estimators=2, enable_categorical=True, n_jobs=1).fit(frame, prices)
        text = model.get_booster().save_raw("json").decode()
    (path := tmp_path / "model").write_text(re.sub(field, damaged, text, count=1))
    with pytest.raises(InputError, match="damaged"):
        read_model(path)


def test_a_subclass_that_changes_one_input_value_is_refused():
    class Sentinel(ensemble.RandomForestRegressor):
        def _validate_X_predict(self, X):
            return super()._validate_X_predict(np.where(np.equal(X, -1234.5), 50, X))

    model = Sentinel(3, max_depth=2, random_state=0).fit(X[:, :1], y)
    assert model.predict([[-1234.5]]) > model.predict([[0]])
    with pytest.raises(Unrepresentable, match="plain RandomForestRegressor"):
        verify(model, "increasing", 0)
