"""What is printed is what was written, and hides nothing."""

import re

import pytest

import treelemma
from treelemma.claims import *
from treelemma.document.typesetting import typeset
from treelemma.spec.language.notation import Notation

k, n = naturals("k n")
x, y, z = reals("x y z")
T, law, f = variable("T", TREE), variable("law", law_of(REAL)), function("f", REAL)
whole_x = variable("x", NATURAL)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (x - x + 0 * y + x / x, "x - x + 0*y + x/x"),
        (x - (y - z), "x - (y - z)"),
        (x / (y * z) / 2, "x/(y*z)/2"),
        (-(x + y) * -z, "-(x + y)*(-z)"),
        ((-x) ** 2 - (-2) ** n + -(x**2), "(-x)^2 - (-2)^n - x^2"),
        ((x**n) ** k - 2 ** (n + 1), "(x^n)^k - 2^(n + 1)"),
        (x / Rational(1, 2) * Rational(1, 3) ** 2, "x/(1/2)*(1/3)^2"),
        (Min(5, Max(3, y), 5), "Min(5, Max(3, y), 5)"),
        (exp(log(x)) < sqrt(4), "exp(log(x)) < sqrt(4)"),
        (Not(Not(y > x)), "not not y > x"),
        (Eq(x < y, y > x), "(x < y) = (y > x)"),
        (
            Implies(Implies(x > 0, y > 0), Not(And(x < y, ForAll(Or(k > 0, k < n), k)))),
            "(x > 0 ⟹ y > 0) ⟹ not (x < y and (∀k ∈ ℕ: k > 0 or k < n))",
        ),
        (Exists(leaves(T) > 1, T), "∃T (tree): leaves(T) > 1"),
        (Some(k > 1, k, n), "∃k ∈ ℕ below n: k > 1"),
        (TendsTo(1 / x, x, 0), "1/x → 0 as x ∈ ℝ → ∞"),
        (Expect(x, x, law), "E[x; x ∈ ℝ ~ law]"),
        (Rational(10**5000) > 0, f"1{'0' * 5000} > 0"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_term_prints_as_it_was_written(term, text):
    assert str(term) == text


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (Exists(whole_x > x, whole_x), "∃x′ ∈ ℕ: x′ > x"),
        (Eq(Expect(x, x, law), x), "E[x′; x′ ∈ ℝ ~ law] = x"),
        (ForAll(Exists(x > 0, x), x), "∀x ∈ ℝ: ∃x′ ∈ ℝ: x′ > 0"),
        (leaves(T) > define("leaves", [T], 0, "")(T), "leaves(T) > leaves′(T)"),
        (define("leaves", [T], 0, "")(T) >= 0, "leaves′(T) ≥ 0"),
        (function("exp", REAL)(x) > exp(x), "exp′(x) > exp(x)"),
        (variable("depth", REAL) > depth(T), "depth′ > depth(T)"),
        (variable("x²", REAL) >= 0, "“x²” ≥ 0"),
        (variable("x + 1", REAL) > x + 1, "“x + 1” > x + 1"),
    ],
    ids=str,
)
def test_two_things_with_one_name_print_differently(term, text):
    assert str(term) == text


def test_names_are_kept_apart_across_a_claims_formulas(tmp_path):
    mine = define("depth", [T], leaves(T), "Not the usual depth.")
    report = treelemma.show(lemma("two-depths", given=[depth(T) <= 0], then=mine(T) <= 5))
    assert report.to_json()["statement"]["then"] == "depth′(T) ≤ 5"
    assert "depth′(T): Not the usual depth." in str(report)
    report.write_html(tmp_path / "page.html")
    assert "depth′(" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_restrictions_are_printed_wherever_the_statement_is(tmp_path):
    claim = lemma("shift", then=Eq(Expect(f(x) + 1, x, law), Expect(f(x), x, law) + 1))
    restriction = "f is measurable, and bounded on bounded sets"
    shown = treelemma.show(claim)
    shown.write_html(tmp_path / "page.html")
    page = re.sub("<[^>]*>", "", (tmp_path / "page.html").read_text(encoding="utf-8")).replace("\u00a0", " ")
    assert shown.to_json()["statement"]["given"] == [restriction]
    for text in (str(shown), str(treelemma.check(claim)), page):
        assert restriction.removeprefix("f") in text
        assert "law of a bounded random real number" in " ".join(text.split())
    assert restriction in repr(claim)


def test_a_function_that_is_not_averaged_is_not_restricted():
    assert lemma("plain", then=f(y) * Expect(x, x, law) >= 0).restrictions == ()
    assert lemma("counts", then=Expect(f(k), k, Binomial(n, 0)) >= 0).restrictions == ()


@pytest.mark.parametrize(
    "term", [Sum(k, (k, 0, n)) ** 2, Integral(x, (x, 0, 1)) ** 2, Product(k, (k, 1, n)) * x], ids=str
)
def test_a_page_closes_off_a_large_operator(term):
    assert re.sub("<[^>]*>", "", typeset(term, Notation(term))).startswith(("(∑", "(∫", "(∏"))


def test_a_page_closes_off_a_negated_large_operator_once():
    negated = -Product(k, (k, 1, n))
    first, last = (
        re.sub("<[^>]*>", "", typeset(each, Notation(each))) for each in (negated * x, x * negated)
    )
    assert re.fullmatch(r"\(−∏[^(]*\(k\)\)·x", first)
    assert re.fullmatch(r"x·\(−∏[^(]*\(k\)\)", last)


@pytest.mark.parametrize("hidden", "\u034f\u180b\u200b\u200d\u3164\ufe0f\U000e0100", ids=ascii)
def test_a_name_cannot_hide_a_character(hidden):
    with pytest.raises(treelemma.ClaimError, match="invisible"):
        variable(f"x{hidden}", REAL)
    with pytest.raises(treelemma.ClaimError, match="invisible"):
        define(f"leaves{hidden}", [T], 0, "")


def test_a_name_may_have_an_accent():
    assert str(variable("y\u0302", REAL)) == "y\u0302"


def test_a_page_shows_which_fraction_or_root_is_inside():
    terms = x / y / z, x / (y / z), sqrt(x + y) ** 2
    assert [re.sub("<[^>]*>", "", typeset(each, Notation(each))) for each in terms] == [
        "(xy)z",
        "x(yz)",
        "(x+y)2",
    ]
