"""Where the class of the greatest score need not be the library's.

A one-versus-all model takes the first class of the greatest probability. Far out, the logistic gives unequal
scores one probability, 1 or 0, so a distance that was found by comparing scores holds only away from there.
"""

import numpy as np

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.close_calls import Doubt
from treelemma.impl.search.space import Space
from treelemma.impl.search.sums import Sum, cached

# Between these, scores that are BLUR apart have different probabilities in float64: 2⁻²⁵ / e¹⁶ is over 2⁻⁴⁹.
LOW, HIGH, BLUR = -700, 16, 2.0**-25


def can_saturate(scoring: Scoring) -> bool:
    return scoring.outputs > 1 and scoring.link.name == "logistic"


class Saturation:
    def __init__(self, space: Space) -> None:
        self._space, slope = space, space.ensemble.scoring.link.slope
        self._low, self._high, self.blur = LOW / slope, HIGH / slope, BLUR / slope
        self._score = cached(space, self._signed_score)

    def may_tie(self, scores: Floats, chosen: Integers) -> Flags:
        """[row, class]: whether the class comes before the chosen one, and may have the same probability."""
        is_earlier = np.arange(scores.shape[1]) < chosen[:, None]
        is_far: Flags = (scores > self._high) | (scores.max(axis=1, keepdims=True) < self._low)
        return is_earlier & is_far

    def doubt_in(self, box: Flags, own: int, costs: Floats, clock: Clock) -> Doubt | None:
        """Whether `may_tie` holds anywhere in a box in which `own` has the greatest score."""
        suspects = [(rival, 1, self._high) for rival in range(own)] + [(own, -1, -self._low)] * (own > 0)
        for output, sign, level in suspects:
            total = self._score(output, sign)
            floor, _ = total.levels(level, 0)
            best = total.search(box, floor, floor, costs, clock)
            if best.bound > floor:
                return "time" if best.point is None else "rounding"
        return None

    def _signed_score(self, output: int, sign: int) -> Sum:
        return Sum(self._space, sign * np.eye(1, self._space.ensemble.scoring.outputs, output)[0])
