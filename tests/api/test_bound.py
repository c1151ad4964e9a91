from decimal import Context, Decimal
from fractions import Fraction
from math import comb

import mpmath
import pytest
from hypothesis import given, settings, strategies

from treelemma import InputError, bound
from treelemma.claims import Binomial, Chance, Eq, Ge, Gt, Le, Lt, Ne, Rational, lemma, naturals, reals
from treelemma.proofs_check.bounds.binomial import at_most
from treelemma.proofs_check.bounds.decimals import enclosure_of
from treelemma.proofs_check.bounds.evaluating import enclose
from treelemma.proofs_check.bounds.planning import plan
from treelemma.spec.catalogue import catalogue
from treelemma.spec.language import arithmetic
from treelemma.spec.language.evaluation import value_of

(m,) = naturals("m")
x, y = reals("x y")


def tail(n, p, below):
    return sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1) if k < below)


def assert_encloses(enclosure, value, digits):
    lower, upper = Fraction(enclosure.lower), Fraction(enclosure.upper)
    assert lower <= value <= upper
    assert upper - lower <= abs(value) * Fraction(21, 10**digits)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(strategies.integers(0, 400), strategies.fractions(0, 1, max_denominator=50), strategies.data())
def test_tails_enclose_the_exact_sum(n, p, data):
    k = data.draw(strategies.integers(-1, n))
    with arithmetic.precision(60):
        assert_encloses(enclosure_of(at_most(n, p, k), 30), tail(n, p, k + 1), 30)


@pytest.mark.parametrize(
    ("n", "p"), [(0, "0.3"), (8, "1/2"), (200, "0.005"), (400, "0.1"), (1000, "1"), (1000, "0")]
)
def test_the_exact_tail_is_strictly_below_half_the_mean(n, p):
    assert_encloses(bound("occupancy-tail", n=n, p=p).exact, tail(n, Fraction(p), n * Fraction(p) / 2), 50)


@pytest.mark.parametrize("relation", [Lt, Le, Eq, Ne, Ge, Gt])
@pytest.mark.parametrize("p", [0, Fraction(1, 3), 1])
def test_every_comparison_of_a_large_count_has_its_exact_chance(relation, p):
    n, (count,) = 102, naturals("count")
    masses = [comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]
    for edge in map(Rational, (-1, 0, 20, "41/2", 34, 60, n, n + 1)):
        for order in (1, -1):
            chance = Chance(relation(*(count, edge)[::order]), count, Binomial(n, Rational(p)))
            expected = sum(mass for k, mass in enumerate(masses) if value_of(relation(*(k, edge)[::order])))
            assert_encloses(enclose(chance, {}, 20), expected, 20)


def test_a_thousand_digits_agree_with_the_decimal_module():
    result = bound("empty-cell", n=200, p=0.005, digits=1000)
    assert_encloses(result.bound, Fraction(Context(prec=1100).exp(Decimal(-1))), 1000)
    assert_encloses(result.exact, Fraction(199, 200) ** 200, 1000)


def test_a_billion_trials_and_a_tiny_tail_agree_with_a_plain_sum():
    result = bound("occupancy-tail", n="1e9", p="0.0001")
    with mpmath.workdps(90):
        # Each term is under half the next, so 300 of them give 90 digits.
        p = mpmath.mpf(1) / 10_000
        expected = sum(
            mpmath.binomial(10**9, k) * p**k * (1 - p) ** (10**9 - k) for k in range(49_700, 50_000)
        )
        assert mpmath.mpf(result.exact.lower) < expected < mpmath.mpf(result.exact.upper)
    assert Decimal(result.exact.upper) < Decimal("1e-6000")
    assert result.exact.lower[:49] == result.exact.upper[:49]


def test_a_value_that_is_a_short_decimal_is_given_exactly(cli):
    answer = cli("bound", "wide-cell-bound", "a=0", "b=0.3", "c=3/20", "--json").json
    assert answer["bound"] == answer["exact"] == {"lower": "0.00225", "upper": "0.00225"}


def test_solving_finds_the_least_n_both_ways():
    K, p, r, risk = 8, Fraction(1, 20), 3, Fraction(1, 100)
    found = bound("at-least-r", K=K, p_min=p, r=r, solve="n", risk=risk).solve
    assert K * tail(found.exact, p, r) <= risk < K * tail(found.exact - 1, p, r)
    assert found.lemma == int(8 * 20 * Decimal(800).ln()) + 1


@pytest.mark.parametrize(
    "claim",
    [
        lemma("lower-bound", then=x**2 + 1 >= 1 / (m + 1)),
        lemma("real-unknown", given=[y >= 0], then=-(x**2) <= 1 / (y + 1)),
        lemma("capped", given=[m <= 100], then=-(x**2) <= 1 / (m + 1)),
    ],
)
def test_solving_needs_an_upper_bound_that_more_of_a_count_only_helps(claim):
    (unknown,) = set(claim.variables) - {x}
    with pytest.raises(InputError, match="lowers the bound"):
        plan(claim, {}, unknown, Fraction(1, 10))


def test_two_spellings_cannot_give_one_variable_two_values():
    with pytest.raises(InputError, match="given twice"):
        bound("occupancy-tail", n=10, p=0.5, P=0.25)


def test_solving_respects_the_hypotheses():
    assert bound("at-least-r", K=2, p_min="0.5", r=1000, solve="n", risk="0.5").solve.lemma == 4000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("occupancy-tail n=10 p=1.5", "assumes p ≤ 1"),
        ("occupancy-tail n=2.5 p=0.5", "natural number"),
        ("occupancy-tail n=-1 p=0.5", "natural number"),
        ("occupancy-tail n=10", "needs a value for p"),
        ("occupancy-tail n=10 q=0.5", "has no number 'q'"),
        ("occupancy-tail n=10 p=0,5", "comma"),
        ("occupancy-tail n=10 p=nan", "Cannot read"),
        ("occupancy-tail n=10 p=1/0", "Cannot read"),
        ("occupancy-tail n=10 p=__import__('os')", "Cannot read"),
        ("occupancy-tail n=1e999999999 p=0.5", "past the limit"),
        (f"occupancy-tail n=10 p=0.{'1' * 2_000}", "past the limit"),
        ("at-least-r K=1 p_min=1e-40 r=1 --solve n --risk 0.01", "No n up to 10"),
        ("occupancy-tail n=1e30 p=0.5", "past the limit"),
        ("occupancy-tail n=10 n=11 p=0.5", "each name once"),
        ("occupancy-tail n=10 p=0.5 --digits 1001", "1 to 1,000"),
        ("wide-cell-bound a=1 b=0", "assumes a ≤ b"),
        ("shared-mask-bound rho=2", "[0, 1]"),
        ("at-least-r K=4 n=10 p_min=0.1 r=3", "n*p_min ≥ 2*r"),
        ("all-leaves-tail K=40 n=10 p_min=0.1", "K*p_min ≤ 1"),
        ("at-least-r K=4 p_min=0.1 --solve n --risk 0.1", "needs a value for r"),
        ("at-least-r K=4 p_min=0.1 r=1 --solve n", "go together"),
        ("at-least-r K=4 p_min=0.1 r=1 --solve n --risk 5", "between 0 and 1"),
        ("at-least-r K=4 p_min=0 r=1 --solve n --risk 0.1", "No n up to"),
        ("at-least-r n=400 p_min=0.1 r=1 --solve K --risk 0.1", "lowers the bound"),
        ("log-flattens a=1 b=1", "log-keeps-rising"),
        ("saturation", "no numeric bound"),
    ],
)
def test_refusals_name_the_cause(cli, arguments, message):
    ran = cli("bound", *arguments.split())
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_every_claim_is_evaluated_or_refused_cleanly():
    evaluated = 0
    for id, claim in catalogue().items():
        numbers = [each for each in claim.variables if hasattr(each, "sort") and each.sort.is_number]
        values = {each.name: "1/4" if each.sort.name == "real number" else 2 for each in numbers}
        try:
            result = bound(id, digits=10, **values)
        except InputError:
            continue
        evaluated += 1
        assert Decimal(result.bound.lower) <= Decimal(result.bound.upper)
    assert evaluated > 40
