"""The valid ways to combine trees' outputs: soft or hard votes, with any rule for ties."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats

TOLERANCE = 1e-6  # Some libraries sum in single precision.


class Tally(NamedTuple):
    """[row, output]: the least and the most that an output can be. They differ where a leaf's classes tie."""

    least: Floats
    most: Floats

    def winners(self) -> NDArray[np.bool_]:
        return np.asarray(self.most + TOLERANCE >= self.least.max(axis=1, keepdims=True))

    def admits(self, reported: Floats, *, as_classes: bool) -> NDArray[np.bool_]:
        """For each row, whether the reported class, or the reported outputs, could be right."""
        if as_classes:
            return np.asarray((self.winners() & (reported == np.arange(self.least.shape[1]))).any(axis=1))
        room = TOLERANCE * (1 + np.abs(self.most))
        return np.asarray(((self.least - room <= reported) & (reported <= self.most + room)).all(axis=1))

    def claim(self, row: int, *, as_classes: bool) -> tuple[object, str, str]:
        """What was expected of the row: for the report, for a script, and the script's test."""
        if as_classes:
            winners = np.flatnonzero(self.winners()[row]).tolist()
            return "class " + " or ".join(map(str, winners)), str(winners), "actual in expected"
        value = np.squeeze((self.least[row] + self.most[row]) / 2).tolist()
        return value, str(value), f"np.allclose(actual, expected, {TOLERANCE}, {TOLERANCE})"


def tallies(outputs: Floats, voters: NDArray[np.bool_], *, classes: bool) -> list[Tally]:
    """From outputs[tree, row, output] and voters[tree, row]: the mean, and for classes also the hard vote."""

    def mean(ballots: Floats) -> Floats:
        return np.asarray((ballots * voters[..., None]).sum(axis=0) / voters.sum(axis=0)[:, None])

    soft = Tally(mean(outputs), mean(outputs))
    if not classes:
        return [soft]
    best = outputs >= outputs.max(axis=2, keepdims=True) - TOLERANCE
    return [soft, Tally(mean(best & (best.sum(axis=2, keepdims=True) == 1)), mean(best))]


def dissent(conventions: list[Tally], reported: Floats, *, as_classes: bool) -> tuple[Tally, int] | None:
    """One convention must account for every row. If none does: the one that comes nearest, and a row it misses."""
    missed = [~tally.admits(reported, as_classes=as_classes) for tally in conventions]
    nearest = int(np.argmin([rows.sum() for rows in missed]))
    if not missed[nearest].any():
        return None
    everywhere = np.logical_and.reduce(missed)
    return conventions[nearest], int((everywhere if everywhere.any() else missed[nearest]).argmax())
