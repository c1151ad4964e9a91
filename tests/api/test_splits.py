import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

from treelemma import InputError, splits
from treelemma.commands import application

PENGUINS = Path(__file__).parents[2] / "examples/penguins.csv"


def run(*arguments):
    return CliRunner().invoke(application(), ["splits", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_json_of_a_small_table(tmp_path):
    (tmp_path / "t.csv").write_text("x,kind,y\n1,a,no\n2,b,no\n3,a,yes\n4,c,yes\n5,c,\n")
    found = json.loads(run(tmp_path / "t.csv", "--target", "y", "--json"))
    x, kind = found["features"]
    assert (found["rows"], found["skipped_rows"], found["classes"]) == (4, 1, ["no", "yes"])
    assert (x["name"], x["candidates"], x["gain"], x["threshold"], x["method"]) == ("x", 3, 0.5, 2.5, "exact")
    assert (x["p_value"], x["adjusted_p_value"], x["association"]["statistic"]) == pytest.approx(
        (1 / 3, 2 / 3, 2.4)
    )
    assert (kind["candidates"], kind["method"], kind["permutations"]) == (3, "permutation", 9_999)
    assert kind["p_interval"][0] < kind["p_value"] <= kind["p_interval"][1]


def test_a_real_table_reads_well_with_importances_and_a_tree():
    text = " ".join(
        run(PENGUINS, "--target", "sex", "--tree", "--group", "bill=bill_length_mm,bill_depth_mm").split()
    )
    assert "Table penguins.csv Target sex: 2 classes, Gini gain Rows 333 (11 more have no target)" in text
    assert "body_mass_g 92 0.11 0.00684 4.54e-17 exact" in text
    assert "estimated from up to 9,999 permutations" in text
    assert "bill (group)" in text
    assert "body_mass_g ≤ 3712.5 113" in text
    assert (
        "Better than luck: body_mass_g, bill_length_mm, bill_depth_mm and flipper_length_mm. "
        "Not shown to be better than luck: species, island and year."
    ) in text.partition("Table")[0]


def test_files_and_frames_agree():
    sources = PENGUINS, pd.read_csv(PENGUINS), pl.read_csv(PENGUINS, null_values="NA")
    first, *others = (splits(each, "species", permutations=99).to_json() for each in sources)
    assert others == [first, first]


def test_a_frames_categories_are_nominal_even_as_numbers():
    table = pd.DataFrame({"code": np.arange(30) % 3, "y": np.arange(30) % 3 == 1})
    plain = splits(table, "y")["code"]
    assert plain.flags == ("integer-coded",)
    for report in splits(table.astype({"code": "category"}), "y"), splits(table, "y", nominal=["code"]):
        assert report["code"].gain == pytest.approx(4 / 9) == 4 * plain.gain
        assert report["code"].goes_left in (("1",), ("0", "2"))


def test_awkward_columns_are_flagged_and_not_fatal():
    random = np.random.default_rng(0)
    y = random.integers(2, size=1_100)
    table = {
        "serial": np.arange(1_100),
        "name": [f"person {k}" for k in range(1_100)],
        "income": random.integers(10**7, size=1_100),
        "constant": np.ones(1_100),
        "empty": np.full(1_100, np.nan),
        "leak": np.where(y, np.nan, random.random(1_100)),
        "infinite": np.where(y, np.inf, -np.inf),
    }
    report = splits(table, y, permutations=99)
    assert [each.name for each in report.features if each.flags] == ["serial", "name"]
    assert (report["name"].candidates, report["name"].p_value) == (None, 1)
    assert [report[name].p_value for name in ("constant", "empty", "leak")] == [1, 1, 1]
    assert report["infinite"].gain == pytest.approx(2 * y.var())
    assert "Whether leak is missing says something" in str(report)
    assert "Missing values say something about the target in leak." in report.summary
    json.dumps(report.to_json(), allow_nan=False)


def test_a_feature_that_the_minimum_leaf_rules_out_is_said_to_be():
    y = np.arange(60) % 2
    text = str(splits({"copy": y, "constant": np.ones(60)}, y, min_leaf=31))
    assert "No split of copy leaves enough rows" in text
    assert "No split of constant" not in text


def test_the_summary_says_when_the_greatest_gain_is_luck():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    table = {"signal": y ^ (random.random(200) < 0.35), "town": random.integers(60, size=200).astype(str)}
    summary = splits(table, y).summary
    assert summary.startswith(
        "Better than luck: signal. Not shown to be better than luck: town. The greatest gain is that of town"
    )


def test_too_many_levels_are_left_untested_and_said_to_be():
    report = splits({"key": np.arange(2_000).astype(str)}, np.arange(2_000) % 60, task="classification")
    assert (report["key"].method, report["key"].p_value) == ("untested", None)
    assert "too many to search" in str(report)
    assert report.summary == "Not tested: key."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "sexx"}, "Did you mean 'sex'"),
        ({"target": "body_mass_g"}, "Say which with .*task"),
        ({"target": [1] * 344}, "fewer than two"),
        ({"target": [0.5, np.inf] * 172}, "Rescale"),
        ({"target": [0, 1]}, "344 rows"),
        ({"features": ["sex"]}, "No column is left"),
        ({"min_leaf": 0}, "min_leaf is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"permutations": 10**9}, "permutations is"),
        ({"groups": {"g": ["year"]}, "ignore": ["year"]}, "group 'g'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        splits(PENGUINS, **{"target": "sex", **options})


def test_the_page_keeps_names_as_text_and_never_replaces_the_table(tmp_path):
    table, content = tmp_path / "t.csv", "<script>$x$</script>,y\n1,<b>\n2,<b>\n3,c\n"
    table.write_text(content)
    run(table, "--target", "y", "--html", tmp_path / "t.html")
    page = (tmp_path / "t.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;$x$" in page
    assert str(tmp_path) not in page
    assert 'href="#claim-selection-bias"' in page
    with pytest.raises(InputError, match="would overwrite an input"):
        run(table, "--target", "y", "--html", table)
    assert table.read_text() == content


def test_one_gap_in_a_rare_class_gets_its_exact_chance_and_no_caution():
    x, y = np.arange(100.0) % 7, np.arange(100) < 8
    x[0] = np.nan
    report = splits({"x": x, "whole": np.arange(100) % 2}, y)
    assert (report["x"].missing_p_value, report["whole"].missing_p_value) == (pytest.approx(0.08), None)
    assert "is missing says" not in str(report)
    assert splits({"x": x, "copy": x}, y)["x"].missing_p_value == pytest.approx(0.16)


def test_classes_and_targets_are_taken_up_to_their_limits():
    def classes(count):
        return splits(
            {"x": np.arange(2 * count)}, np.arange(2 * count) // 2, task="classification", permutations=19
        )

    assert len(classes(1_000).classes) == 1_000
    with pytest.raises(InputError, match="1,001 classes"):
        classes(1_001)
    report = splits(
        {"x": np.arange(30)}, np.repeat([-1e150, 1e150], 15), task="regression", importance=True, tree=True
    )
    assert report["x"].gain == pytest.approx(1e300)
    json.dumps(report.to_json(), allow_nan=False)
    with pytest.raises(InputError, match="Rescale"):
        splits({"x": [0, 1]}, [0.5, np.nextafter(1e150, np.inf)])
    with pytest.raises(InputError, match="1,000,000"):
        splits(PENGUINS, "sex", permutations=10**6 + 1)


@pytest.mark.parametrize(
    ("levels", "classes", "candidates", "method"),
    [(1_024, 2, 2**1_023 - 1, "permutation"), (1_025, 2, None, "permutation"),
     (25_000, 4, None, "permutation"), (25_001, 4, None, "untested")],
    ids=["counted", "uncounted", "searched", "unsearched"],
)  # fmt: skip
def test_the_limits_on_levels(levels, classes, candidates, method):
    found = splits({"key": np.arange(levels)}, np.arange(levels) % classes, nominal="key", permutations=19)[
        "key"
    ]
    assert (found.candidates, found.method) == (candidates, method)


def test_a_target_whose_gains_would_round_to_0_is_refused():
    x = list(range(20))
    with pytest.raises(InputError, match="varies by less than 1e-150"):
        splits({"x": x, "y": [each * 1e-200 for each in x]}, "y", task="regression")
    small = splits({"x": x, "y": [each * 1e-140 for each in x]}, "y", task="regression")
    assert small.features[0].gain > 0
