"""Signs that a column is not what it is being read as. They are guesses, and change no figure."""

import re
from typing import Literal

import numpy as np

from treelemma.impl.statistics.sample import Feature

Flag = Literal["identifier-like", "integer-coded"]

LEAST_ROWS = 10
MOST_CODES = 20
_NAMING_WORDS = {"id", "key", "code", "zip", "zipcode", "postcode", "index", "no", "type", "category"}


def flags_of(name: str, feature: Feature, distinct: int) -> tuple[Flag, ...]:
    values = feature.values[feature.present]
    if len(values) < LEAST_ROWS:
        return ()
    is_varied = distinct >= 0.9 * len(values)
    if feature.nominal:
        return ("identifier-like",) if is_varied else ()
    if not (np.isfinite(values) & (values == np.floor(values))).all():
        return ()
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    is_named_so = bool(words) and words[-1].lower() in _NAMING_WORDS
    if is_varied:
        # Distinct whole numbers may well be amounts. Serial numbers are in order, or leave few gaps.
        is_serial = (values[:-1] < values[1:]).all() or values.max() < values.min() + 1.5 * distinct
        return ("identifier-like",) if is_named_so or is_serial else ()
    has_few = distinct <= min(MOST_CODES, len(values) // 3)
    return ("integer-coded",) if distinct > 2 and (has_few or is_named_so) else ()
