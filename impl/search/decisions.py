"""What a model decides for a row, and what it takes for another decision to win."""

import math
from typing import NamedTuple

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.search.gauge import Gauge, Target
from treelemma.impl.search.saturation import Saturation, can_saturate
from treelemma.impl.search.space import Space
from treelemma.impl.search.sums import Sum, cached


class Contest(NamedTuple):
    """A rival's lead. Up to `floor` units it surely loses, and above `enough` it surely wins."""

    lead: Sum
    floor: int
    enough: int


class Decisions:
    """A classifier's classes; or, given a threshold, 0 for a prediction that is at most that and 1 for more."""

    def __init__(self, space: Space, threshold: float | None) -> None:
        self._space, scoring = space, space.ensemble.scoring
        self._cutoff, self._blur = scoring.cutoff, 0.0
        self._is_binary = scoring.outputs == 1
        self.saturation = Saturation(space) if can_saturate(scoring) else None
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
        elif self.saturation:
            self._blur = self.saturation.blur
        elif not self._is_binary and scoring.link.name != "identity":
            # Scores this close may give equal shares, and then the first class wins.
            self._blur = space.rounding.link_error / 4
        self._count = 2 if self._is_binary else scoring.outputs
        self.contest = cached(space, self._contest)

    def decide(self, rows: Floats) -> tuple[Integers, Floats]:
        """Each row's decision; and [row, decision], how far each is behind, or NaN if the library may not agree."""
        scores, rounding = self._space.ensemble.scores(rows), self._space.rounding
        if self._is_binary:
            chosen = (scores[:, 0] > self._cutoff).astype(np.int64)
            behind = np.repeat(np.abs(scores - self._cutoff), 2, axis=1)
        else:
            chosen = scores.argmax(axis=1)
            behind = scores.max(axis=1, keepdims=True) - scores
        own = np.arange(len(rows)), chosen
        behind[own] = np.inf
        for row in np.flatnonzero(behind.min(axis=1) <= 2 * rounding.doubt.max() + self._blur):
            doubt = rounding.doubt_at(rows[row], scores[row])
            margin = doubt + (0 if self._is_binary else doubt[chosen[row]]) + self._blur
            behind[row, (behind[row] <= margin) & (margin > 0)] = np.nan
        if self.saturation:
            behind[self.saturation.may_tie(scores, chosen)] = np.nan
        behind[own] = 0
        return chosen, behind

    def _contest(self, own: int, rival: int) -> Contest:
        weights, level = np.zeros(self._count), 0.0
        weights[rival], weights[own] = 1, -1
        if self._is_binary:
            weights, level = weights[1:], (rival - own) * self._cutoff
        lead, rounding = Sum(self._space, weights), self._space.rounding
        floor, enough = lead.levels(level, self._blur)
        if level or self._blur or not (rounding.is_exact or rounding.counts_votes):
            return Contest(lead, floor, enough)
        # Ties are common among votes. They are exact, so only leaves that are off the grid carry the allowance.
        tie, allowance = round(-lead.offset / lead.unit) - (rival < own), enough - floor
        lead.values += allowance * rounding.off_grid
        return Contest(lead, tie, tie if rounding.is_exact else tie + allowance * (len(lead.trees) + 1))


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
