"""The one number that a question is about, as a function of the scores, with the library's rounding."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.scoring import Link
from treelemma.impl.search.space import Space


@dataclass(frozen=True, kw_only=True)
class Target:
    output: int = 0
    raw: bool = False  # The score, before the link.
    complement: bool = False  # One minus the prediction: the first class of two that share one output.


class Gauge:
    """The target never falls when a margin rises. Under softmax, a class has a margin over each other class."""

    def __init__(self, space: Space, target: Target) -> None:
        self._ensemble, self._rounding, self._target = space.ensemble, space.rounding, target
        scoring = space.ensemble.scoring
        self._link = Link() if target.raw else scoring.link
        own = np.eye(1, scoring.outputs, target.output)
        self.is_share = self._link.name == "softmax" and scoring.outputs > 1
        rivals = np.delete(np.eye(scoring.outputs), target.output, axis=0) if self.is_share else 0
        self.weights: Floats = (-1 if target.complement else 1) * (own - rivals)  # [margin, output]
        self.noise: Floats = np.abs(self.weights) @ space.rounding.noise
        self.doubt: Floats = np.abs(self.weights) @ space.rounding.doubt

    def margins(self, rows: Floats) -> Floats:
        """[row, margin], within `doubt` of the library's."""
        return self._ensemble.scores(rows, threads=1) @ self.weights.T

    def value(self, margins: Floats) -> Floats:
        if self.is_share:
            return np.asarray(expit(pooled(margins)))
        if not self._target.complement:
            return self._link(margins)[..., 0]
        return margins[..., 0] if self._target.raw else 1 - self._link(-margins)[..., 0]

    def limit(self, margins: Floats, side: int) -> Floats:
        """The most (side 1) or least (side -1) that the library can give for these margins."""
        name, error = self._link.name, self._rounding.link_error
        if name in {"identity", "step"} and (self._target.raw or not self._target.complement):
            return self.value(margins)
        value = self.value(margins + side * error * np.abs(margins) / 8)
        if name in {"logistic", "softmax"}:
            return np.clip(value + side * error * (1 + len(self.weights) / 16), 0, 1)
        size = np.minimum(np.abs(value), self._rounding.huge) + self._target.complement
        value = value + side * (error * size + self._rounding.tiny)
        value = np.where(side * value > self._rounding.huge, side * np.inf, value)
        value = side * np.maximum(side * value, -self._rounding.huge)
        return np.maximum(value, 0) if name in {"exp", "softplus"} else value

    def enclose(self, margins: Floats) -> tuple[Floats, Floats]:
        """Bounds on what the library gives for the rows that `margins` came from."""
        return self.limit(margins - self.doubt, -1), self.limit(margins + self.doubt, 1)


def pooled(margins: Floats) -> Floats:
    """A class's log-odds, from its margins over the others."""
    return np.asarray(-logsumexp(-margins, axis=-1))
