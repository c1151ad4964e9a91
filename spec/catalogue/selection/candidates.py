"""A feature's candidates, and the best of their gains."""

from treelemma.spec.definitions.trees import Cases
from treelemma.spec.sources import ADAPTED, CART, GENERATED, REPROVED
from treelemma.spec.vocabulary import *

c, i, k, n, last = naturals("c i k n last")
t, head = reals("t head")
value = function("v", NATURAL)

some_gap_holds_the_cut = lemma(
    "some-gap-holds-the-cut",
    "A sequence that starts at or below t and ends above it passes t at some step.",
    given=[value(0) <= t, t < value(last)],
    then=Some(And(value(c) <= t, t < value(c + 1)), c, last),
    proof=induction(last, {last + 1: [therefore(at=[last])]}),
    **ADAPTED,
)


def sends_left_up_to(cut: Expression) -> Expression:
    return Every(Equivalent(value(i) <= cut, i <= c), i, last + 1)


midpoint = (value(c) + value(c + 1)) / 2

candidate_counts = lemma(
    "candidate-counts",
    """k distinct ordered values v(0) < … < v(last) offer k − 1 splits: the midpoint after v(c) sends just
    v(0), …, v(c) left, and any cut with values on both sides does what one of these does.""",
    given=[Every(Every(value(i) < value(k), i, k), k, last + 1)],
    then=And(
        Every(sends_left_up_to(midpoint), c, last),
        Implies(And(value(0) <= t, t < value(last)), Some(sends_left_up_to(t), c, last)),
    ),
    proof=[
        have(Implies(And(i <= k, k <= last), And(value(i) <= value(k), Implies(i < k, value(i) < value(k))))),
        have(Implies(c < last, sends_left_up_to(midpoint)), at=[c, c + 1]),
        have(Implies(And(c < last, value(c) <= t, t < value(c + 1)), sends_left_up_to(t)), at=[c, c + 1]),
        have(Every(sends_left_up_to(midpoint), c, last)),
        therefore(by=some_gap_holds_the_cut),
    ],
    sources=[CART],
    **REPROVED,
)

gains, more, tail, labels = variables("gains more tail labels", NUMBERS)


@fold(gains, returns=REAL)
def largest(largest: Fold) -> Cases:
    """The largest entry; of no entries, 0."""
    return {NoNumbers(): 0, Prepend(head, tail): If(Eq(length(tail), 0), head, Max(head, largest(tail)))}


@fold(gains, more, returns=TRUTH)
def are_among(are_among: Fold) -> Cases:
    """Each entry of the first list is in the second."""
    return {NoNumbers(): True, Prepend(head, tail): And(count(more, head) >= 1, are_among(tail, more))}


largest_is_largest = lemma(
    "largest-is-largest",
    "No entry exceeds the largest, and so the total is at most the length times the largest.",
    then=And(
        Implies(count(gains, t) >= 1, And(length(gains) >= 1, t <= largest(gains))),
        total(gains) <= length(gains) * largest(gains),
    ),
    proof=induction(gains),
    **ADAPTED,
)

max_beats_average = lemma(
    "max-beats-average",
    "The best candidate's gain is at least the mean gain.",
    given=[length(gains) >= 1],
    then=largest(gains) >= total(gains) / length(gains),
    by=largest_is_largest,
    **ADAPTED,
)

nested_cuts_more_gain = lemma(
    "nested-cuts-more-gain",
    "Adding cuts to a set never lowers the best gain.",
    given=[length(gains) >= 1, are_among(gains, more)],
    then=largest(gains) <= largest(more),
    proof=induction(gains, {Prepend(head, tail): [therefore(by=largest_is_largest(gains=more, t=head))]}),
    **ADAPTED,
)


def null_gain(rows: Expression, ranks: Expression) -> Expression:
    """The expected best gain among the cuts after these ranks, when the labels are fair coins."""
    return Expect(best_gain(labels, ranks), labels, Draws(Uniform(2), rows))


def are_ranks(ranks: Expression) -> Expression:
    is_new_rank = And(Eq(count(ranks, entry(ranks, i)), 1), Some(And(k >= 1, Eq(entry(ranks, i), k)), k, n))
    return Every(is_new_rank, i, length(ranks))


(fewer,) = variables("fewer", NUMBERS)
five_cuts, six_cuts = numbers(2, 4, 6, 7, 8), numbers(1, 3, 4, 5, 6, 8)

five_cuts_beat_six = example(
    "five-cuts-beat-six",
    "With 9 fair labels, cuts after ranks 2, 4, 6, 7, 8 give 3911/30240, and after 1, 3, 4, 5, 6, 8 only 595/4608.",
    then=And(
        Eq(null_gain(9, five_cuts), Rational(3911, 30240)), Eq(null_gain(9, six_cuts), Rational(595, 4608))
    ),
    **GENERATED,
)

more_cuts_more_gain = fallacy(
    "more-cuts-more-gain",
    "Any larger set of cuts has an expected best gain under the null that is at least as large.",
    given=[are_ranks(fewer), are_ranks(more), length(fewer) < length(more)],
    then=null_gain(n, fewer) <= null_gain(n, more),
    counterexample=witness(n=9, fewer=five_cuts, more=six_cuts),
    corrected_by=nested_cuts_more_gain,
    **GENERATED,
)
