"""What does and does not bring back a trend beyond the last threshold."""

from treelemma.spec.catalogue.foundations.comparison import pointwise
from treelemma.spec.catalogue.saturation.flat_tails import F, high, j, low, saturation, u, w, x
from treelemma.spec.definitions.trees import Cases
from treelemma.spec.sources import ADAPTED, GENERATED
from treelemma.spec.vocabulary import *

k, n = naturals("k n")
c, head, slope, start = reals("c head slope start")
background = variable("background", law_of(POINT))
in_the_tail = [all_cuts_within(F, j, low, high), u > high, w > high]


def f(value: Expression) -> Expression:
    return along(F, x, j, value)


partial_dependence_flat = lemma(
    "partial-dependence-flat",
    "A partial dependence curve, over any background data, is constant above the feature's last threshold.",
    given=in_the_tail,
    then=Eq(Expect(f(u), x, background), Expect(f(w), x, background)),
    proof=[
        have(Eq(f(u), f(w)), by=saturation),
        pointwise(Eq(Expect(f(u), x, background), Expect(f(w), x, background))),
    ],
    **ADAPTED,
)

edges, tail = variable("edges", NUMBERS), variable("tail", NUMBERS)

above_all_edges = lemma(
    "above-all-edges",
    "A value above every edge is in the last bin.",
    given=[Every(entry(edges, k) < u, k, length(edges))],
    then=Eq(count_below(edges, u), length(edges)),
    proof=induction(
        edges,
        {
            Prepend(head, tail): [
                have(Implies(k < length(tail), entry(tail, k) < u), at=[k + 1]),
                therefore(at=[0]),
            ]
        },
    ),
    **GENERATED,
)

last_bin = lemma(
    "last-bin",
    "After binning, all values above the last edge get one prediction. A value's bin is how many edges lie below it.",
    given=[Every(And(entry(edges, k) < u, entry(edges, k) < w), k, length(edges))],
    then=Eq(f(count_below(edges, u)), f(count_below(edges, w))),
    by=[above_all_edges, above_all_edges(u=w)],
    **ADAPTED,
)

trend_plus_trees = lemma(
    "trend-plus-trees",
    "A linear term plus an ensemble has the linear term's slope in the tail.",
    given=[*in_the_tail, u < w],
    then=Eq(((slope * w + f(w)) - (slope * u + f(u))) / (w - u), slope),
    by=saturation,
    **ADAPTED,
)

inverse = function("inverse", REAL)

transformed_target_flat = lemma(
    "transformed-target-flat",
    "An ensemble fitted to a transformed target, such as its log, is still flat after the inverse.",
    given=in_the_tail,
    then=Eq(inverse(f(u)), inverse(f(w))),
    by=saturation,
    **ADAPTED,
)


@fold(n, start, F, x, j, u, returns=REAL)
def forecast(forecast: Fold) -> Cases:
    """The start, plus the differences that the ensemble predicts at the n times u, u + 1, … on feature j."""
    return {0: start, k + 1: forecast(k, start, F, x, j, u) + f(u + k)}


cumulative_difference = lemma(
    "cumulative-difference",
    """In the tail the predicted difference is a constant c, and summing it gives y₀ + cn: the trend comes from
    the recursion.""",
    given=[all_cuts_within(F, j, low, high), u > high, Eq(c, f(u))],
    then=Eq(forecast(n, start, F, x, j, u), start + c * n),
    proof=induction(n, by=saturation(w=u + n)),
    **ADAPTED,
)
