"""The arrays that the kernel works on."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

NONE = -1  # No feature, no child, or no contender: the node is a leaf.
IN_DOUBT = -2  # In place of a contender: only unbounded integers can tell.
EPSILON = float(np.finfo(np.float64).eps)

NODE = np.dtype(
    [
        ("start", np.int64),  # Its rows are order[:, start:end].
        ("end", np.int64),
        ("depth", np.int64),
        ("feature", np.int64),
        ("below", np.float64),  # The feature's values on either side of the cut.
        ("above", np.float64),
    ]
)
CONTENDER = np.dtype(  # A cut that may be the best.
    [
        ("feature", np.int64),
        ("rows", np.int64),  # How many of the node's go left.
        ("balance", np.float64),  # The product of the sizes of its sides, with repeats.
        ("at_most", np.float64),  # A bound on its score.
    ]
)


class Sample(NamedTuple):
    """Row i, counted counts[i] times, adds its target to the column of sums that is numbered columns[i]."""

    features: Array  # Entry [j, i]: feature j of row i.
    order: Array  # Line j lists the rows that count, node by node, and within a node by feature j.
    counts: Array
    targets: Array
    columns: Array
    blur: float  # At least √Σ count·(target − true target)².
    min_leaf: int
    max_depth: int


class Scratch(NamedTuple):
    amounts: Array  # By row: floats,
    units: Array  # integers,
    goes_left: Array  # marks,
    spare: Array  # and row numbers.
    sums: Array  # Two lines with an entry for each column: floats,
    whole_sums: Array  # and integers.
    contenders: Array
