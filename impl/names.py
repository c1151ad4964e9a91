"""Finding a column or a feature by its name, as people spell it."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from treelemma.impl.errors import InputError


def folded(name: str) -> str:
    """A name without what people do not mean to tell apart."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def _joined(name: str) -> str:
    return folded(name).replace(" ", "_")  # LightGBM saves names with underscores for spaces.


def place_of(names: Sequence[str], wanted: str) -> int | None:
    """Of the name as it is, or else of the only one that differs from it in case or in underscores for spaces."""
    if wanted in names:
        return names.index(wanted)
    for key in (lambda name: name.replace(" ", "_"), folded, _joined):
        if (keys := list(map(key, names))).count(key(wanted)) == 1:
            return keys.index(key(wanted))
    return None


def find(names: Sequence[str], wanted: str, kind: str = "column") -> int:
    if (place := place_of(names, wanted)) is not None:
        return place
    keys = list(map(_joined, names))
    near = (
        get_close_matches(_joined(wanted), keys, n=1) or [key for key in keys if _joined(wanted) in key][:1]
    )
    nearest = [repr(name) for name, key in zip(names, keys, strict=True) if key in near]
    hint = f"Did you mean {' or '.join(nearest)}? " if nearest else ""
    listed = ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")
    raise InputError(f"There is no {kind} {wanted!r}. {hint}The {kind}s are {listed}.")


def find_each(columns: Sequence[str], features: Sequence[str]) -> list[int]:
    """The column of each feature. No two features of different names may share one."""
    exact = {name: place for place, name in enumerate(columns)}
    places = {name: exact[name] if name in exact else find(columns, name) for name in features}
    for place, times in Counter(places.values()).most_common(1):
        if times > 1:
            rivals = " and ".join(repr(name) for name, own in places.items() if own == place)
            raise InputError(
                f"The column {columns[place]!r} could be for {rivals}. Give each feature its own."
            )
    return [places[name] for name in features]
