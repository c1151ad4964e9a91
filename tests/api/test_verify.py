"""`verify` on real models: each witness is replayed by the model's own library."""

import re
import signal
from functools import cache

import catboost
import lightgbm
import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import datasets, ensemble

from treelemma import InputError, models, read_model, verify
from treelemma.document import Figure
from treelemma.impl.search import branch_and_bound
from treelemma.impl.search.monotonicity import check_constraint
from treelemma.impl.search.rounding import Rounding

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
random = np.random.default_rng(0)
TOWNS = ["01", "Ely", "Rye", "Wells"]
PLAIN = pd.DataFrame({"size": random.normal(size=300), "the age": random.integers(-3, 9, 300) * 1.0})
MIXED = PLAIN.assign(town=pd.Categorical(random.choice(TOWNS, 300)))
MIXED.loc[::7, "the age"] = np.nan
NUMBER = PLAIN["size"] + np.sin(PLAIN["the age"]) + (MIXED.town == "01") + 2 * MIXED["the age"].isna()
NUMBER = (NUMBER + random.normal(size=300) / 2).to_numpy()
TARGETS = {
    "number": NUMBER,
    "count": np.exp(NUMBER / 2),
    "two": 1 * (NUMBER > 0.5),
    "three": np.digitize(NUMBER, [0, 1]),
}
XGBOOST = {"n_estimators": 8, "max_depth": 3, "n_jobs": 1, "enable_categorical": True}
LIGHTGBM = {"n_estimators": 8, "num_leaves": 6, "min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
CATBOOST = {"iterations": 8, "depth": 3, "silent": True, "thread_count": 1, "allow_writing_files": False}
CATBOOST |= {"cat_features": ["town"], "one_hot_max_size": 9}
FOREST = {"n_estimators": 6, "random_state": 0}
RECIPES = {
    "xgboost number": (xgboost.XGBRegressor(**XGBOOST), MIXED),
    "xgboost count": (xgboost.XGBRegressor(**XGBOOST, objective="count:poisson"), MIXED),
    "xgboost-dart number": (xgboost.XGBRegressor(**XGBOOST, booster="dart", rate_drop=0.3), MIXED),
    "xgboost-zero-missing number": (xgboost.XGBRegressor(**XGBOOST, missing=0), PLAIN),
    "xgboost two": (xgboost.XGBClassifier(**XGBOOST), MIXED),
    "xgboost three": (xgboost.XGBClassifier(**XGBOOST), MIXED),
    "lightgbm-zero-missing number": (lightgbm.LGBMRegressor(**LIGHTGBM, zero_as_missing=True), MIXED),
    "lightgbm-sqrt number": (lightgbm.LGBMRegressor(**LIGHTGBM, reg_sqrt=True), MIXED),
    "lightgbm-forest two": (
        lightgbm.LGBMClassifier(**LIGHTGBM, boosting_type="rf", subsample=0.6, subsample_freq=1),
        MIXED,
    ),
    "lightgbm three": (lightgbm.LGBMClassifier(**LIGHTGBM), MIXED),
    "lightgbm-one-versus-all three": (lightgbm.LGBMClassifier(**LIGHTGBM, objective="multiclassova"), MIXED),
    "catboost count": (catboost.CatBoostRegressor(**CATBOOST, loss_function="Poisson"), MIXED),
    "catboost two": (catboost.CatBoostClassifier(**CATBOOST), MIXED),
    "catboost three": (catboost.CatBoostClassifier(**CATBOOST), MIXED),
    "histogram number": (ensemble.HistGradientBoostingRegressor(max_iter=8, max_depth=3), MIXED),
    "histogram three": (ensemble.HistGradientBoostingClassifier(max_iter=4, max_depth=3), MIXED),
    "boosting two": (ensemble.GradientBoostingClassifier(**FOREST), PLAIN),
    "forest number": (ensemble.RandomForestRegressor(**FOREST, max_depth=4, n_jobs=2), MIXED.iloc[:, :2]),
    "forest-of-votes two": (ensemble.RandomForestClassifier(**FOREST), PLAIN),
    "forest three": (ensemble.RandomForestClassifier(**FOREST, max_depth=4), PLAIN),
    "reference three": (models.ForestClassifier(**FOREST, max_depth=3), PLAIN),
}


@cache
def fitted(name):
    model, X = RECIPES[name]
    return model.fit(X, TARGETS[name.split()[1]]), X


def frame(rows, like):
    """Witnesses name features as the model does, and LightGBM writes underscores for spaces."""
    table = pd.DataFrame([list(row.values()) for row in rows], columns=like.columns)
    if "town" in table and not set(table.town) <= {*TOWNS, None, np.nan}:
        return table.astype({"size": float, "the age": float})
    return table.astype(like.dtypes)


def every_cell(model, X, missing):
    """The library is asked about a value on each side of each threshold."""
    read, axes = read_model(model), []
    for place in range(2):
        cuts = read.thresholds(place)[np.abs(read.thresholds(place)) < 1e38]
        axes.append([*np.unique([0, 0.1, -0.1, *cuts, *np.nextafter(cuts, np.inf)]), *[np.nan] * missing])
    if "town" in X:
        axes.append(TOWNS + [None] * (missing and read.features[2].accepts_missing))
    return pd.MultiIndex.from_product(axes, names=X.columns).to_frame(index=False).astype(X.dtypes)


def answer(model, table, output):
    return model.predict(table) if output is None else model.predict_proba(table)[:, output]


@pytest.mark.parametrize("name", RECIPES)
def test_extremes_replay_and_hold_in_every_cell(name):
    model, X = fitted(name)
    can_miss = read_model(model).features[0].accepts_missing
    for query, missing, output in [("max", False, 1), ("min", can_miss, 1), ("max", can_miss, 0)]:
        output = output if hasattr(model, "classes_") and len(model.classes_) else None
        within = {"town": TOWNS} if name.startswith("catboost") else None
        report = verify(model, query, missing=missing, output=output, within=within)
        values = answer(model, every_cell(model, X, missing), output)
        assert report.verdict == "proved"
        assert report.lower <= float(getattr(values, query)()) <= report.upper < report.lower + 2e-4
        assert report.lower <= float(answer(model, frame([report.witness], X), output)[0]) <= report.upper


@pytest.mark.parametrize("name", RECIPES)
def test_refutations_show_in_the_library(name):
    model, X = fitted(name)
    output = 1 if name.endswith(("two", "three")) else None
    report = verify(model, "decreasing", "size", output=output, data=X)
    first, second = report.witness
    assert [key for key in first if first[key] != second[key]] == ["size"]
    before, after = answer(model, frame(report.witness, X), output)
    assert (report.verdict, first["size"] < second["size"], before < after) == ("refuted", True, True)
    assert report.predictions == pytest.approx((before, after), rel=1e-5)


@pytest.mark.parametrize("name", RECIPES)
def test_robustness_replays_and_nothing_nearer_changes(name):
    model, X = fitted(name)
    threshold, rows = None if name.endswith(("two", "three")) else float(model.predict(X).mean()), X[:8]
    report = verify(model, "robust", data=rows, scales={"the age": 4}, threshold=threshold)

    def decide(table):
        return model.predict(table).ravel() if threshold is None else model.predict(table) > threshold

    own, found = decide(rows), [row for row in report.rows if row.witness]
    assert report.verdict == "proved"
    assert len(found) > 2
    witnesses, starts = frame([row.witness for row in found], X), rows.iloc[[row.row for row in found]]
    assert (decide(witnesses) != decide(starts)).all()
    changes = np.abs(witnesses.iloc[:, :2].to_numpy() - starts.iloc[:, :2].to_numpy()) / [1, 4]
    assert np.nanmax(changes, axis=1).tolist() == [row.upper for row in found]
    nearer, radii = (
        rows.loc[rows.index.repeat(200)],
        np.repeat([min(row.lower, 9) for row in report.rows], 200),
    )
    shifts = np.random.default_rng(0).uniform(-1.5, 1.5, (len(nearer), 2)).clip(-0.999999, 0.999999)
    nearer.iloc[:, :2] += shifts * radii[:, None] * [1, 4]
    assert (decide(nearer) == own.repeat(200)).all()


@pytest.mark.parametrize("name", ["xgboost two", "xgboost count"])
def test_a_replay_brackets_xgboost_closely_despite_its_base(name):
    model, X = fitted(name)
    read = read_model(model)
    rounding, rows = Rounding(read), read.encode(X)
    scores = read.scores(rows)
    doubts = np.array([rounding.replay_error_at(*pair) for pair in zip(rows, scores, strict=True)])
    assert (np.abs(scores[:, 0] - model.predict(X, output_margin=True)) <= doubts[:, 0]).all()
    assert doubts.max() < rounding.replay_error / 10


def test_ties_in_a_forest_are_settled_in_any_order_of_sums():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    model = ensemble.RandomForestClassifier(4, n_jobs=2, random_state=0).fit([*X, X[0]], [*y, 1 - y[0]])
    read = read_model(model)
    assert not Rounding(read).is_exact
    assert (read.scores(X[1:150])[:, 0] == 0.5).any()
    report = verify(read, "robust", data=X[1:150], standardize=True)
    assert sum(row.reason is not None for row in report.rows) <= 2
    found = [row for row in report.rows if row.witness]
    assert (
        model.predict([list(row.witness.values()) for row in found]) != [row.decision for row in found]
    ).all()


DIABETES = datasets.load_diabetes(return_X_y=True)
SIGNS = [0, 0, 1, 0, 0, 0, -1, 0, 0, 0]
GRADES = np.digitize(DIABETES[1], [100, 200])
KEPT = {
    "xgboost": (
        xgboost.XGBRegressor(n_estimators=40, monotone_constraints=tuple(SIGNS), n_jobs=1),
        DIABETES[1],
    ),
    "xgboost three": (
        xgboost.XGBClassifier(n_estimators=5, monotone_constraints=tuple(SIGNS), n_jobs=1),
        GRADES,
    ),
    "lightgbm": (lightgbm.LGBMClassifier(monotone_constraints=SIGNS, verbose=-1, n_jobs=1), GRADES > 0),
    "catboost": (
        catboost.CatBoostRegressor(30, monotone_constraints=SIGNS, silent=True, allow_writing_files=False),
        DIABETES[1],
    ),
    "histogram": (ensemble.HistGradientBoostingRegressor(max_iter=20, monotonic_cst=SIGNS), DIABETES[1]),
    "forest": (ensemble.RandomForestClassifier(**FOREST, monotonic_cst=SIGNS), GRADES > 0),
}


@pytest.mark.parametrize("name", KEPT)
def test_kept_constraints_are_proved(name):
    model = read_model(KEPT[name][0].fit(DIABETES[0], KEPT[name][1]))
    assert model.settings.monotone == {2: 1, 6: -1}
    for feature, direction in model.settings.monotone.items():
        assert check_constraint(model, feature, direction, seconds=60).verdict == "proved"
        assert check_constraint(model, feature, -direction, seconds=60).verdict == "refuted"
    options = {"output": 0, "raw": True} if name.endswith("three") else {}
    assert verify(model, "increasing", 2, **options).verdict == "proved"


def test_quantile_loss_breaks_its_constraint(xgboost_version):
    options = {"objective": "reg:quantileerror", "quantile_alpha": 0.5, "monotone_constraints": tuple(SIGNS)}
    model = xgboost.XGBRegressor(**options, n_estimators=30, n_jobs=1).fit(*DIABETES)
    found = check_constraint(read_model(model), 2, 1, seconds=60)
    if xgboost_version >= (3, 4):  # Which mended it.
        assert found.verdict == "proved"
        return
    before, after = model.predict(found.rows)
    assert found.rows[0, 2] < found.rows[1, 2]
    assert found.values == (before, after)
    assert before > after


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verify")
    fitted("xgboost number")[0].save_model(folder / "number.json")
    fitted("lightgbm three")[0].booster_.save_model(folder / "three.txt")
    noise = np.random.default_rng(0).random((2000, 21))
    hard = xgboost.XGBRegressor(n_estimators=150, max_depth=7, n_jobs=1).fit(noise[:, 1:], noise[:, 0])
    hard.save_model(folder / "hard.ubj")
    MIXED[:40].assign(y=1).iloc[:, ::-1].to_csv(folder / "rows.csv", index=False)
    MIXED[MIXED.town == "01"][:3].to_csv(folder / "digits.csv", index=False)
    return folder


@pytest.fixture
def command(cli, files):
    def run(model, *words):
        ran = cli("verify", files / model, *words)
        return ran.code, ran.json if "--json" in words else ran.out + ran.err

    return run


def test_command_bounds_within_ranges(command, files):
    code, result = command("number.json", "min", "--within", "size=0.5:", "town=01,Rye", "--json")
    assert (code, result["schema_version"], list(result["witness"])) == (0, 1, list(MIXED))
    assert result["witness"]["size"] >= 0.5
    assert result["witness"]["town"] in {"01", "Rye"}
    assert result["lower"] > command("number.json", "min", "--json")[1]["upper"]
    assert "allows for rounding" in command("number.json", "max", "--html", files / "page.html")[1]
    assert "witness" in (files / "page.html").read_text()


def test_command_refutes_and_proves(command):
    code, result = command("number.json", "decreasing", "size", "--json")
    assert (code, result["verdict"], len(result["witness"])) == (1, "refuted", 2)
    assert "rises by" in command("number.json", "decreasing", "size")[1]
    code, text = command("number.json", "decreasing", "size", "--within", "size=50:60")
    assert (code, "\nproved · Yes:" in text, "size is from 50 to 60" in text) == (0, True, True)


def test_command_measures_rows_as_python_does(command, files):
    model = fitted("lightgbm three")[0]
    for table, rows in (("rows.csv", MIXED[:40]), ("digits.csv", MIXED[MIXED.town == "01"][:3])):
        code, result = command("three.txt", "robust", "--data", files / table, "--json")
        live = verify(model, "robust", data=rows).to_json()
        assert (code, result | {"model": None}) == (
            0,
            live | {"model": None},
        )  # Only a file has a file's hash.
        assert [row["decision"] for row in result["rows"]] == model.predict(rows).tolist()
    assert "Rows count from 0" in command("three.txt", "robust", "--data", files / "rows.csv")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["max", "--within", "size"], "NAME=LO:HI"),
        (["increasing", "size", "town"], "one at a time"),
        (["increasing", "a=b", "--within", "size=1"], "no feature 'a=b'"),
        (["max", "--scale", "size=1"], "max does not take --scale."),
        (["robust"], "with --data."),
    ],
)
def test_command_refuses_bad_words(command, words, message):
    code, text = command("number.json", *words)
    assert (code, message in text) == (2, True)


def drawn(report):
    """The lines of the report's figure."""
    blocks = [inner for block in report.document().body for inner in getattr(block, "blocks", [block])]
    (figure,) = [block for block in blocks if isinstance(block, Figure)]
    figure.draw(axes := matplotlib.figure.Figure().subplots())
    return [line.get_xydata() for line in axes.lines]


@pytest.mark.parametrize("query", ["increasing", "decreasing"])
def test_the_picture_of_a_breach_is_the_librarys_own_steps(query):
    model, X = fitted("xgboost two")
    report = verify(model, query, "the age", output=0, within={"the age": (-2, None)})
    steps, marked = drawn(report)
    middles = (steps[1:, 0] + steps[:-1, 0])[is_wide := np.diff(steps[:, 0]) > 0] / 2
    rows = frame([report.witness[0] | {"the age": age} for age in middles], X)
    assert steps[:-1, 1][is_wide] == pytest.approx(answer(model, rows, 0), abs=1e-6)
    assert steps[0, 0] >= -2
    assert marked[[0, -1], 0].tolist() == [row["the age"] for row in report.witness]
    assert tuple(marked[[0, -1], 1]) == pytest.approx(report.predictions)


@pytest.mark.parametrize("grades", ["abcd", "abc", "bcd", "bd"])
def test_the_picture_gives_each_ordered_category_one_step(grades):
    rows = pd.DataFrame({"grade": pd.Categorical(list("abcd") * 30, ordered=True)})
    model = lightgbm.LGBMRegressor(**LIGHTGBM).fit(rows, [1, 3, 0, 2] * 30)
    steps, _ = drawn(verify(model, "increasing", "grade", within={"grade": list(grades)}))
    assert np.diff(steps[:, 0]).tolist() == [1] * len(grades)
    assert steps[:-1, 1] == pytest.approx(model.predict(rows[:4])[rows.grade[:4].isin(list(grades))])


def test_the_picture_of_distances_counts_the_rows():
    report = verify(fitted("xgboost two")[0], "robust", data=MIXED[:30])
    (line,) = drawn(report)
    distances = sorted(row.upper for row in report.rows if row.witness)
    assert line[1:-1].tolist() == [[distance, count] for count, distance in enumerate(distances, 1)]
    half = float(re.search(r"half of the 30 rows, it is (\S+) or less", " ".join(str(report).split()))[1])
    assert distances[14] <= half == pytest.approx(distances[14], rel=1e-6)


def test_a_report_names_its_files_and_limits_but_no_path(command, files):
    words = "--data", files / "rows.csv", "--within", "size=:2", "town=Ely,Rye", "--html", files / "near.html"
    for text in (command("three.txt", "robust", *words)[1], (files / "near.html").read_text()):
        assert str(files) not in text
        assert all(part in text for part in ("three.txt", "rows.csv", "size is 2 or less", "is Ely or Rye"))


def test_standard_input_is_not_named_as_a_file(files, monkeypatch):
    monkeypatch.setattr("treelemma.tables._content", lambda path: (files / "rows.csv").read_bytes())
    assert not dict(verify(files / "three.txt", "robust", data="-").document().about)["Table"]


def test_options_that_are_left_unset_are_taken_but_unknown_ones_are_not():
    model = fitted("boosting two")[0]
    assert verify(model, "max", threshold=None, standardize=False).verdict == "proved"
    with pytest.raises(TypeError, match="treshold"):
        verify(model, "max", treshold=1)


def test_no_other_decision_is_an_infinite_distance():
    report = verify(fitted("xgboost number")[0], "robust", data=MIXED[:1], threshold=99)
    assert (report.rows[0].lower, report.rows[0].witness, report.exit_code) == (np.inf, None, 0)
    assert report.to_json()["rows"][0]["lower"] is None
    assert "no allowed change" in report._repr_html_()


def test_a_time_out_is_undecided(command, files):
    code, result = command("hard.ubj", "max", "--seconds", 0.05, "--json")
    model = xgboost.XGBRegressor()
    model.load_model(files / "hard.ubj")
    assert (code, result["verdict"]) == (3, "undecided")
    assert result["lower"] == model.predict([list(result["witness"].values())])[0] < result["upper"]
    report = verify(model, "robust", data=np.full((3, 20), 0.5), threshold=2, seconds=1e-6)
    assert [(row.lower, row.upper, row.reason) for row in report.rows] == [(0, np.inf, "time")] * 3
    assert "undecided · For 3 of 3 rows, the distance is not settled" in str(report)
    kept = KEPT["catboost"][0].fit(*DIABETES)
    assert verify(kept, "increasing", 2, seconds=1e-6).exit_code == 3


def test_ctrl_c_stops_the_search(files):
    def interrupt(label, done, total):
        looks.append(done)
        if len(looks) == 10:
            signal.raise_signal(signal.SIGINT)

    looks = []
    with pytest.raises(KeyboardInterrupt):
        verify(files / "hard.ubj", "max", progress=interrupt)
    assert len(looks) == 10


@pytest.mark.parametrize(
    ("name", "question", "options", "message"),
    [
        ("xgboost number", ["maxi"], {}, "Did you mean max"),
        ("xgboost number", ["increasing"], {}, "Name the feature"),
        ("xgboost number", ["max", "size"], {}, "takes no feature"),
        ("xgboost number", ["increasing", "sise"], {}, "Did you mean 'size'"),
        ("xgboost number", ["increasing", "town"], {}, "no order"),
        ("xgboost number", ["max"], {"within": {"size": (2, 1)}}, "lower end first"),
        ("xgboost number", ["max"], {"within": {"size": "1:nan"}}, "Give a number"),
        ("xgboost number", ["max"], {"within": {"size": "1:2:3"}}, "LO:HI"),
        ("xgboost number", ["max"], {"within": {"town": ["Ryde"]}}, "no category 'Ryde'"),
        ("xgboost number", ["max"], {"within": {"town": []}}, "one or more"),
        ("xgboost number", ["max"], {"seconds": 0}, "`seconds=` is 0"),
        ("xgboost number", ["max"], {"threshold": 1}, "does not take `threshold=`"),
        ("xgboost number", ["increasing", "size"], {"standardize": True}, "does not take `standardize=`"),
        ("xgboost two", ["robust"], {"data": MIXED, "output": 0}, "does not take `output=`"),
        ("xgboost two", ["robust"], {"data": MIXED, "missing": True}, "does not take `missing=`"),
        ("xgboost number", ["robust"], {}, "`data=`"),
        ("xgboost number", ["robust"], {"data": MIXED}, "`threshold=`"),
        ("xgboost two", ["robust"], {"data": PLAIN}, "no column 'town'"),
        ("xgboost two", ["robust"], {"data": MIXED.assign(size=np.inf)}, "no distance"),
        ("xgboost two", ["robust"], {"data": MIXED, "scales": {"size": -1}}, "0 or more"),
        ("xgboost three", ["max"], {}, "class with `output=`"),
        ("xgboost three", ["max"], {"output": 3}, "no class 3"),
        ("boosting two", ["max"], {"missing": True}, "rejects missing"),
        ("boosting two", ["max"], {"within": {"size": (1e39, None)}}, "holds no value"),
        ("catboost count", ["max"], {}, "only as hashes"),
    ],
)
def test_bad_input(name, question, options, message):
    with pytest.raises(InputError, match=message):
        verify(fitted(name)[0], *question, **options)


def test_labels_that_are_new_to_the_model_are_named():
    rows = pd.DataFrame({"Colour": pd.Categorical(["Red", "Blue"] * 20), "size": np.arange(40.0)})
    model = lightgbm.LGBMClassifier(n_estimators=3, min_child_samples=2, verbose=-1).fit(
        rows, rows["size"] > 20
    )
    report = verify(model, "robust", data=rows[:2].assign(Colour=["Green", "Red"]))
    assert report.unseen == {"Colour": ["Green"]}
    assert "never saw Green" in str(report)
    with pytest.raises(InputError, match="its category 'Red'"):
        verify(model, "robust", data=rows[:1].assign(Colour="red"))
    assert verify(model, "increasing", "SIZE").feature == "size"


def test_a_new_label_may_change_though_it_is_routed_as_missing():
    rows = pd.DataFrame({"colour": pd.Categorical(["Red", "Blue"] * 50), "size": np.arange(100.0)})
    model = lightgbm.LGBMClassifier(**LIGHTGBM).fit(rows, rows.colour == "Red")
    asked = rows[:2].assign(colour=pd.Categorical(["Green", None]))
    new, missing = verify(model, "robust", data=asked, scales={"colour": 2}).rows
    assert (new.lower, new.upper, new.changed) == (0.5, 0.5, ("colour",))
    assert model.predict(frame([new.witness], rows)) != model.predict(asked)[0]
    assert (missing.lower, missing.witness) == (np.inf, None)
    assert verify(model, "robust", data=asked).rows[0].lower == np.inf


def test_one_versus_all_scores_that_give_equal_probabilities_prove_nothing():
    """Training diverges at this rate, and LightGBM takes the first of the classes whose probability is 1."""
    random = np.random.default_rng(2)
    X, y = random.normal(size=(200, 2)).round(1), random.integers(3, size=200)
    options = {"n_estimators": 30, "learning_rate": 3, "num_leaves": 8, "min_child_samples": 2}
    model = lightgbm.LGBMClassifier(**LIGHTGBM | options, objective="multiclassova").fit(X, y)
    report, own = verify(model, "robust", data=X[:50]), model.predict(X)
    assert report.verdict == "undecided"
    assert {row.reason for row in report.rows} == {None, "rounding"}
    for row in report.rows:
        assert not row.witness or model.predict([list(row.witness.values())]) != own[row.row]
        near = X[row.row] + min(row.lower, 9) * random.uniform(-1.5, 1.5, (100, 2)).clip(-0.999, 0.999)
        assert not row.lower or (model.predict(near) == row.decision).all()


def test_the_scope_leaves_out_categories_that_the_model_never_saw():
    assert verify(fitted("xgboost number")[0], "max").scope == "all finite inputs with known categories"
    assert verify(fitted("boosting two")[0], "max").scope == "all finite inputs"


def test_sums_that_may_overflow_are_refused():
    model = ensemble.RandomForestRegressor(300).fit([[0], [1]], [1e306, 1e306])
    with pytest.raises(InputError, match="may overflow"):
        verify(model, "max")


@pytest.mark.parametrize(
    ("limit", "message"), [("MOST_NODES", "verify takes 20"), ("MOST_BUFFERED", "over 20 leaves")]
)
def test_limits(monkeypatch, limit, message):
    monkeypatch.setattr(branch_and_bound, limit, 20)
    with pytest.raises(InputError, match=message):
        verify(fitted("xgboost number")[0], "max")
