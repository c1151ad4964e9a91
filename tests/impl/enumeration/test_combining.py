"""Forests too large for the spec's brute force: the methods against each other and against closed forms."""

import pickle
import random
from collections import Counter
from fractions import Fraction
from math import comb

import pytest

from treelemma.impl.enumeration import convolution, oob_chances, two_classes
from treelemma.impl.enumeration.aggregation import agreement
from treelemma.impl.enumeration.analysis import analyse
from treelemma.impl.enumeration.one_tree import VoteLaw
from treelemma.impl.enumeration.problem import BaggingProblem
from treelemma.impl.enumeration.results import ratio


def law_from(choices, ways, unit=1):
    inside, outside = ways[: len(choices)], ways[len(choices) :]
    sides = (
        {vote: count for vote, count in zip(choices, side, strict=True) if count}
        for side in (inside, outside)
    )
    return VoteLaw(*sides, unit)


@pytest.mark.parametrize("present", range(1, 16))
def test_the_two_class_series_matches_convolution(present):
    """Whichever of the four kinds of tree cannot occur."""
    chance = random.Random(present)
    law = law_from([(1, 0), (0, 1)], [chance.randint(1, 2**64) * (present >> kind & 1) for kind in range(4)])
    for trees in (1, 2, 3, 10, 41):
        for label in (0, 1):
            assert two_classes.both_win(law, label, trees) == convolution.both_win(law, label, trees)
            assert two_classes.forest_wins(law, label, trees) == convolution.forest_wins(law, label, trees)


@pytest.mark.parametrize(
    ("choices", "unit"),
    [
        ([(1, 0, 0), (0, 1, 0), (0, 0, 1)], 1),
        ([(6, 0), (3, 3), (2, 4)], 6),
        ([(2, 0, 2), (0, 4, 0), (1, 2, 1)], 4),
    ],
)
def test_agreement_matches_the_joint_law_of_votes(choices, unit):
    law, found = law_from(choices, [5, 3, 7, 2, 4, 1], unit), Counter()
    for (whole, partial, count), chance in convolution.joint_votes(law, 8).items():
        found[whole.index(max(whole)) == partial.index(max(partial)) if count else None] += chance
    assert agreement(law, 8) == (found[None], found[True], found[False])


def test_two_rows_and_a_thousand_trees():
    # Only (0,2) votes 1, and it alone leaves row 0 out: they differ when it comes 1 to 500 times.
    differ = Fraction(sum(comb(1000, times) * 3 ** (1000 - times) for times in range(1, 501)), 4**1000)
    assert oob_chances([[0], [1]], [0, 1], trees=1000, depth=0, voting="hard")[0].differ == differ


def test_weights_past_64_bits():
    """At 16 rows they total 2⁶⁴. The root votes 1 when the one row of class 1 is drawn over 8 times."""
    problem = BaggingProblem(((Fraction(0),),) * 16, (Fraction(1),) + (Fraction(0),) * 15, "hard", 0)
    first = analyse(problem, 1).rows[0]
    assert first.forest[1] == Fraction(
        sum(comb(16, times) * 15 ** (16 - times) for times in range(9, 17)), 2**64
    )
    assert first.undefined == 1 - Fraction(15, 16) ** 16


def test_the_bagged_mean_has_the_bootstrap_variance():
    targets = tuple(Fraction(3**row, 7) for row in range(12))
    row = analyse(BaggingProblem(((Fraction(0),),) * 12, targets, "mean", 0), 5).rows[3]
    mean = sum(targets) / 12
    assert (row.mean, row.variance) == (mean, sum((target - mean) ** 2 for target in targets) / 12**2 / 5)
    assert row.infinite_out_of_bag.prediction == (sum(targets) - targets[3]) / 11


def test_long_fractions_print_and_pickle():
    value = ratio(1, 10**5000)
    assert str(value) == "1/1" + "0" * 5000
    assert repr(value).startswith("Fraction(1, 1000")
    assert pickle.loads(pickle.dumps(value)) == Fraction(1, 10**5000)


def test_a_law_of_many_votes_is_read_in_linear_time():
    """Soft voting among several classes gives this many. In quadratic time it takes minutes."""
    count = 100_000
    law = VoteLaw({(vote, count - vote): 1 for vote in range(count)}, {}, count)
    assert convolution.forest_wins(law, 0, 1) == count // 2
