"""A row's OOB prediction need not be the forest's."""

from treelemma.spec.catalogue.foundations.binomial import binomial_moments
from treelemma.spec.catalogue.foundations.comparison import pointwise
from treelemma.spec.catalogue.foundations.exponentials import exp_decay
from treelemma.spec.catalogue.occupancy.empty_cells import empty_cell
from treelemma.spec.definitions.forests import CHANCE_OF
from treelemma.spec.sources import ELEMENTS, GENERATED, RANDOM_FORESTS
from treelemma.spec.vocabulary import *

SETTING = (
    "The sample is (x, y) = (0, 0), (1, 1). The trees have depth 0, so each predicts the commonest class of its bag. "
    "Every tie, in a leaf or in the vote, goes to class 0. Rows and trees count from 0."
)

setting = rows_of(0, 1), numbers(0, 1), 0  # Rows, classes and depth.
first, second = variables("first second", NUMBERS)


def over_two_trees(event: Expression) -> Expression:
    return Expect(Chance(event, second, Bootstrap(2)), first, Bootstrap(2))


def votes(*bags: Expression) -> tuple[Expression, Expression]:
    """For row 0: the forest's prediction, and a list of the OOB prediction if there is one."""
    return forest_vote(*setting, bags_of(*bags), 0), oob_vote(*setting, bags_of(*bags), 0)


whole, partial = votes(first, second)
disagreement = And(Ne(partial, numbers()), Ne(partial, numbers(whole)))

only_row_0, only_row_1 = numbers(2, 0), numbers(0, 2)
the_event = And(Eq(first, only_row_0), Eq(second, only_row_1))
whole_then, partial_then = votes(only_row_0, only_row_1)

two_trees = Outcomes(
    "Each tree draws row 0 and row 1 so many times. An empty OOB prediction means that no tree left row 0 out.",
    draws={first: Bootstrap(2), second: Bootstrap(2)},
    columns={
        "tree 0 draws": first,
        "tree 1 draws": second,
        "tree 0 votes": votes(first)[0],
        "tree 1 votes": votes(second)[0],
        "forest predicts": whole,
        "OOB trees": oob_trees(bags_of(first, second), 0),
        "OOB prediction": partial,
        "they differ": disagreement,
    },
)

oob_differs = example(
    "oob-differs",
    """The first of two trees draws (2,0) and the second (0,2) with probability 1/16. Their votes then tie, and a
    tie goes to the least class, so the forest predicts 0 for row 0. Its OOB set is the second tree alone, which
    predicts 1.""",
    then=And(
        Eq(over_two_trees(the_event), Rational(1, 16)),
        Eq(whole_then, 0),
        Eq(oob_trees(bags_of(only_row_0, only_row_1), 0), numbers(1)),
        Eq(partial_then, numbers(1)),
    ),
    neighbours=[Neighbour("1/16 is the total chance of disagreement.", replacing={the_event: disagreement})],
    outcomes=two_trees,
    sources=[RANDOM_FORESTS, ELEMENTS],
    **GENERATED,
)

differ = CHANCE_OF["differ", "hard"]

oob_total_disagreement = example(
    "oob-total-disagreement",
    """With two trees, row 0's OOB prediction differs with chance 3/8, agrees with 1/16 and is undefined with 9/16.
    Row 1's never differs. Under soft voting row 0's differs with chance 1/8.""",
    then=And(
        Eq(differ(*setting, 2, 0), Rational(3, 8)),
        Eq(CHANCE_OF["agree", "hard"](*setting, 2, 0), Rational(1, 16)),
        Eq(CHANCE_OF["undefined", "hard"](*setting, 2, 0), Rational(9, 16)),
        Eq(differ(*setting, 2, 1), 0),
        Eq(CHANCE_OF["differ", "soft"](*setting, 2, 0), Rational(1, 8)),
    ),
    outcomes=two_trees,
    **GENERATED,
)

disagreement_is_one_sixteenth = fallacy(
    "disagreement-is-one-sixteenth",
    "1/16 is the total chance that row 0's two predictions disagree.",
    then=Eq(over_two_trees(disagreement), Rational(1, 16)),
    outcomes=two_trees,
    corrected_by=oob_total_disagreement,
    **GENERATED,
)

disagreement_persists = example(
    "disagreement-persists",
    "With 200 trees, row 0's two predictions differ with chance above 1 − 10⁻¹⁴.",
    then=differ(*setting, 200, 0) > 1 - Rational(1, 10**14),
    **GENERATED,
)

B, k, few, more, start = naturals("B k few more start")

# A tree leaves row 0 out with chance 1/4 and then votes 1; otherwise it votes 0. So with k such trees,
# the two predictions differ just when k is at least 1 and at most half of B.
left_out = Binomial(B, Rational(1, 4))
outvoted = Chance(And(k >= 1, 2 * k <= B), k, left_out)

disagreement_by_counting = example(
    "disagreement-by-counting",
    """For 1 to 12 trees and for 200, row 0's two predictions differ with the binomial chance that at least one tree,
    and at most half of them, leave it out.""",
    then=And(
        *(Eq(differ(*setting, trees, 0), substituted(outvoted, {B: trees})) for trees in (*range(1, 13), 200))
    ),
    **GENERATED,
)

outvoted_for_ever = lemma(
    "outvoted-for-ever",
    "With any number of trees from 10 on, row 0's OOB trees exist and are outvoted with chance at least 1/5.",
    given=[B >= 10],
    then=outvoted >= Rational(1, 5),
    proof=[
        have(Chance(Eq(k, 0), k, left_out) <= exp(-B / 4), by=empty_cell(n=B, p=Rational(1, 4))),
        have(exp(-B / 4) <= Rational(2, 7), by=exp_decay(v=B / 4)),
        pointwise(B * outvoted >= B - B * Chance(Eq(k, 0), k, left_out) - 2 * Expect(k, k, left_out)),
        therefore(by=binomial_moments(n=B, p=Rational(1, 4))),
    ],
    **GENERATED,
)

disagreement_vanishes = fallacy(
    "disagreement-vanishes",
    """More trees bring OOB and full predictions together: row 0's chance of disagreement falls as trees are
    added, or at least it tends to 0.""",
    given=[few >= 1, more > few],
    then=Or(differ(*setting, more, 0) <= differ(*setting, few, 0), TendsTo(outvoted, B, 0)),
    counterexample=witness(
        few=2,
        more=200,
        proof=[
            have(Implies(B >= 10, outvoted >= Rational(1, 5)), by=outvoted_for_ever),
            have(Exists(And(B >= start, outvoted >= Rational(1, 5)), B), at=[start + 10]),
            therefore(by=[oob_total_disagreement, disagreement_persists], at=[Rational(1, 5)]),
        ],
    ),
    picture=Picture(
        "Row 0 of the two-row sample. More trees make disagreement all but certain.",
        over=B,
        span=(1, 40),
        curves={"chance that they differ": differ(*setting, B, 0)},
    ),
    corrected_by=outvoted_for_ever,
    **GENERATED,
)
