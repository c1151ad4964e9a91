"""What a model decides for a row, and what it takes for another decision to win."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from treelemma.impl.errors import InputError
from treelemma.impl.models.tree import Floats, Integers
from treelemma.impl.search.gauge import Gauge, Target
from treelemma.impl.search.space import Space
from treelemma.impl.search.sums import Sum


class Contest(NamedTuple):
    """A rival's lead. Up to `floor` units it surely loses, and above `enough` it surely wins."""

    lead: Sum
    floor: int
    enough: int


class Decisions:
    """A classifier's classes; or, given a threshold, 0 for a prediction that is at most that and 1 for more."""

    def __init__(self, space: Space, threshold: float | None) -> None:
        self._space, scoring = space, space.ensemble.scoring
        self._cutoff, self._blur, self._doubt = scoring.cutoff, 0.0, space.rounding.doubt
        self._is_binary = scoring.outputs == 1
        if threshold is not None:
            if not self._is_binary:
                raise InputError("A threshold needs a model with one output. Leave it out for a classifier.")
            gauge = Gauge(space, Target())
            below, above = (_last_score(gauge, threshold, side) for side in (1, -1))
            self._cutoff, self._blur = below, above - below
        elif scoring.classes is None:
            raise InputError(
                "The model predicts numbers, so it has no decision of its own. "
                "Give the prediction at which yours changes, with --threshold (threshold=)."
            )
        elif not self._is_binary and scoring.link.name != "identity":
            self._blur = (
                space.rounding.link_error / 4
            )  # Scores this close may give equal shares, and then the first class wins.
        self.count = 2 if self._is_binary else scoring.outputs
        self.contest = cache(self._contest)

    def decide(self, scores: Floats) -> tuple[Integers, Floats]:
        """Each row's decision; and [row, decision], how far each is behind for certain, or NaN if it may not be."""
        if self._is_binary:
            chosen = (scores[:, 0] > self._cutoff).astype(np.int64)
            behind = np.where(chosen[:, None] == np.arange(2), 0, np.abs(scores - self._cutoff))
            margin = np.full(behind.shape, self._doubt[0] + self._blur)
        else:
            chosen = scores.argmax(axis=1)
            behind = scores.max(axis=1, keepdims=True) - scores
            margin = self._doubt + self._doubt[chosen, None] + self._blur
        is_close = (behind <= margin) & (margin > 0) & (chosen[:, None] != np.arange(self.count))
        return chosen, np.where(is_close, np.nan, behind)

    def _contest(self, own: int, rival: int) -> Contest:
        if self._is_binary:
            sign = rival - own
            lead = Sum(self._space, np.array([float(sign)]))
            return Contest(lead, *lead.levels(sign * self._cutoff, tie_passes=sign < 0, blur=self._blur))
        weights = np.zeros(self.count)
        weights[rival], weights[own] = 1, -1
        lead = Sum(self._space, weights)
        return Contest(lead, *lead.levels(0, tie_passes=rival < own, blur=self._blur))


def _last_score(gauge: Gauge, threshold: float, side: int) -> float:
    """The greatest score at which the gauge's limit on that side is at most the threshold."""
    low, high = -1e300, 1e300
    while low < (middle := _between(low, high)) < high:
        with np.errstate(all="ignore"):
            low, high = (
                (middle, high) if gauge.limit(np.array([middle]), side) <= threshold else (low, middle)
            )
    return low


def _between(low: float, high: float) -> float:
    """Halfway in the order of the floats, so that 64 steps reach any of them."""
    ranks = [int(math.copysign(1, end)) * int(np.float64(abs(end)).view(np.int64)) for end in (low, high)]
    middle = sum(ranks) // 2
    return math.copysign(float(np.int64(abs(middle)).view(np.float64)), middle)
