"""From the names, labels and ranges that users give to the search's numbers and codes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.assembly import LARGEST_FLOAT32
from treelemma.impl.ensemble.curves import SENTINEL
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import Feature, as_text
from treelemma.impl.errors import InputError
from treelemma.impl.names import find, place_of
from treelemma.impl.search.cells import Domain
from treelemma.jobs._limits import Limits

LARGEST_TYPED = 1e38


class StatedDomain:
    """The user's domain: as it is `searched`, as a report's `limits`, and in the words of its `scope`."""

    def __init__(self, ensemble: Ensemble, within: Mapping[Any, Any] | None, missing: bool) -> None:
        features, given = ensemble.features, by_place(ensemble, within, "within")
        if missing and not any(feature.accepts_missing for feature in features):
            raise InputError("The model's library rejects missing values. Ask without them.")
        ranges, codes = {}, {}
        self.labels: dict[int, list[Any]] = {}
        for place, limit in given.items():
            if (categories := features[place].categories) is None:
                ranges[place] = _range(features[place].name, limit)
            else:
                is_one = isinstance(limit, str) and limit in categories.labels
                self.labels[place] = [limit] if is_one else _items(limit, ",")
                codes[place] = _codes(features[place], self.labels[place])
        narrowed = [features[place].name for place in (*ranges, *codes)]

        self.scope = "all finite inputs"
        if parted := _parted_from_gaps(ensemble):
            self.scope += f" up to {LARGEST_TYPED:g} in size"
        # A label that the model never saw may be routed as no known one is. CatBoost's is searched too.
        if any(own.lists_categories and place not in codes for place, own in enumerate(features)):
            self.scope += " with known categories"
        if narrowed:
            self.scope += f" within the limits on {', '.join(narrowed)}"
        if missing:
            self.scope += ", with or without missing values"

        # Numbers past such a split would pass for missing values, so a range that is left open ends before it.
        for place in parted:
            low, high = ranges.get(place, (-math.inf, math.inf))
            ranges[place] = (
                min(-LARGEST_TYPED, high) if low == -math.inf else low,
                max(LARGEST_TYPED, low) if high == math.inf else high,
            )
        self.searched = Domain(ranges=ranges, codes=codes, missing=missing)
        self.limits = Limits(
            ranges={
                features[place].name: [None if math.isinf(end) else end for end in ends]
                for place, ends in ranges.items()
            },
            categories={features[place].name: list(map(as_text, own)) for place, own in self.labels.items()},
            missing=missing,
        )


def feature_place(ensemble: Ensemble, name: str | int) -> int:
    """By name, or else by position from 0."""
    names = ensemble.feature_names
    if place_of(names, str(name)) is None and str(name) in map(str, range(len(names))):
        return int(name)
    return find(names, str(name), "feature")


def by_place(ensemble: Ensemble, given: Mapping[Any, Any] | None, option: str) -> dict[int, Any]:
    if given is not None and not hasattr(given, "items"):
        raise InputError(f"`{option}=` is {given!r}. Give a mapping from features' names.")
    pairs = [] if given is None else [(feature_place(ensemble, name), value) for name, value in given.items()]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"`{option}=` names a feature twice. Give each once.")
    return dict(pairs)


def checked_number(
    what: str, value: Any, *, least: float = -math.inf, may_be_infinite: bool = False
) -> float:
    try:
        read = float(value)
    except (TypeError, ValueError, OverflowError):
        read = math.nan
    if not read >= least or (math.isinf(read) and not may_be_infinite):
        wanted = "a number" if least == -math.inf else f"a number of {least:g} or more"
        raise InputError(f"{what} is {value!r}. Give {wanted}.")
    return read


def _parted_from_gaps(ensemble: Ensemble) -> list[int]:
    """The features with a split at the very end of float32, by which CatBoost parts gaps from numbers."""
    size = np.abs(ensemble.nodes.threshold)
    is_at_end = (size > SENTINEL) & (size <= LARGEST_FLOAT32)
    return np.unique(ensemble.nodes.feature[is_at_end]).tolist() if ensemble.library == "CatBoost" else []


def _range(name: str, given: Any) -> tuple[float, float]:
    ends = _items(given, ":")
    if len(ends) not in {1, 2} or ends in ([""], [None]):
        raise InputError(f"The range of {name!r} is {given!r}. Give LO:HI or (LO, HI), or one value.")
    low, high = (
        limit
        if end is None or end == ""
        else checked_number(f"An end of {name!r}'s range", end, may_be_infinite=True)
        for end, limit in ((ends[0], -math.inf), (ends[-1], math.inf))
    )
    if low > high:
        raise InputError(
            f"The range of {name!r} runs from {low:g} down to {high:g}. Put the lower end first."
        )
    return low, high


def _items(given: Any, separator: str) -> list[Any]:
    if isinstance(given, str):
        return list(given.split(separator))
    return list(given) if isinstance(given, Iterable) else [given]


def _codes(feature: Feature, labels: list[Any]) -> Floats:
    assert feature.categories is not None
    values = np.fromiter(labels, object, len(labels))
    if unseen := feature.unseen(values):
        known = ", ".join(map(as_text, feature.categories.labels[:12]))
        raise InputError(f"{feature.name!r} has no category {unseen[0]!r}. Choose among {known}.")
    codes = feature.encode(values) if labels else np.zeros(0)
    if not labels or not (np.isfinite(codes) & (codes == np.floor(codes))).all():
        raise InputError(f"The categories of {feature.name!r} are given as {labels!r}. List one or more.")
    return codes
