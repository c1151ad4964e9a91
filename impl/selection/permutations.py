"""Best gains under seeded permutations of the target.

A permuted target is a uniform permutation in whatever order it is read. So features that are present on the same
rows share each permutation and the gains of its cuts, and differ only in which cuts they may use.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treelemma.impl.models.tree import Floats
from treelemma.impl.selection import intervals, kernels
from treelemma.impl.selection.candidates import Candidates
from treelemma.impl.selection.intervals import Estimate
from treelemma.impl.selection.sample import Mask, Target, standardised
from treelemma.impl.selection.subsets import best_subsets

CELLS_AT_ONCE = 2**18
# Gains this close count as equal, which can only raise a p-value. Gains here are on a scale of 0 to 1.
RELATIVE_TIE, ABSOLUTE_TIE = 1e-9, 1e-14


class Budget(NamedTuple):
    for_luck: int  # Permutations that the mean best gain is taken over.
    most: int  # Permutations for a p-value,
    enough: int  # unless this many reach the observed gain sooner: Besag and Clifford's sequential test.

    @classmethod
    def of(cls, rows: int, features: int, permutations: int | None) -> "Budget":
        for_luck = min(max(10**7 // rows, 100), 2_000)
        if permutations is not None:
            return cls(min(for_luck, permutations), permutations, permutations + 1)
        # The least p-value is 1/(most + 1), and must still be small when multiplied by the number of features.
        most = max(min(2 * 10**8 // rows, 10_000), 1_000, 40 * features) - 1
        return cls(min(for_luck, most), most, max(5 * 10**6 // rows, 20))


@dataclass(frozen=True)
class Scorer:
    """A target that varies, in the form that the kernels take."""

    values: Floats
    width: int
    unit: float  # What a gain of 1 on these values is on the target's own scale.

    @classmethod
    def of(cls, target: Target) -> "Scorer":
        if target.classes > 2:
            return cls(target.values.astype(np.float64), target.classes, 1.0)
        values, deviation = standardised(target.values)
        # The Gini impurity of two classes is twice the variance of either one's indicator.
        return cls(values, 1, deviation**2 * (2 if target.classes else 1))

    def cut_gains(self, block: Floats) -> Floats:
        gains = np.empty((len(block), block.shape[1] - 1))
        kernels.cut_gains(block, self.width, gains)
        return gains

    def subset_gains(self, block: Floats, candidates: Candidates) -> tuple[Floats, Mask]:
        sizes = candidates.sizes
        if self.width == 1:
            sums = np.add.reduceat(block, candidates.ends - sizes, axis=1)[:, :, None]
        else:
            cells = np.repeat(np.arange(len(sizes)) * self.width, sizes)
            counts = [
                np.bincount(cells + line, minlength=len(sizes) * self.width) for line in block.astype(int)
            ]
            held = np.reshape(counts, (len(block), len(sizes), self.width))
            sums = held - sizes[:, None] * (held[0].sum(axis=0) / block.shape[1])
        return best_subsets(sums, sizes, candidates.min_leaf)


class Question(NamedTuple):
    candidates: Candidates
    observed: float | None  # The best gain, on the scorer's scale. None if no p-value is wanted.


def null_gains(
    scorer: Scorer, questions: Sequence[Question], budget: Budget, seed: int, tell: Callable[[float], None]
) -> list[Floats]:
    """For each question, the best gain under each permutation, for as many as it needs."""
    rows, state = len(scorer.values), kernels.stream(seed)
    widest = max(
        len(each.candidates.levels) * scorer.width * each.candidates.by_subsets for each in questions
    )
    block = np.zeros((min(max(CELLS_AT_ONCE // max(rows, widest), 1), budget.most), rows))
    # Sorted, so that the order of a table's rows does not change its p-values.
    values = np.sort(scorer.values)
    kinds: dict[tuple[bool, bytes], int] = {}
    kind_of = [kinds.setdefault((each.by_subsets, each.ends.tobytes()), len(kinds)) for each, _ in questions]
    found: list[list[Floats]] = [[] for _ in questions]
    hits, drawn, waiting = [0] * len(questions), 0, list(range(len(questions)))
    while waiting:
        lines = block[: budget.most - drawn]
        kernels.shuffle_into(lines, values, state)
        at_cuts = scorer.cut_gains(lines)
        best: dict[int, Floats] = {}
        for k in waiting:
            candidates, observed = questions[k]
            if kind_of[k] not in best:
                best[kind_of[k]] = (
                    scorer.subset_gains(lines, candidates)[0]
                    if candidates.by_subsets
                    else kernels.greatest_at(at_cuts, candidates.cuts)
                )
            found[k].append(best[kind_of[k]])
            hits[k] += budget.enough if observed is None else int(_reaches(found[k][-1], observed).sum())
        drawn += len(lines)
        waiting = [
            k for k in waiting if drawn < (budget.most if hits[k] < budget.enough else budget.for_luck)
        ]
        tell(drawn / budget.most)
    return list(map(np.concatenate, found))


def _reaches(gains: Floats, observed: float) -> Mask:
    return gains >= observed * (1 - RELATIVE_TIE) - ABSOLUTE_TIE


def sampled_p_value(gains: Floats, observed: float, budget: Budget) -> tuple[Estimate, int]:
    """A valid p-value with an interval for the one over all permutations, and how many permutations it used.

    Stopping early only makes the Clopper–Pearson interval wider than it need be.
    """
    reached = np.flatnonzero(_reaches(gains, observed))
    if len(reached) >= budget.enough:
        used = int(reached[budget.enough - 1]) + 1
        return intervals.share(budget.enough, used), used
    interval = intervals.share(len(reached), len(gains))
    return Estimate((len(reached) + 1) / (len(gains) + 1), interval.lower, interval.upper), len(gains)
