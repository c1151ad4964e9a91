"""Small samples, rich in ties, near-ties and floats whose midpoints are not floats."""

import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from hypothesis import strategies

from treelemma.spec.definitions.cart import Row

Palette: TypeAlias = Sequence[float]  # The values that one column of a sample is drawn from.

_STEP, _LARGEST = sys.float_info.epsilon, sys.float_info.max

WHOLE: Palette = (0.0, 1.0, 2.0, 3.0, 4.0)
TENTHS: Palette = (0.1, 0.2, 0.3, 0.5, 0.7)
ADJACENT: Palette = tuple(1 + steps * _STEP for steps in range(5))
EXTREME: Palette = (0.0, 5e-324, _LARGEST / 1.5, _LARGEST, -_LARGEST)
# Gains on these differ by less than floating point can show.
LOPSIDED: Palette = (0.0, 1.0, 2.0**-70, -1.0, 1 + _STEP)

PLAIN = (WHOLE, TENTHS)
FEATURES = (WHOLE, TENTHS, ADJACENT, EXTREME)
TARGETS = (WHOLE, TENTHS, ADJACENT, LOPSIDED)
CLASSES = ((0.0, 1.0), (0.0, 1.0, 2.0), (7.0, -3.0, 2.0))


class SmallSample(NamedTuple):
    X: list[list[float]]
    y: list[float]

    @property
    def rows(self) -> list[Row]:
        return [Row(exactly(point), Fraction(target)) for point, target in zip(self.X, self.y, strict=True)]

    @property
    def scale(self) -> float:
        return max(map(abs, self.y))


Bagged: TypeAlias = tuple[SmallSample, list[list[int]]]  # A sample, and a count vector for each tree.


def exactly(point: Sequence[float]) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, point))


@strategies.composite
def samples(
    draw: strategies.DrawFn,
    targets: Sequence[Palette] = TARGETS,
    features: Sequence[Palette] = FEATURES,
    *,
    least: int = 1,
    most: int = 8,
) -> SmallSample:
    size = draw(strategies.integers(least, most))

    def column(palettes: Sequence[Palette]) -> list[float]:
        values = strategies.sampled_from(draw(strategies.sampled_from(palettes)))
        return draw(strategies.lists(values, min_size=size, max_size=size))

    columns = [column(features) for _ in range(draw(strategies.integers(1, 2)))]
    return SmallSample([list(point) for point in zip(*columns, strict=True)], column(targets))


@strategies.composite
def bagged(draw: strategies.DrawFn, cases: strategies.SearchStrategy[SmallSample], *, trees: int) -> Bagged:
    """A sample, and up to this many count vectors for it."""
    sample = draw(cases)
    size = len(sample.y)
    counts = strategies.lists(strategies.sampled_from((1, 0, 0, 2, 3)), min_size=size, max_size=size)
    bag = counts.map(lambda drawn: drawn if any(drawn) else [1, *drawn[1:]])
    return sample, draw(strategies.lists(bag, min_size=1, max_size=trees))


depths = strategies.sampled_from((None, 1, 2, 0))
min_leaves = strategies.sampled_from((1, 1, 2, 3))
