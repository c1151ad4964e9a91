"""Estimators that no built-in adapter knows."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn import tree
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from treelemma import Adapter, InputError, conform

BLACK_BOX = ["monotone-recoding", "piecewise-constant", "saturation"]


def having(report, outcome):
    return [law.id for law in report.laws if law.outcome == outcome]


class Wrapped:
    """Nothing but fit and predict."""

    def __init__(self, max_depth=2):
        self.max_depth = max_depth

    def fit(self, X, y):
        self.inner = tree.DecisionTreeClassifier(max_depth=self.max_depth, random_state=0).fit(X, y)

    def predict(self, X):
        return self.inner.predict(X)


def test_a_black_box_gets_its_laws_with_their_assumptions_stated(replay):
    report = conform(Wrapped())
    assert (having(report, "holds"), report.exit_code) == (BLACK_BOX, 0)
    assert "Thresholds could not be read" in report["saturation"].detail
    assert "An adapter's `trees`" in report["max-depth"].detail
    line = conform(LinearRegression)
    assert having(line, "violated") == BLACK_BOX
    assert all(replay(line[law].reproduction) for law in BLACK_BOX)


def test_a_black_box_forest_is_not_blamed_for_its_bootstrap(result_of):
    class Bagged(Wrapped):
        def fit(self, X, y):
            self.inner = RandomForestRegressor(2, max_depth=self.max_depth, random_state=0).fit(X, y)

    assert result_of(Bagged, "monotone-recoding").outcome == "not-applicable"


def test_apply_is_a_leaf_lookup_and_a_class_that_cannot_be_imported_is_quoted(result_of, replay):
    class Deeper(Wrapped):
        def fit(self, X, y):
            self.max_depth += 1
            super().fit(X, y)

        def apply(self, X):
            return self.inner.apply(X)

    script = result_of(Deeper, "leaf-count").reproduction
    assert "class Deeper(Wrapped):" in script
    assert replay(script)


def test_an_adapter_of_a_few_lines_unlocks_the_rest():
    assert having(conform("my_forest:Forest"), "holds") == BLACK_BOX
    report = conform("my_forest:Forest", adapter="my_adapter:adapter")
    assert having(report, "not-applicable") == ["monotone-constraint", "weights-as-repeats"]
    assert len(having(report, "holds")) == 12


def test_a_library_of_ones_own_loads_no_other():
    code = (
        "import sys, treelemma\n"
        "report = treelemma.conform('my_forest:Forest')\n"
        "print(report.exit_code, {'sklearn', 'scipy', 'sympy', 'numba'} & set(sys.modules))"
    )
    folder = Path(__file__).parents[3] / "examples"
    done = subprocess.run([sys.executable, "-B", "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.stdout == "0 set()\n", done.stderr


def test_leaves_may_be_given_as_classes(result_of, replay):
    def nested(inner, node=0):
        if inner.children_left[node] < 0:
            return inner.value[node].argmax()
        children = inner.children_left[node], inner.children_right[node]
        return inner.feature[node], inner.threshold[node], *(nested(inner, child) for child in children)

    adapter = Adapter(trees=lambda model: [nested(model.inner.tree_)], criterion="gini")
    laws = ["best-split", "leaf-value"]
    assert having(conform(Wrapped, adapter=adapter, laws=laws), "holds") == laws
    wrong = Adapter(
        criterion="gini", trees=lambda model: [(0, 99.0, 0, 0)], leaves=lambda model, X: model.inner.apply(X)
    )
    assert replay(result_of(Wrapped, "leaf-value", wrong).reproduction)


@pytest.mark.parametrize("method", ["fit", "predict"])
def test_an_estimator_that_raises_blocks_the_laws(method):
    def broken(*_):
        raise RuntimeError("out of order")

    report = conform(type("Broken", (Wrapped,), {method: broken}))
    assert (having(report, "holds"), report.exit_code) == ([], 3)
    assert "RuntimeError: out of order" in report["saturation"].detail


def test_an_estimator_that_gives_nan_keeps_no_law():
    lost = type("Lost", (Wrapped,), {"predict": lambda self, X: np.full(len(X), np.nan)})
    assert not having(conform(lost), "holds")


def test_an_adapter_that_raises_blocks_the_law(result_of):
    result = result_of(Wrapped, "max-depth", Adapter(trees=lambda model: model.roots))
    assert (result.outcome, "AttributeError" in result.detail) == ("blocked", True)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"names": {"depth": "max_depth"}}, "Did you mean max_depth"),
        ({"names": {"max_depth": "depth"}}, "has no setting 'depth'"),
        ({"criterion": "mse"}, "Choose from: squared_error"),
        ({"bags": "bags_"}, "not a function"),
        ({"exempt": {"depth": "No."}}, "No law is called"),
    ],
)
def test_a_bad_adapter_is_named(fields, message):
    with pytest.raises(InputError, match=message):
        conform(Wrapped, adapter=Adapter(**fields))
