import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from treelemma import InputError, lab
from treelemma.commands import application
from treelemma.impl.statistics.intervals import share
from treelemma.impl.statistics.lab import StumpSetting, summarise_stumps


def test_the_default_shares():
    wins = json.loads(CliRunner().invoke(application(), ["lab", "--json"]).stdout)["wins"]
    assert [each["share"] for each in wins.values()] == pytest.approx([0.683, 0.012, 0.131, 0.175], abs=0.01)
    assert all(each["lower"] < each["share"] < each["upper"] for each in wins.values())


def test_each_option_reaches_the_experiment_and_the_seed_repeats_it():
    options = {"samples": 50, "effect": 0.3, "cuts": 7, "levels": 3, "repetitions": 200, "seed": 5}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    found = json.loads(CliRunner().invoke(application(), ["lab", "--json", *arguments]).stdout)
    assert found == lab(**options).to_json()
    for name, value in options.items():
        assert lab(**{**options, name: 2 * value}).to_json()["wins"] != found["wins"], name


def test_the_smallest_experiment_still_reports():
    reports = [lab(samples=2, cuts=1, levels=2, repetitions=1, seed=seed) for seed in range(8)]
    assert {report.stump is None for report in reports} == {False, True}
    for report in reports:
        assert "Missing values attract splits" in str(report)
        assert (
            ("No cut gained anything" in str(report))
            == ("noise won" not in str(report))
            == (not report.stump)
        )
        json.dumps(report.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    "options",
    [{"samples": 1}, {"effect": 1.1}, {"effect": float("nan")}, {"cuts": 0}, {"levels": 1}, {"seed": -1},
     {"samples": 100_001}, {"cuts": 100_001}, {"levels": 100_001}, {"repetitions": 10**6 + 1},
     {"repetitions": 10**5 + 1, "samples": 99_844}],
)  # fmt: skip
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        lab(**options)


def test_the_sliders_show_what_python_computed(page, tmp_path, monkeypatch):
    monkeypatch.setattr("treelemma.jobs.lab.GRID_REPETITIONS", 100)
    report = lab(cuts=77, repetitions=500, seed=3)
    # 3.25% is a tie, which JavaScript would round up and Python rounds down.
    report = replace(report, wins={**report.wins, "binary_noise": share(13, 400)})
    report.write_html(tmp_path / "lab.html")
    page.goto((tmp_path / "lab.html").as_uri())

    def assert_shows(outcome):
        shown = [text.split()[0] for text in page.locator("#wins td:nth-child(3)").all_inner_texts()]
        assert shown == [f"{each.value:.1%}" for each in outcome.wins.values()]
        assert f"{outcome.stump.scores.holdout_gain:.4f}" in page.inner_text("#stump tr:has-text('holdout')")

    assert_shows(report)
    luck = page.locator("#luck .bar").all_inner_texts()
    assert luck == [f"{each.value:.3g}" for each in report.null_gain.values()]
    for slider, key in {
        "samples": "End",
        "effect": "ArrowLeft",
        "cuts": "ArrowLeft",
        "levels": "Home",
    }.items():
        page.press(f"#{slider}", key)
    assert page.locator("output").all_inner_texts() == ["640", "0.1", "40", "2"]
    assert_shows(summarise_stumps(StumpSetting(640, 0.1, 40, 2), repetitions=100, seed=3))
    assert page.locator("#luck .bar").all_inner_texts() != luck
    assert page.inner_text("#luck .chosen td") == "40"
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.eval_on_selector("#luck td", "cell => parseFloat(getComputedStyle(cell).fontSize)") >= 13


def test_only_a_page_computes_the_grid(monkeypatch):
    monkeypatch.delattr("treelemma.jobs.lab.SLIDER_STOPS")
    report = lab(effect=0, repetitions=100)
    for shown in (" ".join(str(report).split()), report._repr_html_()):
        assert "With effect 0, the signal is noise too" in shown
        assert f"{report.wins['signal'].value:.1%} (" in shown
