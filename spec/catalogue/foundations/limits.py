"""Three ways to settle a limit."""

from treelemma.spec.language import *
from treelemma.spec.sources import ADAPTED

n, start = naturals("n n₀")
a, b, C, δ, ε, x = reals("a b C δ ε x")
s, f = function("s", NATURAL), function("f", REAL)

stays_apart = lemma(
    "stays-apart",
    "A sequence that stays above a positive constant does not tend to 0.",
    given=[δ > 0, ForAll(s(n) >= δ, n)],
    then=Not(TendsTo(s(n), n, 0)),
    proof=[therefore(at=[δ])],
    example=witness(δ=1, s=Lambda(n, 1)),
    neighbours=[
        Neighbour(
            "The constant may be 0.",
            replacing={δ > 0: δ >= 0},
            counterexample=witness(δ=0, s=Lambda(n, 0), proof=[therefore(at=[0])]),
        )
    ],
    **ADAPTED,
)

enough = Max(floor(C / ε), 0) + 1

squeeze = lemma(
    "squeeze",
    "A sequence between 0 and C/n tends to 0.",
    given=[ForAll(Implies(n >= 1, And(s(n) >= 0, n * s(n) <= C)), n)],
    then=TendsTo(s(n), n, 0),
    proof=[
        have(Implies(ε > 0, enough * ε > C)),
        have(Implies(And(ε > 0, n >= enough), And(s(n) >= 0, s(n) < ε))),
        have(
            Implies(ε > 0, Exists(ForAll(Implies(n >= start, And(s(n) < ε, -s(n) < ε)), n), start)),
            at=[enough],
        ),
    ],
    example=witness(C=0, s=Lambda(n, 0)),
    neighbours=[
        Neighbour(
            "A sequence between 0 and C tends to 0.",
            replacing={n * s(n): s(n)},
            counterexample=witness(C=1, s=Lambda(n, 1), proof=[therefore(at=[1])]),
        )
    ],
    **ADAPTED,
)

one_limit = lemma(
    "one-limit",
    "A function has at most one limit at infinity.",
    given=[TendsTo(f(x), x, a), TendsTo(f(x), x, b)],
    then=Eq(a, b),
    proof=[therefore(at=[Abs(a - b) / 2])],
    example=witness(a=0, b=0, f=Lambda(x, 0)),
    neighbours=[
        Neighbour(
            "A limit equals any number.",
            dropping=TendsTo(f(x), x, b),
            counterexample=witness(a=0, b=1, f=Lambda(x, 0)),
        )
    ],
    **ADAPTED,
)
