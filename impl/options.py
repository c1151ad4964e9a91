"""Checks of options, for public functions and estimators alike."""

import math
from numbers import Integral
from typing import Any

from treelemma.impl.errors import InputError

MOST_SEED = 2**32 - 1  # scikit-learn's limit.


def whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f", {least} or more" if most == math.inf else f" from {least:,} to {most:,}"
        raise InputError(f"{name} is {value!r}. Give a whole number{span}.")
    return int(value)
