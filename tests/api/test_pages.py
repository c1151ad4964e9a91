"""Every job's page, in a browser: on a desk, on a phone and on paper."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import treelemma

EXAMPLES = Path(__file__).parents[2] / "examples"
LONG = "the_length_of_the_bill_in_millimetres_as_measured_in_the_field"


def penguins():
    table = pd.read_csv(EXAMPLES / "penguins.csv").dropna().rename(columns={"bill_length_mm": LONG})
    return table, table[[LONG, "bill_depth_mm", "flipper_length_mm"]]


def booster_file(folder):
    table, X = penguins()
    LGBMRegressor(n_estimators=10, verbose=-1).fit(X, table["body_mass_g"]).booster_.save_model(
        folder / "model.txt"
    )
    X[:30].to_csv(folder / "rows.csv", index=False)
    return folder / "model.txt"


def audit_of_a_forest(folder):
    table, X = penguins()
    old = table["flipper_length_mm"] < 215
    forest = RandomForestClassifier(5, oob_score=True, random_state=0).fit(X[old], table["sex"][old])
    rows = X.assign(sex=table["sex"])
    rows[old].to_csv(folder / "old.csv", index=False)
    return treelemma.audit_model(forest, data=folder / "old.csv", target="sex", new=rows[~old])


def audit_of_a_forecast(_):
    years = pd.DataFrame({"year": np.arange(1960.0, 2020), "level": np.arange(60.0) ** 1.5})
    forest = RandomForestRegressor(5, random_state=0).fit(years[["year"]][:45], years["level"][:45])
    return treelemma.audit_model(forest, data=years[:45], target="level", new=years[45:])


def library(_):
    claims = [{"id": f"{LONG}-{number}", "depends_on": [f"{LONG}-{(number + 1) % 4}"]} for number in range(4)]
    return treelemma.provenance({"claims": claims})


# Each job, and whether its page has a picture.
REPORTS = {
    "audit of a forest": (audit_of_a_forest, True),
    "audit of a forecast": (audit_of_a_forecast, True),
    "bound": (lambda _: treelemma.bound("occupancy-tail", n=10**6, p="1/1000"), True),
    "sample size": (
        lambda _: treelemma.bound("at-least-r", K=64, p_min=0.005, r=5, solve="n", risk=0.01),
        True,
    ),
    "conform": (
        lambda _: treelemma.conform(RandomForestRegressor, laws=["saturation", "oob-undefined"]),
        False,
    ),
    "enumerate": (
        lambda _: treelemma.enumerate_bagging(EXAMPLES / "eight_students.csv", "result", trees=5, depth=1),
        True,
    ),
    "lab": (lambda _: treelemma.lab(repetitions=200), True),
    "provenance": (library, True),
    "list of claims": (lambda _: treelemma.show(), False),
    "claim": (lambda _: treelemma.show("soft-returns-to-mean"), True),
    "splits": (
        lambda _: treelemma.splits(penguins()[0], "sex", permutations=99, importance=True, tree=True),
        True,
    ),
    "max": (lambda folder: treelemma.verify(booster_file(folder), "max", within={LONG: (40, 50)}), False),
    "increasing": (lambda folder: treelemma.verify(booster_file(folder), "decreasing", LONG), True),
    "robust": (
        lambda folder: treelemma.verify(
            booster_file(folder), "robust", data=folder / "rows.csv", threshold=4000
        ),
        True,
    ),
}


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
@pytest.mark.parametrize("job", REPORTS)
def test_a_page_can_be_read_anywhere(job, tmp_path, page, layout_faults):
    make, has_picture = REPORTS[job]
    report = make(tmp_path)
    report.write_html(tmp_path / "page.html")
    assert layout_faults(tmp_path / "page.html") == []
    assert page.title().endswith(" · treelemma")
    assert page.locator(".answer").bounding_box()["y"] < 300
    assert page.locator(".terms dt").count()
    assert bool(page.locator("figure svg, .bar").count()) == has_picture
    for link in page.locator("a[href]").all():
        assert page.locator(f"[id='{link.get_attribute('href').removeprefix('#')}']").count() == 1
    notebook = report._repr_html_()
    assert "<script" not in notebook
    assert re.search(r'<h1>.*class="answer', notebook, re.S)
    for html in page.content(), notebook:
        assert str(tmp_path) not in html
        assert str(EXAMPLES.parent) not in html
