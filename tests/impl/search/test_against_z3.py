"""Z3 confirms the answers in exact arithmetic, from the trees as they were generated."""

from fractions import Fraction

import numpy as np
import pytest
import z3

from treelemma import verify


def total(case, row):
    def term(tree):
        if not isinstance(tree, tuple):
            return z3.RealVal(Fraction(float(tree[0])))
        feature, test, _, left, right = tree
        is_left = (
            z3.Or([row[feature] == code for code in test]) if isinstance(test, set) else row[feature] <= test
        )
        return z3.If(is_left, term(left), term(right))

    scoring = case.ensemble.scoring
    return (z3.RealVal(Fraction(scoring.base[0])) + z3.Sum(list(map(term, case.trees)))) / scoring.divisor


def exists(row, *conditions):
    solver = z3.Solver()
    solver.add(z3.Or([row[-1] == code for code in range(4)]), *conditions)
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def exact(number):
    return z3.RealVal(Fraction(number))


ROW = z3.RealVector("x", 9)
SEEDS = [0, 4, 6, 8, 10, 14]  # These have float64 leaves, and no value that is read as missing.


@pytest.mark.parametrize("seed", SEEDS)
def test_extremes(generated, seed):
    case = generated(seed, trees=10, numeric=8, cuts=30)
    most, least, prediction = verify(case.ensemble, "max"), verify(case.ensemble, "min"), total(case, ROW)
    assert not exists(ROW, z3.Or(prediction > exact(most.upper), prediction < exact(least.lower)))
    assert exists(ROW, prediction > exact(most.upper - 1e-9))
    assert exists(ROW, prediction < exact(least.lower + 1e-9))


def test_monotonicity(generated):
    verdicts, later = set(), [z3.Real("later"), *ROW[1:]]
    for seed in SEEDS:
        case = generated(seed, rising=True, trees=4, numeric=8, cuts=30)
        for feature_falls, query in ((1, "increasing"), (-1, "decreasing")):
            fall = feature_falls * (total(case, ROW) - total(case, later))
            verdicts.add(verdict := verify(case.ensemble, query, "x0").verdict)
            assert verdict == ("refuted" if exists(ROW, ROW[0] < later[0], fall > 0) else "proved")
    assert verdicts == {"proved", "refuted"}


@pytest.mark.parametrize("seed", SEEDS)
def test_robustness(generated, seed):
    case, start = generated(seed, trees=10, numeric=8, cuts=30), np.random.default_rng(seed).uniform(0, 30, 8)
    rows = [[*start.tolist(), "b"]]
    threshold = float(case.ensemble.predict(rows)[0]) + 1
    distance = verify(case.ensemble, "robust", data=rows, threshold=threshold).rows[0]
    assert distance.lower == distance.upper < np.inf

    def flips_within(radius):
        near = [z3.Abs(x - exact(at)) <= exact(radius) for x, at in zip(ROW, start.tolist(), strict=False)]
        return exists(ROW, ROW[-1] == 1, total(case, ROW) > exact(threshold), *near)

    assert flips_within(distance.upper + 1e-9)
    assert not flips_within(distance.lower - 1e-9)
