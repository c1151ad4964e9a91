"""Checks of the public functions' options."""

from numbers import Integral
from typing import Any

from treelemma.impl.errors import InputError

MOST_SEED = 2**32 - 1  # scikit-learn's limit.


def whole(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least:,} to {most:,}.")
    return int(value)
