"""What a model decides for a row, and what it takes for another decision to win."""

import math
from typing import NamedTuple

import numpy as np

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.search.branch_and_bound import Doubt, SearchSpace
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.objectives import Objective, TargetOutput, TreeSum, cached

# Between these, scores that are TOLERANCE apart have different probabilities in float64: 2⁻²⁵ / e¹⁶ > 2⁻⁴⁹.
LOW, HIGH, TOLERANCE = -700, 16, 2.0**-25


class Saturation:
    """Where the class of the greatest score need not be the library's.

    A one-versus-all model takes the first class of the greatest probability. Far out, the logistic gives unequal
    scores one probability, 1 or 0, so a distance that was found by comparing scores holds only away from there.
    """

    def __init__(self, space: SearchSpace) -> None:
        self._space, slope = space, space.ensemble.scoring.link.slope
        self._low, self._high, self.tolerance = LOW / slope, HIGH / slope, TOLERANCE / slope
        self._score = cached(space, self._signed_score)

    def may_tie(self, scores: Floats, chosen: Integers) -> Flags:
        """[row, class]: whether the class comes before the chosen one, and may have the same probability."""
        is_earlier = np.arange(scores.shape[1]) < chosen[:, None]
        is_far: Flags = (scores > self._high) | (scores.max(axis=1, keepdims=True) < self._low)
        return is_earlier & is_far

    def doubt_in(self, box: Flags, own: int, costs: Floats, clock: Clock) -> Doubt | None:
        """Whether `may_tie` holds anywhere in a box in which `own` has the greatest score."""
        candidates = [(rival, 1, self._high) for rival in range(own)]
        if own > 0:
            candidates.append((own, -1, -self._low))
        for output, sign, level in candidates:
            total = self._score(output, sign)
            cutoff, _ = total.levels(level, 0)
            result = total.search(box, cutoff, cutoff, costs, clock)
            if result.bound > cutoff:
                return "time" if result.incumbent is None else "rounding"
        return None

    def _signed_score(self, output: int, sign: int) -> TreeSum:
        return TreeSum(self._space, sign * np.eye(1, self._space.ensemble.scoring.outputs, output)[0])


class RivalMargin(NamedTuple):
    """A rival decision's margin. Up to `cutoff` units it surely loses, and above `stop_above` it surely wins."""

    margin: TreeSum
    cutoff: int
    stop_above: int


class Decisions:
    """A classifier's classes; or, given a threshold, 0 for a prediction that is at most that and 1 for more."""

    def __init__(self, space: SearchSpace, threshold: float | None) -> None:
        self._space, scoring = space, space.ensemble.scoring
        self._boundary, self._tolerance = scoring.cutoff, 0.0
        self._is_binary = scoring.outputs == 1
        is_one_versus_all = scoring.outputs > 1 and scoring.link.name == "logistic"
        self.saturation = Saturation(space) if is_one_versus_all else None
        if threshold is not None:
            if not self._is_binary:
                raise InputError("A threshold needs a model with one output. Leave it out for a classifier.")
            objective = Objective(space, TargetOutput())
            below, above = (_last_score(objective, threshold, side) for side in (1, -1))
            self._boundary, self._tolerance = below, above - below
        elif scoring.classes is None:
            raise InputError(
                "The model predicts numbers, so it has no decision of its own. "
                "Give the prediction at which yours changes, with `threshold=`."
            )
        elif self.saturation:
            self._tolerance = self.saturation.tolerance
        elif not self._is_binary and scoring.link.name != "identity":
            # Scores this close may give equal probabilities, and then the first class wins.
            self._tolerance = space.rounding.link_error / 4
        self._count = 2 if self._is_binary else scoring.outputs
        self.margin_of = cached(space, self._margin_of)

    def decide(self, rows: Floats) -> tuple[Integers, Floats]:
        """Each row's decision; and [row, decision], how far each is behind, or NaN if the library may not agree."""
        scores, rounding = self._space.ensemble.scores(rows), self._space.rounding
        if self._is_binary:
            chosen = (scores[:, 0] > self._boundary).astype(np.int64)
            behind = np.repeat(np.abs(scores - self._boundary), 2, axis=1)
        else:
            chosen = scores.argmax(axis=1)
            behind = scores.max(axis=1, keepdims=True) - scores
        own = np.arange(len(rows)), chosen
        behind[own] = np.inf
        for row in np.flatnonzero(behind.min(axis=1) <= 2 * rounding.replay_error.max() + self._tolerance):
            error = rounding.replay_error_at(rows[row], scores[row])
            allowed = error + (0 if self._is_binary else error[chosen[row]]) + self._tolerance
            behind[row, (behind[row] <= allowed) & (allowed > 0)] = np.nan
        if self.saturation:
            behind[self.saturation.may_tie(scores, chosen)] = np.nan
        behind[own] = 0
        return chosen, behind

    def _margin_of(self, own: int, rival: int) -> RivalMargin:
        weights, level = np.zeros(self._count), 0.0
        weights[rival], weights[own] = 1, -1
        if self._is_binary:
            weights, level = weights[1:], (rival - own) * self._boundary
        margin, rounding = TreeSum(self._space, weights), self._space.rounding
        cutoff, stop_above = margin.levels(level, self._tolerance)
        if level or self._tolerance or not (rounding.is_exact or rounding.counts_votes):
            return RivalMargin(margin, cutoff, stop_above)
        # Ties are common among votes. They are exact, so only leaves that are off the grid carry the allowance.
        tie, allowance = round(-margin.offset / margin.unit) - (rival < own), stop_above - cutoff
        margin.values += allowance * rounding.off_grid
        stop_above = tie if rounding.is_exact else tie + allowance * (len(margin.trees) + 1)
        return RivalMargin(margin, tie, stop_above)


def _last_score(objective: Objective, threshold: float, side: int) -> float:
    """The greatest score at which the objective's limit on that side is at most the threshold."""
    low, high = -1e300, 1e300
    while low < (middle := _between(low, high)) < high:
        with np.errstate(all="ignore"):
            is_below = objective.limit(np.array([middle]), side) <= threshold
        low, high = (middle, high) if is_below else (low, middle)
    return low


def _between(low: float, high: float) -> float:
    """Halfway in the order of the floats, so that 64 steps reach any of them."""
    ranks = [int(math.copysign(1, end)) * int(np.float64(abs(end)).view(np.int64)) for end in (low, high)]
    middle = sum(ranks) // 2
    return math.copysign(float(np.int64(abs(middle)).view(np.float64)), middle)
