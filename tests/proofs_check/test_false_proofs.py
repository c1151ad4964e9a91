"""Statements that a prover gets wrong if it rewrites them as they are built, or hides a restriction."""

import pytest
from mpmath import iv

from treelemma import ClaimError, check
from treelemma.claims import *
from treelemma.proofs_check.examination import find_theorem
from treelemma.proofs_check.kernel import rules
from treelemma.proofs_check.tactics.steps import Gap
from treelemma.proofs_check.trials.methods import by_intervals
from treelemma.spec.definitions.fitted import left_line_at
from treelemma.spec.definitions.forests import bags_of, forest_vote
from treelemma.spec.language import arithmetic
from treelemma.spec.language.evaluation import DIGITS

x, y, z, u = reals("x y z u")
j, k, n = naturals("j k n")
P, Q = variables("P Q", POINT)
f, g = function("f", REAL), function("g", POINT)
nested = Min(5, Max(3, y), Max(z, Min(1, x)))


def result_of(**details):
    return check(lemma("claim", **details)).claims[0]


def test_nested_minima_are_not_simplified_to_a_constant():
    result = result_of(given=[z >= 5], then=Eq(nested, 5))
    assert (result.verdict, result.witness["y"]) == ("refuted", "0")


def test_nested_minima_keep_their_arguments():
    assert result_of(then=nested <= Max(3, y)).verdict == "proved"


def test_an_equivalence_keeps_its_repeated_clause():
    result = result_of(then=Equivalent(x < y, y > x, z**2 >= 0))
    assert result.verdict == "refuted"
    assert result.witness["x"] == result.witness["y"]


def test_a_floor_is_not_rounded():
    result = result_of(then=floor(sqrt(10**400 - 1) / 10**200) + n >= 1)
    assert (result.verdict, result.witness) == ("refuted", {"n": "0"})


def test_pythons_and_is_refused():
    with pytest.raises(ClaimError, match="truth value"):
        result_of(then=(x != 0) and (x * x + 1 > x))


@pytest.mark.parametrize(
    "details",
    [
        {"given": [x < 0], "then": sqrt(x) ** 2 < 0},
        {"given": [x < 0], "then": exp(log(x)) < 0},
        {"then": Some(1 / (1 - j) > 0, j, 2)},
        {"then": Every(1 / (1 - j) < 0, j, 2)},
        {"then": And(x > 0, ForAll(1 / y > 0, y))},
        {"then": And(x > 1, 1 / (x - x) > 0)},
        {"then": ForAll(1 / x > 5, x)},
        {"then": left_line_at(rows_of(1, 2), numbers(1, 2), -x * x) ** 2 >= 0},
        {"then": forest_vote(rows_of(1, 2), numbers(0, 1), n, bags_of(), 0) ** 2 >= 0},
        {"then": Eq(Integral(If(x > 0, 1, log(x)), (x, 0, 1)), 1)},
        {"then": Eq(Integral(If(Eq(2 * x, 1), 1 / (2 * x - 1), 1), (x, 0, 1)), 1)},
    ],
)
def test_a_statement_with_no_value_is_neither_proved_nor_refuted(details):
    result = result_of(**details)
    assert result.verdict == "undecided"
    assert "value" in result.reasons[0]


# A function that is bounded near 0 cannot stay above 1/x² there: its integral would pass every number.
steep = ForAll(Implies(x > 0, x**2 * f(x) >= 1), x)
area = Integral(f(x), (x, 0, 1))
near = 1 / (Abs(area) + 1)
by_integrals = [
    have(And(near > 0, near <= 1, 1 / near > area)),
    have(Implies(And(steep, u > 0, u <= 1, x > 0, x < u), 1 / u**2 <= f(x))),
    have(Implies(And(steep, x > 0), 0 <= f(x))),
    pointwise(Implies(And(steep, u > 0, u <= 1), Integral(1 / u**2, (x, 0, u)) <= Integral(f(x), (x, 0, u)))),
    pointwise(Implies(And(steep, u > 0, u <= 1), 0 <= Integral(f(x), (x, u, 1)))),
    have(
        Implies(And(steep, u > 0, u <= 1), 1 / u <= area),
        by=[known("linearity"), known("integral-additivity")(a=0, b=u, c=1)],
    ),
    therefore(at=[near]),
]
pole = witness(f=Lambda(x, 1 / x**2))


def test_a_proof_that_integrates_a_function_does_not_restrict_it_unseen():
    claim = lemma("claim", then=Not(steep), proof=by_integrals, counterexample=pole)
    result = check(claim).claims[0]
    assert (result.verdict, result.witness) == ("refuted", {"f": "(x ∈ ℝ ↦ 1/x^2)"})
    with pytest.raises(Gap):
        find_theorem(claim)


def test_a_stated_restriction_gives_that_proof_and_binds_the_witness():
    result = result_of(given=[LocallyBounded(f)], then=Not(steep), proof=by_integrals, counterexample=pole)
    assert result.verdict == "proved"
    assert result.evidence[0].scope.startswith("the stated counterexample")


def test_a_restriction_from_an_integral_binds_the_witness():
    guarded_pole = witness(f=Lambda(x, If(x > 0, 1 / x**2, 0)))
    claim = fallacy("claim", then=Or(Not(steep), area < area), counterexample=guarded_pole)
    assert check(claim).claims[0].verdict == "undecided"


def test_no_pattern_variable_is_lost_inside_a_sum():
    # For k ≥ 3 this is k, up to 5. If k went unseen, the pattern k + 1 would tie it to n, and give n ≠ k + 2.
    hidden = Sum(Min(5, Max(3, k), Max(z, Min(1, j))), (j, 0, 0))
    details = {"given": [z >= 5, k >= 3, k <= 5, Eq(n, hidden + 2)], "then": Exists(x**2 < 0, x)}
    with pytest.raises(ClaimError, match="reuses the variable k"):
        result_of(**details, proof=induction(n, {k + 1: []}))
    assert result_of(**details, proof=induction(n)).verdict != "proved"
    assert result_of(**details).verdict != "proved"


def test_one_point_has_one_value():
    with pytest.raises(ClaimError, match="cannot take a point apart"):
        fold(P, returns=NATURAL)(lambda moves: {point(): 0, Moved(Q, j, u): 1 + moves(Q)})
    with pytest.raises(ClaimError, match="Induction needs"):
        induction(P)
    assert result_of(then=Eq(g(Moved(P, j, coordinate(P, j))), g(P))).verdict == "proved"
    assert result_of(then=Eq(g(Moved(P, j, u)), g(P))).verdict == "refuted"


@pytest.mark.parametrize("then", [log(2) < 1, And(x**2 >= 0, log(2) < 1), Eq(sqrt(2) ** 2, 2)], ids=str)
def test_a_comparison_of_constants_needs_no_help(then):
    assert result_of(then=then).verdict == "proved"


def test_enclosures_of_exp_are_right_in_their_last_place():
    tiny = Rational(1, 2**62)
    assert result_of(then=exp(tiny) <= 1 + tiny + tiny**2 / 2).verdict == "refuted"


def test_a_statement_both_proved_and_refuted_is_an_internal_error(monkeypatch, cli, tmp_path):
    monkeypatch.setattr(rules, "solved", lambda *_: ("unsat", None))
    with pytest.raises(RuntimeError, match="both proved and refuted"):
        result_of(then=x > 0)
    (tmp_path / "mine.py").write_text('from treelemma.claims import *\nlemma("a", then=reals("x")[0] > 0)')
    ran = cli("check", "--claims", "mine.py", "--json")
    assert (ran.code, ran.out) == (70, "")
    assert ran.err.startswith("Internal error: a was both proved and refuted")


def test_a_users_false_axiom_is_not_our_fault():
    false = axiom("nothing-is-large", then=x < 10**9)
    assert result_of(then=Ne(y, 1), by=false(x=y * 10**10), counterexample=witness(y=1)).verdict == "refuted"


def test_products_of_atoms_that_tie_in_order_are_all_counted():
    first, second = (
        fold(n, y, returns=REAL)(lambda _, y=y, by=by: {0: by * y, k + 1: by * y}) for by in (1, 2)
    )
    for one, other in [(Integral(x, (y, 0, 1)), Integral(x, (x, 0, 1))), (first(n, x), second(n, z))]:
        twice, once = (Integral(body, (x, 0, 1)) for body in (one * other + other * one, one * other))
        with pytest.raises(Gap):
            find_theorem(lemma("claim", then=Eq(twice, once), proof=[]))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ForAll(LocallyBounded(f), f), "cannot be bound"),
        (lambda: Lambda(x, Lambda(y, x / y)), "cannot take or give a function"),
        (lambda: function("F", f.sort), "cannot take or give a function"),
        (lambda: Equivalent(x > x + 1), "cannot take these 1 arguments"),
    ],
)
def test_what_would_escape_the_checks_cannot_be_written(build, message):
    with pytest.raises(ClaimError, match=message):
        build()


def test_an_outer_for_all_that_has_a_value_is_still_tried():
    assert result_of(then=ForAll(Implies(x > 0, 1 / x > 5), x)).witness == {"x": "1"}


def test_a_witness_needs_a_value_wherever_the_statement_uses_it():
    claim = fallacy("claim", then=Exists(Ne(f(x), x), x), counterexample=witness(f=Lambda(x, 1 / (1 / x))))
    assert "has a value there only if" in check(claim).claims[0].evidence[0].scope


def test_a_witness_may_be_longer_than_python_prints():
    assert result_of(then=x < 10**5000).witness == {"x": f"1{'0' * 5000}"}


def test_a_logarithm_just_above_a_quarter_is_not_taken_for_one_near_1():
    p = Rational(690750456296409846678978311192542877856763459950271953043113, 10**62)  # (1 − p)²⁰⁰ is that.
    claim = lemma("claim", then=log(Chance(Eq(k, 0), k, Binomial(200, p))) + x * 0 < -1)
    with arithmetic.precision(DIGITS):
        assert by_intervals(claim).outcome == "passed"
        # mpmath's own log goes wrong on a number with more bits than the working precision.
        just_above = iv.make_mpf(((0, 2**190 + 1, -192, 191),) * 2)
        assert -1.39 < arithmetic.log(just_above) < -1.38


def test_an_axiom_must_have_a_value():
    cancels = axiom("cancels", then=Eq(x / x, 1))
    result = result_of(then=ForAll(Exists(y**2 < 0, y), z), by=cancels(x=0))
    assert (result.verdict, result.reasons) == ("undecided", ("it cites cancels, which is undecided",))


def test_a_restriction_that_a_formula_merely_mentions_is_no_hypothesis():
    claim = lemma("claim", then=Implies(Not(LocallyBounded(f)), 1 / x > 1 / x))
    assert (claim.restrictions, check(claim).claims[0].verdict) == ((), "undecided")


def test_a_neighbour_is_not_refuted_on_the_word_of_an_unproved_lemma():
    stated = witness(x=0, proof=[therefore(by=lemma("nope", then=Exists(y > y, y)))])
    cube_roots = Neighbour("true", replacing={x >= x: ForAll(Exists(y * y * y == x + z, y), z)})
    assert (
        result_of(then=x >= x, counterexample=stated, neighbours=[cube_roots]).neighbours[0].witness is None
    )


def test_a_users_false_axiom_refutes_nothing_that_is_proved():
    bad = axiom("bad", then=Ne(f(0), 123456))  # No search tries a function with this value.
    stated = witness(x=0, proof=[therefore(by=bad(f=Lambda(z, 123456)))])
    result = result_of(then=ForAll(y * y + x * x >= 0, y), counterexample=stated)
    assert (result.verdict, "it is proved too" in result.reasons[0]) == ("undecided", True)
