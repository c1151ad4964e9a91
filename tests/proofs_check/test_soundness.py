"""Wrong proofs are not accepted. These call the prover alone, so no counterexample search hides a hole in it."""

import pytest

from treelemma import ClaimError
from treelemma.claims import *
from treelemma.proofs_check.kernel import encoding
from treelemma.proofs_check.tactics.steps import Gap, Prover

i, k, m, n = naturals("i k m n")
t, x, y = reals("t x y")
T, Left, Right = variables("T Left Right", TREE)
law = variable("law", law_of(REAL))
node = Split(i, t, Left, Right)
rules = [known("linearity"), known("fundamental-theorem")]
never_negative = lemma("never-negative", then=n >= 0)
counts = lemma("counts", then=function("tally", REAL, returns=NATURAL)(x) >= 0)
cancels = lemma("cancels", given=[Eq(y, 0)], then=Eq(y / x, 0))
inverse = fold(n, y, returns=REAL)(lambda f: {0: 1 / y, k + 1: f(k, y)})
inverse_again = fold(n, y, returns=REAL)(lambda f: {0: inverse(0, y), k + 1: f(k, y)})


def check_proof(claim, proof):
    """Without the check that the statement has a value, which would hide a hole behind it."""
    return Prover(claim).truth(proof)


def check_defined(claim):
    return Prover(claim).domain()


WRONG = {
    "a step on its author's word": {"then": x > 0, "proof": [have(x > 0)]},
    "a hypothesis for all values of its variable": {
        "given": [x > 0],
        "then": ForAll(y > 0, y),
        "proof": [have(x > 0), therefore(at=[x, y])],
    },
    "a cited claim without its hypotheses": {
        "then": exp(x) <= exp(y),
        "by": known("exp-increasing")(a=x, b=y),
    },
    "a negative natural number": {"then": n >= 1, "by": never_negative(n=n - 1)},
    "a negative hint": {"given": [ForAll(k >= x, k)], "then": x <= -1, "proof": [therefore(at=[-1])]},
    "cancelling in an instance": {"then": Ne(x, 0), "by": cancels(y=x)},
    "the hypothesis outside an induction": {"then": x > 0, "by": hypothesis()},
    "the hypothesis for the whole": {
        "then": n < 1,
        "proof": induction(n, {n + 1: [therefore(by=hypothesis(n=n + 1))]}),
    },
    "the hypothesis for another tree": {
        "then": leaves(T) <= 1,
        "proof": induction(T, {node: [therefore(by=hypothesis(T=node))]}),
    },
    "the hypothesis in the base case": {"then": n < 0, "proof": induction(n, by=hypothesis())},
    "an induction without its base": {"then": n >= 1, "proof": induction(n)},
    "the hypothesis for all parts": {
        "then": n <= 1,
        "proof": induction(n, {k + 1: [have(k <= 1), therefore(at=[k + 1])]}),
    },
    "swapped quantifiers": {"given": [ForAll(Exists(y > x, y), x)], "then": Exists(ForAll(y > x, x), y)},
    "a captured variable": {
        "then": Eq(Expect(x, x, law), x),
        "by": [known("monotonicity")(X=Lambda(y, y), Y=Lambda(y, x), law=law), *rules],
    },
    "a product of means": {"then": Eq(Expect(x**2, x, law), Expect(x, x, law) ** 2), "by": rules},
    "means of two laws": {"then": Eq(Expect(x, x, law), Expect(x, x, Uniform(2))), "by": rules},
    "inner and outer variables": {
        "then": Eq(
            Expect(Expect(Abs(x - 2 * y), y, law), x, Uniform(2)),
            Expect(Expect(Abs(y - 2 * x), y, law), x, Uniform(2)),
        )
    },
    "an infinite integral": {
        "then": Eq(Integral(1 / x + 1, (x, 0, 1)), Integral(1 / x, (x, 0, 1)) + 1),
        "by": rules,
    },
    "an unbounded function in an axiom": {
        "then": Integral(1 / y**2, (y, 0, 1)) >= Integral(0, (y, 0, 1)),
        "by": known("integral-monotonicity")(f=Lambda(y, 0), g=Lambda(y, 1 / y**2), a=0, b=1),
    },
    "an unbounded function behind a definition": {
        "then": Expect(0, y, law) <= Expect(inverse(m, y) ** 2, y, law),
        "by": known("monotonicity")(X=Lambda(y, 0), Y=Lambda(y, inverse(m, y) ** 2), law=law),
    },
    "an axiom that is not cited": {"then": Integral(x, (x, 0, y)) >= 0},
    "a name that is solver code": {"then": variable("x) (assert false) (declare-const y", REAL) > 0},
    "real numbers as whole ones": {"given": [x > 0], "then": x >= 1},
    "a real exception to a fact about natural numbers": {
        "given": [ForAll(k >= x, k)],
        "then": ForAll(y >= x, y),
    },
    "a step that assumes its own goal": {"then": n < 1, "proof": induction(n)},
    "a power of either sign as a reciprocal": {"given": [Eq(n, 3), Eq(x, 2)], "then": x ** (n - 2) <= 1},
    "exp integrated as a power": {"then": Eq(2 * Integral(exp(x), (x, 0, 1)), 1), "by": rules},
    "half a whole number as whole": {"then": Eq(floor(n / 2), n / 2)},
    "a product taken for a sum": {"then": Eq(Product(x, (k, 1, n)), n * x), "by": rules},
    "linearity of sums, not cited": {"then": Eq(Sum(x * k, (k, 1, n)), x * Sum(k, (k, 1, n)))},
    "linearity of integrals, not cited": {
        "then": Eq(Integral(exp(x) + 1, (x, 0, 1)), Integral(exp(x), (x, 0, 1)) + 1),
        "by": known("fundamental-theorem"),
    },
    "linearity of means, not cited": {
        "then": Eq(Expect(x + 1, x, law), Expect(x, x, law) + 1),
        "by": known("fundamental-theorem"),
    },
    "the fundamental theorem, not cited": {
        "then": Eq(2 * Integral(x, (x, 0, y)), y**2),
        "by": known("linearity"),
    },
    "a mean taken for an integral": {"then": Eq(Expect(x, x, law), Rational(1, 2)), "by": rules},
    "the mean of a logarithm": {
        "then": Eq(Expect(log(x) + 1, x, law), Expect(log(x), x, law) + 1),
        "by": rules,
    },
    "an unbounded function behind two definitions": {
        "then": Expect(0, y, law) <= Expect(inverse_again(m, y) ** 2, y, law),
        "by": known("monotonicity")(X=Lambda(y, 0), Y=Lambda(y, inverse_again(m, y) ** 2), law=law),
    },
}


@pytest.mark.parametrize("name", WRONG)
def test_wrong_proofs_have_a_gap(name):
    claim = lemma("wrong", **WRONG[name])
    with pytest.raises(Gap):
        check_proof(claim, claim.proof or (therefore(at=[0, 1]),))


@pytest.mark.parametrize(
    "proof",
    [
        induction(T, {Split(n, t, Left, Right): []}),
        [therefore(by=never_negative(n=x))],
        [therefore(by=counts(tally=Lambda(y, y - 1)))],
        [therefore(by=known("monotonicity")(law=law, X=Lambda(T, 0)))],
        [therefore(by=known("sum-monotonicity")(s=Lambda(T, 0)))],
    ],
)
def test_ill_sorted_proofs_are_refused(proof):
    claim = lemma("wrong", then=leaves(T) + n > 0, proof=proof)
    with pytest.raises(ClaimError):
        check_proof(claim, claim.proof)


@pytest.mark.parametrize(
    "then",
    [
        x**-2 >= 0,
        log(x) ** 2 >= 0,
        sqrt(x) >= 0,
        Expect(k, k, Binomial(n, x)) >= 0,
        Sum(1 / k, (k, 0, n)) >= 0,
        Eq(x / x, 1),
        0 * (1 / x) <= 0,
        Integral(If(x > 0, 1 / x, 0), (x, 0, 1)) >= y,
        Expect(If(x > 0, log(x), 0), x, law) >= y,
        Lambda(y, 1 / y)(x) ** 2 >= 0,
        fold(n, returns=REAL)(lambda f: {0: 0, k + 1: f(k) + 1 / k})(n) >= 0,
    ],
)
def test_a_statement_must_have_a_value(then):
    with pytest.raises(Gap, match="has a value only if"):
        check_defined(lemma("partial", then=then))


@pytest.mark.parametrize("steps", [(), (have(x**2 >= 0),)])
def test_a_proof_must_end_in_the_statement(steps):
    with pytest.raises(Gap, match="last step"):
        check_proof(lemma("wrong", then=x > 0), steps)


def test_a_hypothesis_must_have_a_value_too():
    with pytest.raises(Gap, match="has a value only if"):
        check_defined(lemma("partial", given=[1 / x > 0], then=x >= 0))


def test_guards_give_a_value():
    assert check_defined(
        lemma("guarded", given=[y > 0], then=Implies(x > 1, If(n > 0, 1 / n, 0) >= log(x) / y))
    )


def test_running_out_of_effort_proves_nothing(monkeypatch):
    monkeypatch.setattr(encoding, "WORK_LIMIT", 1)
    with pytest.raises(Gap, match="ran out"):
        check_proof(known("wide-cell-bound"), known("wide-cell-bound").proof)
