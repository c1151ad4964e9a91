"""Everything that is assumed, beyond logic, the arithmetic of real numbers and the definitions.

Each is used just as it is stated here. A function that is integrated or averaged is measurable and bounded on bounded
sets, which is printed as a hypothesis, and a law's draws are bounded. So every mean exists.
"""

from treelemma.spec.definitions.laws import Binomial, Draws, Uniform
from treelemma.spec.definitions.lists import NUMBERS, NoNumbers, Prepend
from treelemma.spec.language.claims import axiom
from treelemma.spec.language.sorts import NATURAL, OUTCOME, REAL, TRUTH, law_of
from treelemma.spec.language.syntax import (
    And,
    Eq,
    Expect,
    ForAll,
    Implies,
    Integral,
    Sum,
    exp,
    function,
    log,
    naturals,
    reals,
)
from treelemma.spec.language.terms import variable

j, k, n, N, K = naturals("j k n N K")
a, b, c, p, v, x = reals("a b c p v x")
ω, law = variable("ω", OUTCOME), variable("law", law_of(OUTCOME))
sample, cells = variable("sample", NUMBERS), variable("cells", law_of(REAL))
X, Y = function("X", OUTCOME), function("Y", OUTCOME)
f, g = function("f", REAL), function("g", REAL)
of_count, of_sample = function("f", NATURAL), function("f", NUMBERS)
holds = function("P", NATURAL, returns=TRUTH)
s, t, coefficient = function("s", NATURAL), function("t", NATURAL), function("c", NATURAL)

induction = axiom(
    "induction",
    """What holds of 0, and passes from each natural number to the next, holds of all. Induction on trees
    and lists follows, by their sizes.""",
    given=[holds(0), ForAll(Implies(holds(k), holds(k + 1)), k)],
    then=holds(n),
    statement_origin="ai-adapted",
)

fundamental_theorem = axiom(
    "fundamental-theorem",
    "The integral of a polynomial, with coefficients c(0), …, c(k), is the change in its antiderivative.",
    then=Eq(
        Integral(Sum(coefficient(j) * x**j, (j, 0, k)), (x, a, b)),
        Sum(coefficient(j) * (b ** (j + 1) - a ** (j + 1)) / (j + 1), (j, 0, k)),
    ),
    statement_origin="ai-adapted",
)

linearity = axiom(
    "linearity",
    "Expectations, integrals and finite sums are linear.",
    then=And(
        Eq(Expect(a * X(ω) + Y(ω) + c, ω, law), a * Expect(X(ω), ω, law) + Expect(Y(ω), ω, law) + c),
        Eq(
            Integral(v * f(x) + g(x) + c, (x, a, b)),
            v * Integral(f(x), (x, a, b)) + Integral(g(x), (x, a, b)) + c * (b - a),
        ),
        Eq(
            Sum(a * s(k) + t(k) + c, (k, 0, n - 1)),
            a * Sum(s(k), (k, 0, n - 1)) + Sum(t(k), (k, 0, n - 1)) + c * n,
        ),
    ),
    statement_origin="ai-adapted",
)

monotonicity = axiom(
    "monotonicity",
    "A random quantity that is never above another has no greater mean.",
    given=[ForAll(X(ω) <= Y(ω), ω)],
    then=Expect(X(ω), ω, law) <= Expect(Y(ω), ω, law),
    statement_origin="ai-adapted",
)

integral_monotonicity = axiom(
    "integral-monotonicity",
    "A function that is never above another inside an interval has no greater integral there.",
    given=[a <= b, ForAll(Implies(And(a < x, x < b), f(x) <= g(x)), x)],
    then=Integral(f(x), (x, a, b)) <= Integral(g(x), (x, a, b)),
    statement_origin="ai-adapted",
)

integral_additivity = axiom(
    "integral-additivity",
    "Integrals over adjoining intervals add up.",
    then=Eq(Integral(f(x), (x, a, c)), Integral(f(x), (x, a, b)) + Integral(f(x), (x, b, c))),
    statement_origin="ai-adapted",
)

product_law = axiom(
    "product-law",
    "A sample of n + 1 independent draws is one draw and, independently, a sample of n.",
    then=And(
        Eq(Expect(of_sample(sample), sample, Draws(cells, 0)), of_sample(NoNumbers())),
        Eq(
            Expect(of_sample(sample), sample, Draws(cells, n + 1)),
            Expect(Expect(of_sample(Prepend(x, sample)), sample, Draws(cells, n)), x, cells),
        ),
    ),
    statement_origin="ai-adapted",
)

binomial_law = axiom(
    "binomial-law",
    "No trial gives no success, and one more independent trial adds a success with chance p.",
    given=[p >= 0, p <= 1],
    then=And(
        Eq(Expect(of_count(N), N, Binomial(0, p)), of_count(0)),
        Eq(
            Expect(of_count(N), N, Binomial(n + 1, p)),
            (1 - p) * Expect(of_count(N), N, Binomial(n, p)) + p * Expect(of_count(N + 1), N, Binomial(n, p)),
        ),
    ),
    statement_origin="ai-adapted",
)

uniform_law = axiom(
    "uniform-law",
    "A mean over K equally likely values is their average.",
    given=[K >= 1],
    then=Eq(K * Expect(f(x), x, Uniform(K)), Sum(f(k), (k, 0, K - 1))),
    statement_origin="ai-adapted",
)

exp_sum = axiom(
    "exp-sum",
    "exp turns sums into products.",
    then=Eq(exp(a + b), exp(a) * exp(b)),
    statement_origin="ai-adapted",
)

exp_tangent = axiom(
    "exp-tangent", "exp lies above its tangent at 0.", then=1 + v <= exp(v), statement_origin="ai-adapted"
)

exp_log = axiom(
    "exp-log",
    "exp undoes log.",
    given=[v > 0],
    then=Eq(exp(log(v)), v),
    statement_origin="ai-adapted",
)
