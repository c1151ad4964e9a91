import json
import re
from pathlib import Path

import pytest
from prov.model import ProvDocument

from treelemma import InputError, provenance


def claim(id, *depends_on, **fields):
    labels = {"kind": "lemma", "statement_origin": "original", "proof_origin": "ai-generated"}
    return {"id": id, **labels, "depends_on": list(depends_on), "sources": [], **fields}


def found(*claims):
    return {(each.claim, each.rule) for each in provenance({"claims": list(claims)}).problems}


LOCATED = {"citation": "A book", "locator": "p. 3", "consulted": False}


def test_a_sound_library_has_no_problems():
    assert not found(
        claim("a", "b", "c", statement_origin="literature-sourced", sources=[LOCATED]),
        claim("b", "c", verdict="proved"),
        claim("c", kind="axiom", proof_origin=None),
        claim("myth", "b", kind="fallacy", verdict="refuted"),
        claim("open", "b", verdict="undecided"),
    )


@pytest.mark.parametrize(
    ("claims", "problems"),
    [
        ([claim("a", "a")], {("a", "cycle")}),
        ([claim("a", "b"), claim("b", "c"), claim("c", "a"), claim("d", "a")], {("a", "cycle")}),
        ([claim("a", "ghost")], {("a", "dangling-id")}),
        ([claim("a"), claim("a")], {("a", "repeated-id")}),
        (
            [claim("a", statement_origin=None), claim("b", proof_origin=""), claim("c", kind=None)],
            {(id, "missing-label") for id in "abc"},
        ),
        (
            [claim("a", proof_origin="folklore"), claim("b", verdict="obvious")],
            {(id, "missing-label") for id in "ab"},
        ),
        (
            [
                claim("a", kind="axiom", statement_origin=None),
                claim("b", kind="axiom", proof_origin="folklore"),
            ],
            {(id, "missing-label") for id in "ab"},
        ),
        ([claim("a", proof_origin="literature-sourced")], {("a", "unlocated-source")}),
        (
            [claim("a", statement_origin="literature-sourced", sources=[{**LOCATED, "locator": None}])],
            {("a", "unlocated-source")},
        ),
        (
            [claim("a", statement_origin="literature-sourced", sources=[{**LOCATED, "locator": " "}])],
            {("a", "unlocated-source")},
        ),
        (
            [claim("a", "b"), claim("b", "c"), claim("c", kind="Fallacy")],
            {(id, "rests-on-fallacy") for id in "ab"},
        ),
        ([claim("a", "b"), claim("b", verdict="refuted")], {("a", "rests-on-fallacy")}),
        (
            [claim("a", "b"), claim("b", "c"), claim("c", verdict="undecided")],
            {(id, "rests-on-undecided") for id in "ab"},
        ),
        ([claim("a", "b", verdict="proved"), claim("b", verdict="tested")], {("a", "proved-from-tested")}),
        ([claim("a", "b", verdict="proved"), claim("b", kind="empirical")], {("a", "proved-from-tested")}),
    ],
)
def test_each_planted_defect_is_named(claims, problems):
    assert found(*claims) == problems


def test_distances_are_the_shortest():
    library = {
        "claims": [
            claim("top", "mid", "base"),
            claim("mid", "base", "far"),
            claim("base", kind="axiom"),
            claim("far", kind="axiom"),
        ]
    }
    answer = provenance(library, of="top").to_json()
    assert answer["foundations"] == {
        "claim": "top",
        "distances": {"mid": 1, "base": 1, "far": 2},
        "axioms": ["base", "far"],
    }
    assert [each["used_by"] for each in answer["claims"]] == [[], ["top"], ["top", "mid"], ["mid"]]


def test_a_chain_of_a_hundred_thousand_is_followed_to_its_end():
    chain = [claim("c0", kind="fallacy"), *(claim(f"c{i}", f"c{i - 1}") for i in range(1, 100_000))]
    report = provenance({"claims": chain}, of="c99999")
    assert len(report.problems) == report.foundations.distances["c0"] == 99_999
    assert len(str(report)) < 10_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_output_is_a_library_that_keeps_the_users_keys(cli, tmp_path, encoding):
    written = [claim("é", "b", note={"mine": 1}, sources=[{"citation": "A book"}]), claim("b")]
    (tmp_path / "first.json").write_text(
        json.dumps({"claims": written}, ensure_ascii=False), encoding=encoding
    )
    first = cli("provenance", "first.json", "--json")
    (tmp_path / "second.json").write_text(first.out)
    assert cli("provenance", "second.json", "--json").json == first.json
    assert first.json["claims"][0]["note"] == {"mine": 1}
    assert first.json["claims"][0]["sources"][0]["consulted"] is False


def test_exports_keep_odd_ids_as_text(cli, tmp_path):
    odd = 'a"]; evil -> x [label="\\N &amp; <b>\n'
    (tmp_path / "library.json").write_text(
        json.dumps({"claims": [claim(odd, "b", sources=[LOCATED]), claim("b")]})
    )
    assert cli("provenance", "library.json", "--dot", "graph.dot", "--prov", "prov.json").code == 0
    without_strings = re.sub(r'"(\\.|[^"\\])*"', "", (tmp_path / "graph.dot").read_text())
    assert re.findall(r"\w+ -> \w+", without_strings) == ["n1 -> n0"]
    document = ProvDocument.deserialize(str(tmp_path / "prov.json"), format="json")
    assert odd in {str(record.label) for record in document.get_records()}
    assert len(json.loads((tmp_path / "prov.json").read_text())["wasDerivedFrom"]) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"claims": [', "Cannot read"),
        ("[]", '"claims"'),
        ('{"claims": []}', '"claims"'),
        ('{"claims": [{"kind": "lemma"}]}', "Claim number 0"),
        ('{"claims": [{"id": "a", "depends_on": "b"}]}', "a list of ids"),
        ('{"claims": [{"id": "a", "sources": [{"consulted": "no"}]}]}', "true or false"),
        ('{"claims": [{"id": "a", "depends_on": ["x"], "depends_on": []}]}', "stands twice"),
        ('{"schema_version": 99, "claims": [{"id": "a"}]}', "Upgrade"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_library_gets_one_message(cli, tmp_path, text, message):
    (tmp_path / "library.json").write_text(text)
    ran = cli("provenance", "library.json")
    assert ran.code == 2
    assert message in ran.err


def test_the_input_is_never_overwritten(cli, tmp_path):
    text = json.dumps({"claims": [claim("a")]})
    (tmp_path / "library.json").write_text(text)
    assert cli("provenance", "library.json", "--prov", "./library.json").code == 2
    assert (tmp_path / "library.json").read_text() == text


def test_a_claims_file_is_checked_afresh(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from treelemma.claims import *\n"
        "(x,) = reals('x')\n"
        "labels = dict(statement_origin='original', proof_origin='original')\n"
        "hard = lemma('hard', then=exp(x) >= 1 + x + x**2 / 2 + x**3 / 6, **labels)\n"
        "lemma('top', then=x**2 >= 0, by=[hard, known('log-flattens')], **labels)\n"
        "lemma('bare', then=x**2 >= 0)\n"
    )
    ran = cli("provenance", "--claims", "mine.py", "--json")
    problems = {(each["claim"], each["rule"]) for each in ran.json["problems"]}
    assert (ran.code, problems) == (
        1,
        {("top", "rests-on-fallacy"), ("top", "rests-on-undecided"), ("bare", "missing-label")},
    )


def test_a_library_of_schema_version_1_opens_whole():
    path = Path(__file__).parents[1] / "fixtures" / "library-1.json"
    stored, opened = json.loads(path.read_text()), provenance(path).to_json()
    assert (opened["claims"], opened["problems"]) == (stored["claims"], stored["problems"])


def test_a_library_past_the_limits_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit is 2,000,000"):
        provenance({"claims": [{}] * 2_000_001})
    with open(path := tmp_path / "large.json", "wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="1 GiB"):
        provenance(path)
