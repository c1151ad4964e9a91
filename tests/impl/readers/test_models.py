"""What a model stores beside its trees: counts, gains, ties, settings and bags; and which models are refused."""

import json
import pickle
from copy import deepcopy

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble as forests
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from treelemma import InputError, models, read_model
from treelemma.impl.ensemble.errors import LINEAR_LEAVES, OWN_PREDICTION, Unrepresentable


def test_a_tree_ten_thousand_levels_deep(named_case, tmp_path):
    depth, path = 10_000, tmp_path / "deep.json"
    named_case("xgboost").model.get_booster()[:1].save_model(path)
    document, size = json.loads(path.read_bytes()), 2 * depth + 1
    (tree,) = document["learner"]["gradient_booster"]["model"]["trees"]
    tree |= {
        name: tree[name][:1] * size
        for name in ("default_left", "loss_changes", "split_indices", "split_type", "sum_hessian")
    }
    # Split k lies at 2k and has the threshold k; the leaf on its left holds k.
    tree["left_children"] = [-1 if node % 2 or node == size - 1 else node + 1 for node in range(size)]
    tree["right_children"] = [-1 if left < 0 else left + 1 for left in tree["left_children"]]
    tree["split_conditions"], tree["tree_param"]["num_nodes"] = [node // 2 for node in range(size)], str(size)
    path.write_text(json.dumps(document))
    deep = read_model(path)
    assert deep.nodes.tree_depths.tolist() == [depth]
    rows = np.repeat([[-1], [4321.5], [1e9]], 5, axis=1)
    assert deep.nodes.value[deep.leaves(rows)].ravel().tolist() == [0, 4322, depth]


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("sklearn-extra", "count"),
        ("sklearn-hist-frame", "count"),
        ("lightgbm-frame", "count"),
        ("xgboost-pruned", "weight"),
        ("catboost-three", "weight"),
        ("catboost", "weight"),
    ],
)
def test_stored_counts_are_the_training_rows(named_case, name, stored):
    ensemble = read_model(named_case(name).model)
    nodes = ensemble.nodes
    reached = np.bincount(ensemble.leaves(ensemble.encode(named_case(name).X)).ravel(), minlength=len(nodes))
    np.testing.assert_array_equal(getattr(nodes, stored)[nodes.is_leaf], reached[nodes.is_leaf])


def test_gains_give_the_libraries_importances(named_case):
    model = named_case("sklearn-tree").model
    gains = read_model(model).gains()
    assert gains / gains.sum() == pytest.approx(model.feature_importances_)
    model = named_case("lightgbm").model
    assert read_model(model).gains() == pytest.approx(model.booster_.feature_importance("gain"), rel=1e-4)
    model = named_case("xgboost-pruned").model
    theirs = model.get_booster().get_score(importance_type="total_gain")
    assert read_model(model).gains() == pytest.approx([theirs.get(f"f{k}", 0) for k in range(5)], rel=1e-4)


def test_deleted_nodes_are_dropped(named_case):
    model = named_case("xgboost-pruned").model
    trees = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    reachable = [dump.count("leaf=") for dump in model.get_booster().get_dump()]
    assert read_model(model).nodes.leaf_counts.tolist() == reachable
    assert sum(reachable) < sum(tree["left_children"].count(-1) for tree in trees)


def test_a_booster_does_not_stop_early(named_case, data):
    model = named_case("xgboost-stopped").model
    booster = read_model(model.get_booster())
    assert read_model(model).tree_count == model.best_iteration + 1 < booster.tree_count
    np.testing.assert_array_equal(booster.predict(data.X), model.get_booster().inplace_predict(data.X))


@pytest.mark.parametrize("margin", [-1e-7, 0, 8e-8, 1e-7])
def test_xgboost_ties(data, margin):
    model = xgboost.XGBClassifier(n_estimators=1, learning_rate=0, n_jobs=1).fit(data.X, data.two)
    theirs = model.predict(data.X[:1], base_margin=[margin])
    assert read_model(model).scoring.decide(np.array([[margin]])) == theirs


@pytest.mark.parametrize(
    ("model", "chosen"),
    [
        (forests.GradientBoostingClassifier(n_estimators=1), 1),
        (forests.HistGradientBoostingClassifier(max_iter=1), 0),
        (forests.ExtraTreesClassifier(1), 0),
        (lightgbm.LGBMClassifier(n_estimators=1, verbose=-1, n_jobs=1), 0),
    ],
)
def test_ties(model, chosen):
    X = np.zeros((4, 1))
    assert read_model(model.fit(X, [0, 1, 0, 1])).predict(X)[0] == model.predict(X)[0] == chosen


@pytest.mark.parametrize(
    "model",
    [forests.HistGradientBoostingClassifier(max_iter=1), lightgbm.LGBMClassifier(verbose=-1, n_jobs=1)],
)
def test_one_class(data, model):
    assert set(read_model(model.fit(data.X, ["only"] * len(data.X))).predict(data.X)) == {"only"}


def test_declared_settings(data):
    signs = [1, 0, -1, 0, 0]
    for model, least in [
        (forests.RandomForestRegressor(2, max_depth=3, min_samples_leaf=0.1, monotonic_cst=signs), 24),
        (forests.HistGradientBoostingRegressor(max_iter=2, max_depth=3, monotonic_cst=signs), 20),
        (
            xgboost.XGBRegressor(n_estimators=2, max_depth=3, monotone_constraints=tuple(signs), n_jobs=1),
            None,
        ),
        (
            lightgbm.LGBMRegressor(
                n_estimators=2, max_depth=3, monotone_constraints=signs, verbose=-1, n_jobs=1
            ),
            20,
        ),
        (
            catboost.CatBoostRegressor(
                2, depth=3, monotone_constraints=signs, silent=True, allow_writing_files=False
            ),
            1,
        ),
    ]:
        settings = read_model(model.fit(data.X, data.y)).settings
        assert (settings.max_depth, settings.min_leaf, settings.monotone) == (3, least, {0: 1, 2: -1})


def test_catboost_constraints_follow_their_feature_past_categories(data):
    options = {"cat_features": ["town", "zone"], "one_hot_max_size": 9, "allow_writing_files": False}
    model = catboost.CatBoostRegressor(2, monotone_constraints={"the count": -1}, silent=True, **options)
    assert read_model(model.fit(data.frame, data.y)).settings.monotone == {2: -1}


class Logistic:
    slope = 1  # CatBoost does not stop to compile a loss that uses `self`.

    def calc_ders_range(self, scores, targets, weights):
        chances = 1 / (1 + np.exp(-self.slope * np.array(scores)))
        return list(zip(np.array(targets) - chances, chances * (chances - 1), strict=True))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("kind", "metric"), [(catboost.CatBoostClassifier, "Logloss"), (catboost.CatBoostRegressor, "RMSE")]
)
def test_catboost_with_a_loss_of_its_own(data, kind, metric):
    model = kind(2, loss_function=Logistic(), eval_metric=metric, silent=True, allow_writing_files=False)
    model.fit(data.X, data.two)
    assert read_model(model).predict(data.X) == pytest.approx(model.predict(data.X))


def test_an_xgboost_regressor_that_predicts_classes(data, tmp_path):
    model = xgboost.XGBRegressor(n_estimators=2, objective="multi:softmax", num_class=3, n_jobs=1)
    model.fit(data.X, data.three).save_model(tmp_path / "model.json")
    for source in (model, tmp_path / "model.json"):
        np.testing.assert_array_equal(read_model(source).predict(data.X), model.predict(data.X))


@pytest.mark.parametrize(
    ("model", "construct"),
    [
        (xgboost.XGBClassifier(objective="count:poisson"), "count:poisson"),
        (lightgbm.LGBMClassifier(objective="poisson", verbose=-1), "poisson"),
        (lightgbm.LGBMClassifier(pred_early_stop=True, verbose=-1), "pred_early_stop"),
    ],
)
def test_classes_that_are_chosen_in_another_way_are_refused(data, model, construct):
    with pytest.raises(Unrepresentable, match=construct):
        read_model(model.set_params(n_estimators=1, n_jobs=1).fit(data.X, data.two))


def test_a_reloaded_xgboost_model_declares_nothing(data, tmp_path):
    for depth in (3, 6, 9):
        model = xgboost.XGBRegressor(n_estimators=2, max_depth=depth, n_jobs=1).fit(data.X, data.y)
        assert read_model(model).settings.max_depth == depth
        model.save_model(tmp_path / "model.json")
        loaded = xgboost.Booster(model_file=tmp_path / "model.json")
        assert not read_model(loaded).settings.known
    loaded.eval(xgboost.DMatrix(data.X, data.y))
    assert not read_model(loaded).settings.known
    light = xgboost.XGBClassifier(n_estimators=2, min_child_weight=0, n_jobs=1).fit(data.X, data.three == 1)
    loaded = xgboost.Booster(model_file=light.get_booster().save_raw())
    loaded.eval(xgboost.DMatrix(data.X, data.two))
    assert not read_model(loaded).settings.known


@pytest.mark.parametrize("name", ["sklearn-forest", "sklearn-bagging"])
def test_bootstrap_counts_fill_the_leaves_as_stored(named_case, name):
    case = named_case(name)
    ensemble = read_model(case.model)
    nodes, counts = ensemble.nodes, np.array(list(ensemble.bags.counts()))
    drawn = np.bincount(ensemble.leaves(case.X).T.ravel(), counts.ravel(), len(nodes))
    assert counts.sum(axis=1).tolist() == [ensemble.bags.draws] * ensemble.tree_count
    np.testing.assert_array_equal(drawn[nodes.is_leaf], nodes.weight[nodes.is_leaf])


def test_bootstrap_counts_are_refused_after_a_warm_start(data):
    forest = forests.RandomForestRegressor(2, warm_start=True, random_state=0).fit(data.X, data.y)
    forest.set_params(n_estimators=4).fit(data.X[:100], data.y[:100])
    with pytest.raises(InputError, match="warm_start"):
        list(read_model(forest).bags.counts())


def test_linear_leaves_are_refused_by_name_but_still_route(data):
    model = lightgbm.LGBMRegressor(n_estimators=3, linear_tree=True, verbose=-1, n_jobs=1).fit(
        data.X[:, :2], data.y
    )
    with pytest.raises(Unrepresentable, match="linear_tree") as refusal:
        read_model(model)
    partition = refusal.value.partition
    assert refusal.value.construct == LINEAR_LEAVES
    np.testing.assert_array_equal(
        partition.apply(data.X[:, :2]), model.predict(data.X[:, :2], pred_leaf=True)
    )
    assert np.isnan(partition.predict(data.X[:, :2])).all()


class Renamed(DecisionTreeRegressor):
    pass


class Shifted(DecisionTreeRegressor):
    def predict(self, X, check_input=True):
        return super().predict(X) + 1


@pytest.mark.parametrize(
    ("model", "construct"),
    [
        (Shifted(), OWN_PREDICTION),
        (forests.BaggingRegressor(Shifted()), OWN_PREDICTION),
        (forests.BaggingRegressor(LinearRegression()), "not trees"),
        (forests.GradientBoostingRegressor(n_estimators=1, init=LinearRegression()), "initial estimator"),
        (make_pipeline(DecisionTreeRegressor()), r"pipeline\[-1\]"),
        (xgboost.XGBRegressor(n_estimators=1, booster="gblinear", n_jobs=1), "linear booster"),
        (models.LinearLeafRegressor(), LINEAR_LEAVES),
        (models.SoftTreeRegressor(), "soft splits"),
        (models.TrendRegressor(1), "linear trend"),
    ],
)
def test_what_is_not_a_sum_of_leaves_is_refused(data, model, construct):
    with pytest.raises(Unrepresentable, match=construct):
        read_model(model.fit(data.X[:, :2], data.y))


def test_a_plain_subclass_is_read(data):
    assert read_model(Renamed().fit(data.X, data.y)).estimator == "Renamed"


@pytest.mark.parametrize("name", ["sklearn-forest", "xgboost", "lightgbm", "catboost", "reference-tree"])
def test_an_unfitted_model(named_case, name):
    with pytest.raises(InputError, match="Fit it"):
        read_model(type(named_case(name).model)())


@pytest.mark.parametrize("other", [None, np.zeros(2), LinearRegression(), DecisionTreeRegressor])
def test_other_objects(other):
    with pytest.raises(InputError, match=r"No reader|not a tree model"):
        read_model(other)


def test_reading_leaves_the_model_alone(named_case, data):
    for name in ("sklearn-tree", "sklearn-hist", "reference-honest"):
        model = deepcopy(named_case(name).model)
        before = pickle.dumps(model)
        read_model(model).predict(data.X)
        assert pickle.dumps(model) == before


def test_catboost_classes(data):
    def fit(y, **options):
        return catboost.CatBoostClassifier(3, silent=True, allow_writing_files=False, **options).fit(
            data.X, y
        )

    gaps, summed = (
        fit(2 * data.three, classes_count=6),
        catboost.to_classifier(catboost.sum_models([fit(data.two)] * 2)),
    )
    bare = fit(data.words)
    del bare.get_metadata()["params"]
    for model in (gaps, summed, bare):
        np.testing.assert_array_equal(read_model(model).predict(data.X), model.predict(data.X).ravel())
    assert not read_model(bare).settings.known
    several = fit(np.column_stack([data.two, data.three == 1]), loss_function="MultiLogloss")
    assert read_model(several).predict(data.X) == pytest.approx(several.predict_proba(data.X))


def test_catboost_uncertainty_is_refused(data):
    model = catboost.CatBoostRegressor(
        1, loss_function="RMSEWithUncertainty", silent=True, allow_writing_files=False
    )
    with pytest.raises(Unrepresentable, match="variance"):
        read_model(model.fit(data.X, data.y))


def test_lightgbm_zeros_that_are_missing_in_some_trees_are_refused(named_case, data):
    model = lightgbm.LGBMRegressor(n_estimators=3, zero_as_missing=True, verbose=-1, n_jobs=1)
    model.fit(data.X, -data.y, init_model=named_case("lightgbm").model)
    with pytest.raises(Unrepresentable, match="some trees only"):
        read_model(model)


@pytest.mark.parametrize("share", [0.9, 1.0])
def test_whether_rows_were_subsampled(data, share):
    for model in (
        forests.GradientBoostingRegressor(),
        xgboost.XGBRegressor(n_jobs=1),
        lightgbm.LGBMRegressor(subsample_freq=1, verbose=-1, n_jobs=1),
        catboost.CatBoostRegressor(silent=True, allow_writing_files=False),
    ):
        model.set_params(n_estimators=1, subsample=share).fit(data.X, data.y)
        assert read_model(model).settings.subsampled == (share < 1)


def test_one_versus_all_chances_that_tie_at_one():
    X, y = np.arange(60.0)[:, None], np.arange(60) // 20
    model = lightgbm.LGBMClassifier(objective="multiclassova", n_estimators=1, verbose=-1).fit(X, y)
    for tree, value in enumerate((40, 50, 60)):
        for leaf in range(model.booster_.dump_model()["tree_info"][tree]["num_leaves"]):
            model.booster_.set_leaf_output(tree, leaf, value)
    assert read_model(model).predict(X).tolist() == model.predict(X).tolist() == [0] * 60
