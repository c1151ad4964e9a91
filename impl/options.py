"""Limits and checks that public functions and estimators share."""

import math
from numbers import Integral
from typing import Any

from treelemma.impl.errors import InputError

MOST_CLASSES = 1_000
LARGEST_TARGET = 1e150  # Sums, residuals and gains, which are on the scale of its square, stay finite.


MOST_SEED = 2**32 - 1  # scikit-learn's limit.


def whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f", {least} or more" if most == math.inf else f" from {least:,} to {most:,}"
        raise InputError(f"{name} is {value!r}. Give a whole number{span}.")
    return int(value)
