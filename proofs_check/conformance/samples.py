"""The Hypothesis strategy for training samples that every library takes."""

from random import Random

import numpy as np
from hypothesis import strategies

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.options import whole

LEVELS = 15
# Each maps the levels 0 to 14: to whole numbers, around zero, into the unit interval, and to tenths, which no
# float holds exactly. (offset, divisor)
SCALES = ((1, 1), (-7, 1), (1, 16), (1, 10))


def samples(
    *, classes: int | None = None, max_rows: int = 32, min_features: int = 1, max_features: int = 3
) -> strategies.SearchStrategy[tuple[Floats, Integers]]:
    """Pairs (X, y) of 2 rows or more, rich in ties. y is never constant.

    Targets are whole numbers from 1 to 9, which suit every loss. With `classes` they are 0, 1, …: at most that
    many, with none skipped.
    """
    whole("max_rows", max_rows, least=2)
    whole("max_features", max_features, least=whole("min_features", min_features, least=1))
    if classes is not None:
        whole("classes", classes, least=2)
    return _samples(classes, max_rows, min_features, max_features)


@strategies.composite
def _samples(
    draw: strategies.DrawFn, classes: int | None, max_rows: int, min_features: int, max_features: int
) -> tuple[Floats, Integers]:
    width = draw(strategies.integers(min_features, max_features))
    targets = 9 if classes is None else draw(strategies.integers(2, classes))
    offset, divisor = draw(strategies.sampled_from(SCALES))
    # Rows are drawn at full width, so that the width can shrink by itself.
    row = strategies.tuples(
        *[strategies.integers(0, LEVELS - 1)] * max_features, strategies.integers(0, targets - 1)
    )
    # Hypothesis keeps a list short, and shrinks one of fixed length badly. So short ones are joined.
    rows = draw(strategies.lists(row, min_size=2, max_size=max_rows))
    for _ in range(draw(strategies.integers(0, 4))):
        rows += draw(strategies.lists(row, min_size=1, max_size=max_rows))
    table = np.array(rows[:max_rows])
    # It also repeats itself, which leaves trees little to split. So most samples are scrambled.
    if seed := draw(strategies.integers(0, 2**16)):
        table += np.reshape(Random(seed).choices(range(LEVELS * targets), k=table.size), table.shape)
    y = table[:, -1] % targets
    if len(set(y)) == 1:
        y[-1] = (y[-1] + 1) % targets
    X = (table[:, :width] % LEVELS + offset) / divisor
    return X, y + 1 if classes is None else np.unique(y, return_inverse=True)[1]
