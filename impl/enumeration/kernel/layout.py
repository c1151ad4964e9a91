"""The arrays that the kernel reads and writes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Record = Any  # One element of a structured array.

MOST_ROWS = 40
MOST_POINTS = 63
LANES = 128  # Vectors scored side by side: few enough to stay in the first-level cache.
LIMB_BITS = 12
SLOTS = 1021
# Powers of two leave different remainders modulo 67, so this finds which bit is set.
BIT_PLACE = np.zeros(67, np.int64)
BIT_PLACE[[pow(2, place, 67) for place in range(MOST_POINTS)]] = range(MOST_POINTS)

# What is tallied at a leaf: its commonest class; the rank of its class counts; the products of its rows'
# counts, by leaf size. Or nothing, and each vector's splits are logged instead.
MAJORITY, HISTOGRAM, PRODUCTS, SPLITS = range(4)


class Sample(NamedTuple):
    order: Integers  # [feature, place]: the rows by rising value
    tied: Integers  # [feature, row]: the rows with the same value
    goes_left: Integers  # [feature, row, row]: the points at or below the two rows' midpoint
    points: int
    label: Integers  # [row]
    alike: Integers  # [row]: the rows with the same target
    # A draw adds its row's amount to its row's channel: 1 to its class, or its target to the only channel.
    # Gini and squared error then have one formula.
    channel: Integers
    amount: NDArray[np.float64]
    slack: float  # Bounds a score's rounding error, as a share of the greatest amount squared; 0 if none matters.
    limbs: Integers  # [row, limb]: the exact target, least limb first
    depth: int
    min_leaf: int
    mode: int
    pure_outcome: Integers  # [row]: the outcome of a leaf whose rows all have this row's target
    histogram_rank: Integers  # [class, draws of this class and lesser ones]: a term of the rank


def tile_for(lanes: int) -> Record:
    """A record's layout is part of its type, so the compiler knows the lanes, and that no fields overlap.

    It uses SIMD on many lanes, and drops the loops over one, which is all that a subsample's support needs.
    """
    by_lane = ("size", "squares", "left_size", "left_squares", "right_squares", "best", "runner_up")
    fields = [
        *((name, np.float64, (MOST_ROWS, lanes)) for name in ("count", "total", "left")),
        *((name, np.float64, (lanes,)) for name in by_lane),
        ("choice", np.int64, (lanes,)),
        *((name, np.int64, (MOST_ROWS + 1,)) for name in ("place", "rows", "sorted")),
        *((name, np.int64, (SLOTS,)) for name in ("seen_left", "seen_on")),
        ("visit", np.int64),
    ]
    return np.zeros(1, np.dtype(fields, align=True))[0]


CUT = np.dtype(
    [(name, np.int64) for name in ("left", "feature", "below", "above", "end", "weight")], align=True
)
# A node's group of vectors is members[level, start:end].
NODE = np.dtype(
    [(name, np.int64) for name in ("rows", "points", "depth", "level", "start", "end", "weight")], align=True
)
WAITING = np.dtype([(name, np.int64) for name in ("rows", "points", "weight")], align=True)


class Scratch(NamedTuple):
    cuts: NDArray[Any]  # Entry 0 stands for not splitting.
    steps: Integers  # [step]: a row to move left (or -1 to start again), and the cut to score then (or 0)
    stack: NDArray[Any]
    members: NDArray[np.uint32]
    choices: NDArray[np.uint32]
    bins: Integers
    filled: Integers
    digits: Integers
    waiting: NDArray[Any]  # [depth, slot]; empty unless nodes are merged.


def scratch_for(sample: Sample, vectors: int, outcomes: int, slots: int) -> Scratch:
    features, size = sample.order.shape
    cuts = features * size + 1
    return Scratch(
        np.zeros(cuts, CUT),
        np.zeros((cuts + size, 2), np.int64),
        np.zeros((2 * min(cuts, vectors) + 1) * (size + 1), NODE),
        np.tile(np.arange(vectors, dtype=np.uint32), (size + 1, 1)),
        np.zeros(vectors, np.uint32),
        np.zeros(outcomes, np.int64),
        np.zeros(outcomes + 1, np.int64),
        np.zeros((2, sample.limbs.shape[1]), np.int64),
        np.zeros((sample.depth + 1 if slots else 0, slots), WAITING),
    )
