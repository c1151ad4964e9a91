"""Drawing samples and fitting a stump to each, as machine code. Importing this loads Numba."""

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.compiling import jit
from treelemma.impl.statistics.kernels import uniform


@jit(inline="always")
def _draw(levels: int, effect: float, label: int, state: NDArray[np.uint64]) -> int:
    """A uniform level. With an effect, a fair coin that equals the fair label with chance 1/2 + effect/2."""
    if effect:
        return label ^ int(uniform(state) >= (1 + effect) / 2)
    return int(uniform(state) * levels)


@jit(error_model="numpy")
def _scan(held: Integers) -> tuple[float, int, float]:
    """From the rows by level and label: the best gain, the last level on its left, and the quadratic statistic."""
    rows = positives = 0
    first = second = cross = 0.0
    for level in range(len(held)):
        size = held[level, 0] + held[level, 1]
        rows, positives = rows + size, positives + held[level, 1]
        first, second = first + size * level, second + size * float(level) ** 2
        cross += held[level, 1] * level
    best, cut, left, left_positives = 0.0, -1, 0, 0
    for level in range(len(held) - 1):
        left, left_positives = left + held[level, 0] + held[level, 1], left_positives + held[level, 1]
        # One rounding of a ratio of whole numbers, so that equal gains come out equal.
        score = float(rows * left_positives - left * positives) ** 2 / max(left * (rows - left), 1)
        if score > best:
            best, cut = score, level
    if cut < 0:
        return 0.0, cut, 0.0
    spread = (rows * second - first**2) * positives * (rows - positives)
    return 2 * best / rows**2, cut, (rows - 1) * (rows * cross - first * positives) ** 2 / spread


@jit()
def fit_stumps(
    samples: int,
    levels: Integers,
    effects: Floats,
    missing: Floats,
    state: NDArray[np.uint64],
    gains: Floats,
    statistics: Floats,
    cuts: Integers,
    tables: Integers,
) -> None:
    """Fill in each repetition's gain and statistic by feature, and its winner's cut and counts.

    tables[repetition, part, side, label] counts the training rows (part 0) and a fresh holdout (part 1).
    """
    labels = np.zeros(samples, dtype=np.int64)
    held = np.zeros((levels.max(), 2), dtype=np.int64)
    for repetition in range(len(gains)):
        for row in range(samples):
            labels[row] = int(uniform(state) * 2)
        winner, best, table = -1, 0.0, tables[repetition]
        for feature in range(len(levels)):
            count, effect, absent = levels[feature], effects[feature], missing[feature]
            held[:count] = 0
            for row in range(samples):
                label = int(labels[row])
                if not absent or uniform(state) >= absent:
                    held[_draw(count, effect, label, state), label] += 1
            gain, cut, statistic = _scan(held[:count])
            gains[repetition, feature], statistics[repetition, feature] = gain, statistic
            if gain > best:
                winner, best, cuts[repetition] = feature, gain, cut
                table[0] = 0
                for level in range(count):
                    for label in range(2):
                        table[0, int(level > cut), label] += held[level, label]
        for _ in range(samples if winner >= 0 else 0):
            label = int(uniform(state) * 2)
            table[1, int(_draw(levels[winner], effects[winner], label, state) > cuts[repetition]), label] += 1
