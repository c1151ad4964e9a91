"""Confidence intervals for what a simulation measures."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit

from treelemma.impl.arrays import Floats

ERROR = 0.05  # The chance that an interval misses, unless another is asked for.


@dataclass(frozen=True)
class Estimate:
    value: float
    lower: float
    upper: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.lower * factor, self.upper * factor)


def share(hits: int, trials: int, *, error: float = ERROR) -> Estimate:
    """With the Clopper–Pearson interval, which misses with chance at most `error`."""
    lower = betaincinv(hits, trials - hits + 1, error / 2) if hits else 0.0
    upper = betaincinv(hits + 1, trials - hits, 1 - error / 2) if hits < trials else 1.0
    return Estimate(float(hits / trials), float(lower), float(upper))


def mean(draws: Floats, *, error: float = ERROR) -> Estimate:
    """With Student's interval, whose error rate rests on the central limit theorem. Needs two draws or more."""
    centre = float(draws.mean())
    radius = float(stdtrit(len(draws) - 1, 1 - error / 2) * draws.std(ddof=1) / np.sqrt(len(draws)))
    return Estimate(centre, centre - radius, centre + radius)


def skewed_mean(draws: Floats) -> Estimate:
    """For a mean that cannot be negative: Student's interval, widened for outcomes too rare to have been drawn.

    N draws may well miss an outcome of chance log(2/ERROR)/N. It is taken to lie as far from the mean as the
    farthest draw does, or as 0 does.
    """
    usual = mean(draws)
    reach = max(float(np.abs(draws - usual.value).max()), usual.value)
    margin = reach * float(np.log(2 / ERROR)) / len(draws)
    return Estimate(*(max(each, 0.0) for each in (usual.value, usual.lower - margin, usual.upper + margin)))
