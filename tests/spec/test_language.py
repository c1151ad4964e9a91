"""What cannot be stated, and what expressions evaluate to."""

from fractions import Fraction

import pytest
import sympy

from treelemma import ClaimError
from treelemma.claims import *
from treelemma.spec.language import computed
from treelemma.spec.language.evaluation import value_of
from treelemma.spec.language.notation import text_of
from treelemma.spec.language.values import Undefined, Unsettled

k, n = naturals("k n")
x, y = reals("x y")
T, Left, Right = variables("T Left Right", TREE)


@pytest.mark.parametrize(
    ("details", "message"),
    [
        (lambda: {"then": x**3 * (1 / 12) <= 1}, "floating-point"),
        (lambda: {"then": "x >= 0"}, "is text"),
        (lambda: {"then": x == y}, "became False"),
        (lambda: {"then": Eq(x / x, 1)}, "became True"),
        (lambda: {"given": [x == y], "then": x > 0}, "became False"),
        (lambda: {"given": [x != 0], "then": x**2 > 0}, "became True"),
        (lambda: {"then": Chance(k == 0, k, Binomial(n, 0)) <= 0}, "became False"),
        (lambda: {"then": And(x > 0, y != 0)}, "became True"),
        (lambda: {"then": Every(k == 0, k, n)}, "became False"),
        (lambda: {"then": Ne(Moved(point(1, 2), 0, 5), point(5, 2))}, "compares points"),
        (lambda: {"then": sympy.Symbol("s", positive=True) > x}, "plain SymPy symbol"),
        (lambda: {"then": sympy.sin(x) <= 1}, "sin cannot be used"),
        (lambda: {"then": x + 1}, "truth value"),
        (lambda: {"then": leaves(x) >= 1}, "“tree” is needed"),
        (lambda: {"then": T + 1 >= 1}, "“real number” is needed"),
        (lambda: {"then": factorial(n - 1) >= 1}, "Max"),
        (lambda: {"then": 2**x >= 1}, "real exponent"),
        (lambda: {"then": Sum(k, (k, 3, n)) >= 0}, "natural number of terms"),
        (lambda: {"then": x >= naturals("x")[0]}, "same name"),
        (lambda: {"then": x > 0, "prof": []}, "no option prof"),
        (lambda: {"given": [x > 0]}, "conclusion is missing"),
        (lambda: {"then": x > 0, "by": "markov"}, "takes claims"),
        (lambda: {"then": x > 0, "counterexample": witness(x=y)}, "may not mention variables"),
        (lambda: {"then": x > 0, "counterexample": witness(z=0)}, "no variable z"),
    ],
)
def test_ill_formed_claims_are_refused(details, message):
    with pytest.raises(ClaimError, match=message):
        lemma("claim", **details())


@pytest.mark.parametrize("id", ["../up", "<b>", "", "Capital", "a b"])
def test_an_id_is_safe_as_a_file_name(id):
    with pytest.raises(ClaimError, match="cannot be an id"):
        lemma(id, then=x > 0)


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        (lambda f: {0: 0, k + 1: f(k + 1) + 1}, "not a fold"),
        (lambda f: {0: f(0) + 1, k + 1: 0}, "not a fold"),
        (lambda f: {0: 0, k + 1: Sum(f(k), (k, 0, 5)) + 1}, "not a fold"),
        (lambda f: {0: 0, k + 1: define("g", [k], f(k + 1), "")(k) + 1}, "may not use"),
        (lambda f: {0: 0, k + 1: f(k) + x}, "may not use x"),
        (lambda f: {0: 0, k + 1: function("g", NATURAL)(k)}, "may not use g"),
        (lambda f: {k + 1: f(k)}, "exactly one case"),
        (lambda f: {0: 0, k + 2: f(k)}, "distinct variables"),
    ],
)
def test_only_folds_may_recur(cases, message):
    with pytest.raises(ClaimError, match=message):
        fold(n, returns=REAL)(cases)


def test_a_fold_keeps_to_its_sort():
    with pytest.raises(ClaimError, match="natural number"):
        fold(n, returns=NATURAL)(lambda f: {0: 0, k + 1: f(k) - 1})


@pytest.mark.parametrize("returned", [0.5, -1, Fraction(1, 2)])
def test_computed_code_keeps_to_its_sort(returned):
    with pytest.raises(ClaimError, match="not an exact natural number"):
        value_of(computed(n, returns=NATURAL)(lambda _: returned)(0))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (predict(stump(1, 10, 20), point(1)), 10),
        (predict(stump(1, 10, 20), point(Rational(1001, 1000))), 20),
        (Integral(predict(stump(1, 10, 20), point(x)) * x, (x, 0, 2)), 35),
        (Integral(Abs(x - Rational(1, 3)), (x, 1, 0)), Fraction(-5, 18)),
        (Chance(k >= 2, k, Binomial(3, Rational(1, 3))), Fraction(7, 27)),
        (
            Expect(total(variable("s", NUMBERS)) ** 2, variable("s", NUMBERS), Draws(Uniform(2), 2)),
            1.5,
        ),
        (Sum(k**2, (k, 1, 3)), 14),
        (Product(k + 1, (k, 0, -1)), 1),
        (Every(k < 0, k, 0), True),
        (Some(Eq(k**2, 9), k, 3), False),
    ],
)
def test_values(expression, value):
    assert value_of(expression) == value


@pytest.mark.parametrize("formula", [Every(k < 0, k, 5), And(x > 0, y > 0), Implies(x > 0, y > 0), x > 0])
def test_python_cannot_drop_a_clause(formula):
    with pytest.raises(TypeError, match="truth value"):
        lemma("claim", then=formula and n >= 0)


def test_sympy_does_not_settle_integrals_or_products_by_itself():
    spike = Integral(Max(0, 1 - 1000 * Abs(x - Rational(1, 3))), (x, 0, 1))
    assert (value_of(spike), value_of(spike <= 0)) == (Fraction(1, 1000), False)
    assert Eq(Product(0, (k, 1, n)), 0).is_Relational
    assert str(Abs(2**n) + leaves(T)) == "Abs(2**n) + leaves(T)"


def test_evaluation_never_guesses():
    one = leaves(Leaf(0))
    with pytest.raises(Undefined):
        value_of(1 / (one - 1))
    for unsettled in (
        ForAll(x**2 >= 0, x),
        Eq(exp(one) * exp(-one * depth(stump(0, 0, 0))), 1),
        Integral(If(x**2 < 2, 1, 0), (x, 0, 2)),
        Sum(k, (k, 0, 10**9)),
    ):
        with pytest.raises(Unsettled):
            value_of(unsettled)


def test_printed_formulas_keep_their_structure():
    formula = Implies(Implies(x > 0, y > 0), Not(And(x < y, ForAll(Or(k > 0, k < n), k))))
    assert text_of(formula) == "(x > 0 ⟹ y > 0) ⟹ not (x < y and (∀k: k > 0 or k < n))"
    assert text_of((x**n) ** k - 2 ** (n + 1)) == "(x^n)^k - 2^(n + 1)"
