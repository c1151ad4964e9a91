"""No verdict is given about a model that we read otherwise than its library does."""

import hashlib
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from treelemma import InputError, audit_model, read_model, verify
from treelemma.impl.ensemble import comparison
from treelemma.impl.ensemble.comparison import LibraryComparison, Mismatch
from treelemma.impl.ensemble.scoring import Link
from treelemma.impl.readers import reading

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")


@pytest.fixture(autouse=True)
def unknown_private_methods(monkeypatch):
    """These tests are of the comparison, which must catch what no reader refuses by name."""
    monkeypatch.setattr(reading, "ON_THE_WAY", frozenset())


def test_every_model_agrees_with_its_library_live_and_from_each_file(case, tmp_path):
    sources = [case.model]
    for form, save in case.save.items():
        save(str(path := tmp_path / f"model.{form}"))
        sources.append(path)
    for source in sources:
        is_stopped_file = source is not case.model and getattr(case.model, "early_stopping_rounds", None)
        ensemble = read_model(source, **{"rounds": "best"} if is_stopped_file else {}, data=case.X)
        comparison = LibraryComparison(ensemble)
        probed = comparison.facts().compared
        comparison.on_sample_of(ensemble.encode(case.X))
        assert comparison.facts().compared == probed + len(case.X) > len(case.X)


@pytest.mark.parametrize(
    "name", ["sklearn-forest", "xgboost-frame", "lightgbm-ordered", "sklearn-hist-frame"]
)
def test_the_probes_reach_every_node_that_training_did(name, named_case):
    case = named_case(name)
    ensemble = read_model(case.model, data=case.X)
    reached = [
        set(ensemble.leaves(rows).ravel()) for rows in (ensemble.encode(case.X), comparison.probes(ensemble))
    ]
    assert reached[0] <= reached[1]


def test_a_large_model_gets_no_more_probes_than_the_budget(named_case, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_ROWS", 200)
    assert 200 < len(comparison.probes(read_model(named_case("sklearn-tree").model))) <= 250


def with_nodes(ensemble, **arrays):
    return replace(ensemble, nodes=replace(ensemble.nodes, **arrays))


def one_changed(array, place, change):
    array = array.copy()
    array[place] = change(array[place])
    return array


def last_split(ensemble):
    return np.flatnonzero(np.abs(ensemble.nodes.threshold) < 1e3)[-1]


MISREADS = {
    "one threshold a float too high": lambda e: with_nodes(
        e, threshold=one_changed(e.nodes.threshold, last_split(e), lambda t: np.nextafter(t, np.inf))
    ),
    "one threshold a float too low": lambda e: with_nodes(
        e, threshold=one_changed(e.nodes.threshold, last_split(e), lambda t: np.nextafter(t, -np.inf))
    ),
    "one gap sent the other way": lambda e: with_nodes(
        e, missing_left=one_changed(e.nodes.missing_left, e.nodes.roots[-1], np.logical_not)
    ),
    "one leaf's value": lambda e: with_nodes(e, value=one_changed(e.nodes.value, -1, lambda v: v + 1e-3)),
    "the base": lambda e: replace(e, scoring=replace(e.scoring, base=e.scoring.base + 1e-3)),
    "the link": lambda e: replace(e, scoring=replace(e.scoring, link=Link("softplus"))),
    "zero taken for a gap": lambda e: replace(
        e, features=tuple(replace(each, missing_range=(0.0, 0.0)) for each in e.features)
    ),
}


@pytest.mark.parametrize("misread", MISREADS)
@pytest.mark.parametrize("name", ["sklearn-extra", "xgboost", "lightgbm", "catboost-depthwise"])
def test_a_planted_misread_is_refused_with_its_row(name, misread, named_case):
    wrong = MISREADS[misread](read_model(named_case(name).model))
    with pytest.raises(InputError, match=r"For the row \w+ = .* and ours is"):
        verify(wrong, "max", output=0)


@pytest.mark.parametrize("name", ["xgboost-frame", "lightgbm-frame", "sklearn-hist-frame"])
def test_a_misread_set_of_categories_is_refused(name, named_case):
    ensemble = read_model(named_case(name).model, data=named_case(name).X)
    sets = replace(ensemble.nodes.sets, codes=one_changed(ensemble.nodes.sets.codes, 0, lambda code: 9))
    with pytest.raises(Mismatch, match="town = '"):
        LibraryComparison(with_nodes(ensemble, sets=sets))


def test_misread_classes_are_refused(named_case):
    ensemble = read_model(named_case("sklearn-forest").model)
    with pytest.raises(Mismatch, match="its own class is '"):
        LibraryComparison(
            replace(ensemble, scoring=replace(ensemble.scoring, classes=ensemble.scoring.classes[::-1]))
        )


class Doubling(RandomForestClassifier):
    def _validate_X_predict(self, X):
        return super()._validate_X_predict(2 * np.asarray(X))


@pytest.mark.parametrize("job", [lambda model: verify(model, "max"), audit_model], ids=["verify", "audit"])
def test_a_subclass_that_alters_its_input_in_a_private_method_is_refused(job, data):
    with pytest.raises(InputError, match="If it is a subclass"):
        job(Doubling(3, random_state=0).fit(data.X[:, :2], data.two))


class OddAtSeven(DecisionTreeRegressor):
    """No probe is 7."""

    def _validate_X_predict(self, X, check_input):
        return super()._validate_X_predict(np.where(np.asarray(X) == 7, -7, X), check_input)


@pytest.mark.parametrize(
    "options", [{"within": {0: 7}}, {"data": np.array([[7.0]])}], ids=["witness", "data"]
)
def test_witnesses_and_the_users_rows_are_compared_too(options):
    model = OddAtSeven().fit([[0], [1]], [0, 1])
    assert verify(model, "min").verdict == "proved"
    with pytest.raises(Mismatch, match=r"x0 = 7\.0"):
        verify(model, "min", **options)


def test_an_audit_compares_the_users_rows_and_says_how_many():
    model = OddAtSeven().fit([[0], [1]], [0, 1])
    report = audit_model(model, data=[[0], [1]])
    assert report.to_json()["model"]["compared"] == 4 + len(comparison.FAR_VALUES) + 2
    assert "own predictions on 17 rows" in str(report)
    with pytest.raises(Mismatch, match=r"x0 = 7\.0"):
        audit_model(model, new=[[7]])


def test_the_probes_are_compared_once_for_each_model(named_case):
    ensemble, asked = read_model(named_case("xgboost").model), []
    ask = ensemble.original.ask
    counting = replace(
        ensemble.original, ask=lambda rows, labels: asked.append(len(rows)) or ask(rows, labels)
    )
    ensemble = replace(ensemble, original=counting)
    first, second = verify(ensemble, "max"), verify(ensemble, "min")
    assert asked == [first.model.compared - 1, 1, 1]
    assert second.model == first.model


def test_a_report_names_the_model_and_the_domain(named_case, cli, tmp_path):
    named_case("xgboost-frame").save["json"](path := tmp_path / "model.json")
    ran = cli("verify", path, "max", "--within", "size=:1", "--within", "town=b,d", "--json")
    model = ran.json["model"]
    assert model["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (model["library"], model["version"], model["trees"]) == (
        "XGBoost",
        sys.modules["xgboost"].__version__,
        6,
    )
    assert model["compared"] > 100
    assert ran.json["domain"] == {
        "ranges": {"size": [None, 1]},
        "categories": {"town": ["b", "d"]},
        "missing": False,
    }


def test_a_file_whose_library_is_absent_says_so(named_case, tmp_path, monkeypatch):
    named_case("lightgbm").save["txt"](path := tmp_path / "model.txt")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    report = verify(path, "max")
    assert report.model.compared == "lightgbm is not installed"
    assert "was not compared" in str(report)


@pytest.mark.parametrize("is_changed", [lambda X: X < -100, lambda X: X == -999])
def test_a_subclass_that_changes_only_far_values_is_caught(is_changed):
    class Changing(RandomForestClassifier):
        def _validate_X_predict(self, X):
            return super()._validate_X_predict(np.where(is_changed(X), 50, X))

    X = np.linspace(-1, 1, 50)[:, None]
    with pytest.raises(Mismatch):
        verify(Changing(3, random_state=0).fit(X, X[:, 0] > 0), "increasing", 0)
