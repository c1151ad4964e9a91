"""A row's OOB prediction need not be the forest's.

The sample is (x, y) = (0, 0), (1, 1), and the trees have depth 0, so each predicts its bag's majority.
"""

from sympy import And, Eq, Ne, Rational

from treelemma.spec.definitions.forests import CHANCE_OF, Bootstrap, bags_of, forest_vote, oob_trees, oob_vote
from treelemma.spec.definitions.lists import NUMBERS, numbers
from treelemma.spec.definitions.points import rows_of
from treelemma.spec.language import (
    Chance,
    Expect,
    Expression,
    Neighbour,
    example,
    fallacy,
    naturals,
    variables,
    witness,
)
from treelemma.spec.sources import ELEMENTS, GENERATED, RANDOM_FORESTS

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

oob_differs = example(
    "oob-differs",
    """The first of two trees draws (2,0) and the second (0,2) with probability 1/16. Then the forest predicts 0
    for row 0, whose OOB set is the second tree alone and predicts 1.""",
    then=And(
        Eq(over_two_trees(the_event), Rational(1, 16)),
        Eq(whole_then, 0),
        Eq(oob_trees(bags_of(only_row_0, only_row_1), 0), numbers(1)),
        Eq(partial_then, numbers(1)),
    ),
    neighbours=[Neighbour("1/16 is the total chance of disagreement.", replacing={the_event: disagreement})],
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
    **GENERATED,
)

disagreement_is_one_sixteenth = fallacy(
    "disagreement-is-one-sixteenth",
    "1/16 is the total chance that row 0's two predictions disagree.",
    then=Eq(over_two_trees(disagreement), Rational(1, 16)),
    corrected_by=oob_total_disagreement,
    **GENERATED,
)

disagreement_persists = example(
    "disagreement-persists",
    "With 200 trees, row 0's two predictions differ with chance above 1 − 10⁻¹⁴.",
    then=differ(*setting, 200, 0) > 1 - Rational(1, 10**14),
    **GENERATED,
)

B, more = naturals("B more")

disagreement_vanishes = fallacy(
    "disagreement-vanishes",
    "More trees bring OOB and full predictions together.",
    given=[B >= 1, more > B],
    then=differ(*setting, more, 0) <= differ(*setting, B, 0),
    counterexample=witness(B=2, more=200),
    corrected_by=disagreement_persists,
    **GENERATED,
)
