import json
import subprocess
import sys

import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from typer.testing import CliRunner

from treelemma import InputError, conform
from treelemma.commands import application
from treelemma.models import ForestClassifier
from treelemma.testing import parametrize_with_laws
from treelemma.testing.laws import LawCheck

SLOPE = """
class Slope:
    def __init__(self, name="", rise=0):
        self.rise = rise

    def fit(self, X, y):
        print("fitting")

    def predict(self, X):
        return self.rise * X[:, 0]
"""


def treelemma(folder, *arguments):
    command = [
        sys.executable,
        "-P",
        "-B",
        "-c",
        "from treelemma.commands import main; main()",
        "conform",
        *arguments,
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def test_a_real_forest_keeps_all_three_laws_alike_in_every_process(tmp_path):
    name = "sklearn.ensemble:RandomForestRegressor"
    done = treelemma(tmp_path, name, "--json")
    printed = json.loads(done.stdout)
    assert done.returncode == 0
    assert [(law["id"], law["claim"], law["outcome"], law["witness"]) for law in printed["laws"]] == [
        ("leaf-count", "leaf-count-bound", "holds", None),
        ("oob-prediction", "oob-differs", "holds", None),
        ("saturation", "saturation", "holds", None),
    ]
    assert printed == conform(name).to_json()


def test_a_violation_in_a_local_module_prints_a_script_that_runs(tmp_path):
    (tmp_path / "slope.py").write_text(SLOPE)
    done = treelemma(
        tmp_path, "slope:Slope", "--set", "rise=2", "--set", "name=<b>[red]'", "--html", "laws.html"
    )
    assert done.returncode == 1
    assert "fitting" not in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["laws.html", "slope.py"]
    page = (tmp_path / "laws.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;[red]" in page
    assert "<b>" not in page
    script, _ = done.stdout.split('\nSlope(rise=2, name="<b>[red]\'")\nlaw', 1)
    replay = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert "AssertionError: predict at" in replay.stderr


def test_a_setting_without_a_value_is_refused():
    done = CliRunner().invoke(
        application(), ["conform", "sklearn.tree:DecisionTreeRegressor", "--set", "max_depth"]
    )
    assert isinstance(done.exception, InputError)


def test_json_stays_valid_when_a_model_gives_nan():
    class Lost(DecisionTreeRegressor):
        def predict(self, X):
            return super().predict(X) + [float("nan") if row[0] > 1e8 else 0 for row in X]

    report = conform(Lost, laws=["saturation"]).to_json()
    assert json.loads(json.dumps(report, allow_nan=False))["laws"][0]["witness"]["actual"] == "NaN"


@parametrize_with_laws(["treelemma.models:ForestRegressor", ForestClassifier(3)])
def test_the_laws_as_a_suite(estimator, law):
    law(estimator)


def test_the_suite_fails_on_a_violation_or_a_block_and_skips_what_does_not_apply():
    with pytest.raises(pytest.fail.Exception, match="To reproduce"):
        LawCheck("saturation")(LinearRegression())
    with pytest.raises(pytest.fail.Exception, match="blocked"):
        LawCheck("saturation")(DecisionTreeRegressor(ccp_alpha=1e9))
    with pytest.raises(pytest.skip.Exception, match="not bagged"):
        LawCheck("oob-prediction")(DecisionTreeRegressor())
