import json
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from treelemma import InputError, conform
from treelemma.jobs.conform import ConformanceReport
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
    main = "from treelemma.commands import main; main()"
    command = [sys.executable, "-P", "-B", "-c", main, "conform", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def test_a_run_is_the_same_in_every_process(tmp_path):
    name, laws = "sklearn.ensemble:RandomForestRegressor", ["leaf-count", "oob-undefined"]
    known = ["--expect-failure", "oob-undefined=It gives 0."]
    done = treelemma(tmp_path, name, "--json", *known, *(f"--law={law}" for law in laws))
    printed = json.loads(done.stdout)
    assert done.returncode == 0
    assert [(law["id"], law["claim"], law["claim_relation"], law["outcome"]) for law in printed["laws"]] == [
        ("leaf-count", "leaf-count-bound", "related", "holds"),
        ("oob-undefined", "never-out-of-bag", "related", "violated"),
    ]
    assert printed == conform(name, laws=laws, expected_failures={"oob-undefined": "It gives 0."}).to_json()


def test_the_command_takes_an_adapter(cli, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "examples")
    monkeypatch.setattr(sys, "path", list(sys.path))
    arguments = ["conform", "my_forest:Forest", "--law", "max-depth"]
    assert cli(*arguments).code == 3
    assert cli(*arguments, "--adapter", "my_adapter:adapter").code == 0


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
    assert "<b>[red]" not in page
    script = re.search(r"(?ms)^import numpy.*?^assert .*?$", done.stdout)[0]
    replay = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert "AssertionError: expected" in replay.stderr


def test_the_report_leads_with_the_violation_and_names_no_folder(tmp_path):
    class Reader(DecisionTreeRegressor):
        def fit(self, X, y, sample_weight=None):
            if self.monotonic_cst:
                raise OSError(f"No {tmp_path}/signs.txt")
            self.log_ = Path(__file__)
            return super().fit(X, y)

    laws = ["vote-rule", "saturation", "monotone-constraint", "weights-as-repeats"]
    report = conform(Reader, laws=laws)
    order = (
        "breaks 1 of 4.*Violations.*only related.* y +weight.*Blocked.*not proved.*follows from.*not apply"
    )
    assert re.search(order, " ".join(str(report).split()))
    page = report._repr_html_()
    assert "…/signs.txt" in page
    assert "…/test_conform.py" in page
    assert tmp_path.name not in page
    assert str(Path(__file__).parent) not in page
    assert "Paths are cut short" in page
    assert str(Path(__file__)) in report["weights-as-repeats"].reproduction
    assert report["weights-as-repeats"].reproduction in str(report)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("No /home/me/signs.txt, or file:///home/me/a.txt", "No …/signs.txt, or file://…/a.txt"),
        ("F(log='/home/me/My Data/a.txt', rate=1/2)", "F(log='…/a.txt', rate=1/2)"),
        ("'/Users/jo/Drive - Acme Inc./@work/m.py', a,/home/jo/m.py", "'…/m.py', a,…/m.py"),
        ("Cannot open /home/me/My Secret Data/v2/a.txt for 1/2 of it", "Cannot open …/a.txt for 1/2 of it"),
        ("'/home/a.txt is 1/2 full'", "'…/a.txt is 1/2 full'"),
        (r"C:\Users\A B\a.txt or 'C:\\Users\\a.txt'", "…/a.txt or '…/a.txt'"),
        ("a/b/c, 1/2, 50%/30%/20%, +/-/0, x / y / z, n // 2, https://example.org/a/b", None),
        ("'/'.join(parts), f'{a}/{b}/{c}', ~/a/b, ../a/b, <b></b>/", None),
    ],
)
def test_the_report_cuts_paths_and_nothing_else(text, shown):
    assert ConformanceReport(text, ()).document().about[0][1].text == (shown or text)


def test_a_blocked_law_is_said_neither_to_be_tested_nor_to_have_passed():
    reasons = {"saturation": "It is a line."}
    report = conform(DecisionTreeRegressor(ccp_alpha=1e9), laws=reasons, expected_failures=reasons)
    assert "blocked · 1 law could not be judged." in str(report)
    assert not re.search("tested|did not", " ".join(str(report).split()))


def test_a_setting_without_a_value_is_refused(cli):
    done = cli("conform", "sklearn.tree:DecisionTreeRegressor", "--set", "max_depth")
    assert (done.code, "NAME=VALUE" in done.err) == (2, True)


def test_json_stays_valid_when_a_model_gives_nan():
    class Lost(DecisionTreeRegressor):
        def predict(self, X):
            return super().predict(X) + [float("nan") if row[0] > 1e8 else 0 for row in X]

    report = conform(Lost, laws=["saturation"]).to_json()
    assert json.loads(json.dumps(report, allow_nan=False))["laws"][0]["witness"]["actual"] == "NaN"


@parametrize_with_laws(
    ["treelemma.models:ForestRegressor", ForestClassifier(3)], laws=["vote-rule", "max-depth"]
)
def test_the_laws_as_a_suite(estimator, law):
    law(estimator)


def test_the_suite_fails_on_a_violation_or_a_block_and_skips_what_does_not_apply():
    with pytest.raises(pytest.fail.Exception, match="To reproduce"):
        LawCheck("saturation")(LinearRegression())
    with pytest.raises(pytest.fail.Exception, match="blocked"):
        LawCheck("saturation")(DecisionTreeRegressor(ccp_alpha=1e9))
    with pytest.raises(pytest.skip.Exception, match="not bagged"):
        LawCheck("oob-prediction")(DecisionTreeRegressor())


@pytest.mark.parametrize(
    ("estimator", "law", "raised", "exit_code"),
    [
        (LinearRegression(), "saturation", pytest.xfail.Exception, 0),
        (DecisionTreeRegressor(), "saturation", pytest.fail.Exception, 1),
        (DecisionTreeRegressor(), "vote-rule", pytest.fail.Exception, 1),
        (DecisionTreeRegressor(ccp_alpha=1e9), "saturation", pytest.fail.Exception, 3),
    ],
)
def test_expected_failures_are_strict(estimator, law, raised, exit_code):
    reasons = {law: "It is a line."}
    assert conform(estimator, laws=[law], expected_failures=reasons).exit_code == exit_code
    [case] = parametrize_with_laws([estimator], laws=[law], expected_failures=lambda _: reasons).args[1]
    with pytest.raises(raised, match="It is a line") as caught:
        case.values[1](estimator)
    assert caught.type is raised


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        ("sklearn.ensemble:Forest", {}, "Cannot load"),
        ("no_such_module:Forest", {}, "No module named"),
        ("json:JSONDecoder", {}, "lacks fit or predict"),
        (DecisionTreeRegressor, {"settings": {"depth": 3}}, "unexpected keyword argument 'depth'"),
        (DecisionTreeRegressor, {"settings": {"max_depth": "deep"}}, "Change max_depth"),
        (DecisionTreeRegressor, {"settings": {"monotonic_cst": {"age": 1}}}, "have no names"),
        (DecisionTreeRegressor, {"laws": ["max_depth"]}, "Did you mean max-depth"),
        (DecisionTreeRegressor, {"adapter": "json:loads"}, "Give a treelemma.Adapter"),
        (DecisionTreeRegressor, {"expected_failures": {"saturation": " "}}, "has no reason"),
        (DecisionTreeRegressor, {"expected_failures": ["saturation"]}, "need reasons"),
    ],
)
def test_bad_input_is_named(estimator, options, message):
    with pytest.raises(InputError, match=message):
        conform(estimator, **options)


def test_installing_adds_no_pytest_plugin():
    assert not [point for point in distribution("treelemma").entry_points if point.group == "pytest11"]
