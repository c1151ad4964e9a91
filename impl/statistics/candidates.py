"""The splits that a feature offers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.statistics.sample import FeatureValues
from treelemma.impl.thresholds import midpoints

MOST_COUNTED_LEVELS = 1_024  # More have a count of splits that is past the largest float.


@dataclass(frozen=True, eq=False)
class Candidates:
    """A feature's present rows in increasing order of value. Equal values form a level."""

    order: Integers  # Row numbers.
    ends: Integers  # How many rows there are up to and including each level.
    levels: Floats
    by_subsets: bool  # Whether any set of levels may go left, not just the least ones.
    min_leaf: int

    @property
    def sizes(self) -> Integers:
        return np.diff(self.ends, prepend=0)

    @cached_property
    def cuts(self) -> Integers:
        """For each allowed cut between consecutive levels, how many rows it sends left."""
        return self.ends[(self.ends >= self.min_leaf) & (self.ends <= len(self.order) - self.min_leaf)]

    @cached_property
    def single_row_gains(self) -> Floats:
        """For each place in the order, the best gain if just that row stood out, by 1 from the mean.

        The best split puts that row on as small a side as it can. For a level under `min_leaf`, this is approximate.
        """
        rows = len(self.order)
        if self.by_subsets:
            pooled = np.sort(self.sizes).cumsum()
            least = pooled[pooled.searchsorted(self.min_leaf)]
            sides = np.repeat(np.where(self.sizes < self.min_leaf, least, self.sizes), self.sizes)
        else:
            bounds = np.concatenate([[0], self.cuts, [rows]])
            sides = np.repeat(np.minimum(bounds[1:], rows - bounds[:-1]), np.diff(bounds))
        return np.asarray((rows - sides) / sides / (rows - 1) ** 2)

    def threshold(self, cut: int) -> float:
        """The midpoint between the values on either side of a cut; or, beside an infinity, the finite limit."""
        below, above = self.levels[self.ends.searchsorted(cut) :][:2]
        if np.isfinite([below, above]).all():
            return float(midpoints(below, above))
        return float(max(below, np.nextafter(-np.inf, 0)))

    @cached_property
    def count(self) -> int | None:
        """How many splits leave `min_leaf` rows on each side. None if there are too many levels to say."""
        if not self.by_subsets:
            return len(self.cuts)
        if len(self.order) < 2 * self.min_leaf:
            return 0
        if len(self.levels) > MOST_COUNTED_LEVELS:
            return None
        # Entry k counts the sets of levels with k rows. At most one side of a split can be too small.
        too_small = np.zeros(self.min_leaf, dtype=object)
        too_small[0] = 1
        for size in self.sizes[self.sizes < self.min_leaf].tolist():
            too_small[size:] = too_small[size:] + too_small[:-size]
        return (1 << len(self.levels) - 1) - int(too_small.sum())


def candidates_of(feature: FeatureValues, *, min_leaf: int = 1) -> Candidates:
    order = feature.values.argsort()[: np.count_nonzero(feature.present)]  # NaN sorts last.
    values = feature.values[order]
    is_last = np.ones(len(values), dtype=bool)
    is_last[:-1] = values[:-1] != values[1:]
    ends = np.flatnonzero(is_last) + 1
    # Two levels can be parted in one way only, so their order does not matter.
    return Candidates(order, ends, values[is_last], feature.nominal and len(ends) > 2, min_leaf)
