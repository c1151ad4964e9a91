"""`enumerate_bagging` and `treelemma enumerate`, as a user meets them."""

import json
import re
import shlex
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import joblib
import numpy as np
import pytest
from typer.testing import CliRunner

from treelemma import InputError, enumerate_bagging
from treelemma.commands import application
from treelemma.impl.enumeration import analysis
from treelemma.jobs.enumerate.document import RELATED_CLAIMS

EXAMPLES = Path(__file__).parents[2] / "examples"
TWO_ROWS = [str(EXAMPLES / "two_rows.csv"), "--target", "y", "--trees", "2", "--depth", "0"]


def command(*words):
    return CliRunner().invoke(application(), ["enumerate", *words], catch_exceptions=False).stdout


def noise(rows, classes=2):
    generator = np.random.default_rng(rows)
    return generator.normal(size=(rows, 2)), generator.permutation(rows) % classes


def test_two_rows_in_words():
    text = " ".join(command(*TWO_ROWS).split())
    assert "row undefined agree differ" in text
    assert "0 9/16 1/16 3/8" in text
    assert "1/16 (2,0) then (0,2) row 0: forest 0, OOB 1" in text
    assert "Rows count from 0" in text


@pytest.mark.parametrize(
    ("target", "options", "told", "untold"),
    [
        (
            [0, 1],
            {"depth": 0},
            r"likeliest to differ at row 0, with probability 3/8 .* never differ at row 1\. "
            r"With probability 9/16 .* tends to 1 at row 0\.$",
            "Yes",
        ),
        ([0, 1], {"depth": 0, "voting": "soft"}, "with probability 1/8", "tends to"),  # The limit is a tie.
        ([0, 1], {"trees": 1}, "^Yes, but trivially: with 1 tree, .* probability 3/4", "likeliest"),
        ([1, 1], {}, "^Yes, for this sample and 2 trees: .* never differ", "tends to"),
        ([0, 1], {}, r"With 2 trees they never differ at row 1\..* tends to 1 at rows 0 and 1", "Yes"),
        ([0, 1], {"trees": 3000}, "over 99%.* under 0.1%", r"\b(100|0)%"),
        (
            [0, 1],
            {"subsample": 1, "voting": "soft", "trees": 3},
            "at each row .* probability 3/8",
            "likeliest",
        ),
        ([0, 1, 1], {"trees": 3}, "least likely at row", "never"),
        ([0, 1], {"subsample": 2}, "^There is nothing to compare", "Yes"),
        (
            [0, 0.5],
            {"depth": 0},
            "squared difference, .* is 3/112 at every row.* values at rows 0 and 1",
            "greatest",
        ),
        ([0, 0.5, 9], {}, "squared difference, .* is greatest, .* at row 2", "chance"),
    ],
)
def test_the_answer_says_what_the_numbers_do(target, options, told, untold):
    rows = [[place] for place in range(len(target))]
    answer = enumerate_bagging(rows, target, **{"trees": 2, **options}).document().answer
    assert re.search(told, answer)
    assert not re.search(untold, answer)


def test_no_trend_is_drawn_where_no_row_is_ever_out_of_bag():
    assert "by the number of trees" not in str(enumerate_bagging([[0], [1]], [0, 1], trees=3, subsample=2))


def test_two_rows_in_json():
    found = json.loads(command(*TWO_ROWS, "--json"))
    assert [found["rows"][0][key] for key in ("row", "undefined", "agree", "differ")] == [
        0,
        "9/16",
        "1/16",
        "3/8",
    ]
    assert found["rows"][0]["vote_law"][0] == {"votes": ["0", "2"], "probability": "1/16"}
    event = {
        "counts": [[2, 0], [0, 2]],
        "probability": "1/16",
        "forest": [0, 0],
        "out_of_bag": [1, 0],
        "differ": [0],
    }
    assert event in found["outcomes"]
    assert sum(Fraction(outcome["probability"]) for outcome in found["outcomes"]) == 1


def test_small_cases_load_neither_numba_nor_matplotlib():
    code = (
        "import sys, treelemma as t; str(t.enumerate_bagging([[0], [1]], [0, 1], trees=2));"
        "print('numba' in sys.modules or 'matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_fractions_past_pythons_digit_limit():
    report = enumerate_bagging(EXAMPLES / "eight_students.csv", "result", trees=1000, depth=1)
    row = report.rows[0]
    assert row.undefined == (1 - Fraction(7, 8) ** 8) ** 1000
    assert row.undefined + row.agree + row.differ == 1
    assert len(json.loads(json.dumps(report.to_json()))["rows"][0]["undefined"]) > 14_000
    assert "≈1.45436e-183" in str(report)
    assert repr(report).startswith("Enumeration(")


def test_decimals_are_exact(tmp_path):
    """The midpoint of 0.1 and 0.7 is 0.4, which goes left; in floats it is just under."""
    assert (0.1 + 0.7) / 2 < 0.4
    (tmp_path / "t.csv").write_text("x,y\n0.1,0\n0.4,1\n0.7,1\n")
    expected = enumerate_bagging([[1], [4], [7]], [0, 1, 1], trees=3).rows
    assert enumerate_bagging(tmp_path / "t.csv", "y", trees=3).rows == expected
    assert enumerate_bagging(np.array([[0.1], [0.4], [0.7]], np.float32), [0, 1, 1], trees=3).rows == expected
    assert enumerate_bagging([[1], [4.001], [7]], [0, 1, 1], trees=3).rows != expected


def test_events_and_statistics():
    report = enumerate_bagging(
        {"x": [0, 1, 2], "y": ["b", "a", "b"]}, "y", trees=3, depth=1, queries={"X": [9]}
    )
    for ordered in (True, False):
        row = report.rows[1]
        law = report.law(lambda forest: forest.compare(1), ordered=ordered)
        assert law == {"undefined": row.undefined, "agree": row.agree, "differ": row.differ}
        assert report.law(lambda forest: forest.predict(query=0), ordered=ordered) == report.queries[0].forest
    assert report.probability(lambda forest: forest.counts[0] == (1, 1, 1)) == Fraction(6, 27)
    assert report.probability(lambda forest: len(forest.trees[0].leaves) > 2) == 0
    assert report.probability(lambda forest: forest.trees[2].splits) == 1 - Fraction(2**3 + 1, 27)
    assert sum(chance for (a, b), chance in report.vote_law(1).items() if a >= b) == row.forest["a"]
    with pytest.raises(InputError, match="either a row"):
        report.vote_law(3)


def test_the_infinite_forest():
    hard = enumerate_bagging([[0], [1]], [0, 1], trees=1, depth=0).rows[0]
    assert (hard.infinite_forest.prediction, hard.infinite_out_of_bag.prediction) == (0, 1)
    assert hard.infinite_forest.mean_vote == {0: Fraction(3, 4), 1: Fraction(1, 4)}
    soft = enumerate_bagging([[0], [1]], [0, 1], trees=1, depth=0, voting="soft")
    assert soft.rows[0].infinite_forest.tied == (0, 1)
    assert "tie: 0, 1" in str(soft)


def test_the_trend_matches_separate_runs():
    steps = enumerate_bagging(*noise(5), trees=30).rows[2].by_trees
    assert [step.trees for step in steps] == [*range(1, 11), 20, 30]
    assert steps[-2].differ == enumerate_bagging(*noise(5), trees=20).rows[2].differ


def test_more_queries_than_one_walk_takes():
    features, target = noise(4)
    report = enumerate_bagging(features, target, trees=3, queries=np.repeat(features, 33, axis=0))
    assert [query.forest for query in report.queries] == [
        row.forest for row in report.rows for _ in range(33)
    ]


@pytest.mark.parametrize("table", ["eight_students.csv", "five_doses.csv"])
def test_the_reproduction_reproduces(table, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    target = (EXAMPLES / table).read_text().split()[0].split(",")[-1]
    report = enumerate_bagging(EXAMPLES / table, target, trees=3, depth=2, min_leaf=2, subsample=4)
    assert report.reproduction.startswith(f"treelemma enumerate {table} ")
    assert json.loads(command(*shlex.split(report.reproduction)[2:], "--json")) == report.to_json()
    columns = dict(zip(report.sample.features, zip(*report.sample.rows, strict=True), strict=True))
    live = enumerate_bagging(columns, report.sample.targets, trees=3, depth=2, min_leaf=2, subsample=4)
    names = {}
    exec(live.reproduction, names)
    assert names["report"].rows == report.rows


def test_the_page_links_its_claims_and_shows_no_folder(tmp_path):
    for name in ("-t.csv", "q.csv", "other/q.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x,y\n0,0\n1,1\n")
    report = enumerate_bagging(tmp_path / "-t.csv", "y", trees=2, queries=tmp_path / "q.csv")
    assert re.fullmatch(r"treelemma enumerate \./-t\.csv .* --queries q\.csv", report.reproduction)
    page = report._repr_html_()
    assert tmp_path.name not in page
    assert all(f'href="#claim-{id}"' in page for id in RELATED_CLAIMS)
    namesakes = enumerate_bagging(tmp_path / "q.csv", "y", trees=2, queries=tmp_path / "other/q.csv")
    assert "treelemma.enumerate_bagging(" in namesakes.reproduction


def test_the_page_keeps_text_as_text(tmp_path):
    name = "<script>$x$ [red]\x1b[0m"
    report = enumerate_bagging({name: [0, 1, 2], "y": ["<i>", "a'", "<i>"]}, "y", trees=3, queries=[[1]])
    report.write_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 2
    assert "&lt;script&gt;$x$" in page
    assert not re.search('<script|<i>|\x1b|(src|href)="[^#]', page)
    assert "$x$ [red]" in str(report)
    assert "\x1b" not in str(report)


def test_the_page_names_the_columns_as_the_table_does(tmp_path):
    enumerate_bagging({"age": [0, 1], ">50K": [0, 1]}, ">50K", trees=2).write_html(tmp_path / "page.html")
    sample = (tmp_path / "page.html").read_text(encoding="utf-8").split("<h2>The sample")[1]
    headings = re.findall(r"<th\b[^>]*>(.*?)</th>", sample)
    assert headings[:3] == ["row", "age", "&gt;50K"]


def test_the_table_is_never_overwritten(tmp_path):
    (table := tmp_path / "t.csv").write_text("x,y\n0,0\n1,1\n")
    with pytest.raises(InputError, match="would overwrite"):
        command(str(table), *TWO_ROWS[1:], "--html", str(table))
    assert table.read_text() == "x,y\n0,0\n1,1\n"


@pytest.mark.parametrize(
    ("data", "target", "options", "message"),
    [
        ([[0], [1]], [0, 1], {"trees": 0}, "trees is 0"),
        ([[0], [1]], [0, 1], {"depth": 1.5}, "depth is 1.5"),
        ([[0], [1]], [0, 1], {"voting": "loud"}, "no voting rule"),
        ([[0], [1]], [0.5, 1], {"voting": "soft"}, "do not vote"),
        ([[0], [1]], [0, 1], {"subsample": 3}, "without replacement from 2"),
        ([[0], [1]], [0], {}, "2 rows but 1 targets"),
        ([[0], [None]], [0, 1], {}, "no value in row 1"),
        ([[0], [1]], [0, 1], {"queries": [[0, 1]]}, "queries have 2 columns"),
        ([[0], [1]], [0, 1], {"queries": [["a"]]}, "Give a number"),
        ([["a"], ["b"], ["c"]], [0, 1, 0], {}, "no order to cut"),
        ({"y": [0, 1]}, "y", {}, "at least one feature"),
        ({"x": [0, 1], "y": [0, 1]}, "y", {"features": ["x", "Y"]}, "cannot also be a feature"),
        ([[0], [1], [2]], [1e-100, 2, 1e100], {}, "span over 120 digits"),
        (*noise(21), {}, "20 are the limit"),
        (*noise(41), {"subsample": 2}, "41 rows .* at most 40"),
        (np.eye(2, 1001), [0, 1], {}, "1,001 features .* at most 1,000"),
        ([[0], [1]], [0, 1], {"queries": np.ones((1001, 1))}, "1,001 query points .* at most 1,000"),
        ([[0], [1]], [0, 1], {"trees": 100_001, "max_seconds": 1e9}, "limit of 100,000 trees"),
        (*noise(6, 3), {"trees": 1000, "max_seconds": 1e9}, "limit of 700 MB"),
        (*noise(20), {}, "up to 18 rows fit"),
        (*noise(16, 8), {"voting": "soft"}, "100,000 mixtures.*Up to 6 classes fit"),
        (*noise(4), {"outcomes": True, "trees": 3}, "Up to B = 2 fits"),
        (*noise(4), {"trees": 10**30}, "trees fit"),
    ],
)
def test_refusals(data, target, options, message):
    with pytest.raises(InputError, match=message):
        enumerate_bagging(data, target, **{"trees": 2, **options})


def test_laws_that_are_too_long_are_refused():
    with pytest.raises(InputError, match=r"limit is 2,000,000\. Up to B = 6 fits"):
        enumerate_bagging(*noise(3), trees=7).law(len)
    report = enumerate_bagging(*noise(4), trees=200, depth=0)
    with pytest.raises(InputError, match="limit is 500,000 entries and 1,000,000,000 bits"):
        report.joint_vote_law(0)


def test_a_refusal_on_a_pilot_run_names_the_size_that_the_whole_walk_would(monkeypatch):
    def refusal():
        with pytest.raises(InputError, match="trees fit") as raised:
            enumerate_bagging(*noise(10, 3), trees=1000)
        return str(raised.value)

    whole = refusal()
    monkeypatch.setattr(analysis, "SHARD_SECONDS", 1e-6)
    monkeypatch.setattr(analysis, "PILOT_SECONDS", 2e-4)
    assert refusal() == whole


def test_the_size_that_a_refusal_names_is_the_largest_that_runs():
    def run(trees):
        return enumerate_bagging(*noise(6, 3), trees=trees, max_seconds=0.2)

    with pytest.raises(InputError) as refusal:
        run(5000)
    fit = int(re.search(r"up to (\d+) trees fit", str(refusal.value))[1])
    assert run(fit).rows[0].trees == fit
    with pytest.raises(InputError):
        run(fit + 1)


def test_a_dask_cluster_gives_the_same_answer(monkeypatch):
    from distributed import Client

    expected = enumerate_bagging(*noise(10), trees=5, jobs=1).rows
    monkeypatch.setattr(analysis, "PROCESS_SECONDS", 0)  # So that the combining goes to the cluster too.
    cluster = Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        assert enumerate_bagging(*noise(10), trees=5).rows == expected
        assert cluster.run(lambda: "treelemma.impl.enumeration.compiled" in sys.modules).popitem()[1]
