"""A feature and a target, as the tests take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class FeatureValues:
    values: Floats  # NaN where missing. For a nominal feature, any number that stands for the level.
    nominal: bool = False

    @cached_property
    def present(self) -> Flags:
        return ~np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class TargetValues:
    values: NDArray[Any]  # Finite numbers; or, for classes, codes from 0 up with none unused.
    classes: int = 0  # 0 for regression.

    @classmethod
    def of_classes(cls, labels: NDArray[Any]) -> Self:
        distinct, codes = np.unique(labels, return_inverse=True)
        return cls(codes, len(distinct))

    def among(self, rows: Flags | Integers) -> "TargetValues":
        """The target on these rows, without the classes that they lack."""
        values = self.values[rows]
        if not self.classes:
            return TargetValues(values)
        occurs = np.bincount(values, minlength=self.classes) > 0
        return TargetValues((occurs.cumsum() - 1)[values], int(occurs.sum()))

    @cached_property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[:1]).all())


def standardised(values: NDArray[Any]) -> tuple[Floats, float]:
    """Finite values that vary, moved to mean 0 and variance 1; and the standard deviation that they had."""
    # Dividing by a power of 2 is exact, and keeps the squares in range.
    _, exponent = np.frexp(float(np.abs(values).max()))
    centred = np.ldexp(values.astype(np.float64), -exponent)
    centred -= centred.mean()
    centred -= centred.mean()  # The first mean was rounded on the scale of the values, not of their spread.
    deviation = np.sqrt(np.mean(centred**2))
    return centred / deviation, float(np.ldexp(deviation, exponent))
