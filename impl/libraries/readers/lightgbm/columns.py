"""LightGBM's features, and which of them it recodes from a data frame's categories."""

import json
from typing import Any

from treelemma.impl.libraries.errors import Unrepresentable, require
from treelemma.impl.libraries.features import Categories, Feature
from treelemma.impl.libraries.readers.lightgbm.trees import ZERO


def features_of(
    header: dict[str, str], declared: str, closing: str, zero_is_missing: set[int]
) -> tuple[Feature, ...]:
    """`declared` is the parameter categorical_feature, and `closing` what follows the trees."""
    names, shown = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    require(len(names) == len(shown) == int(header["max_feature_idx"]) + 1, "a feature has no name")
    # A numeric feature shows its range in brackets, an unused one "none", and a categorical one its codes.
    categorical = {place for place, seen in enumerate(shown) if seen != "none" and not seen.startswith("[")}
    categorical.update(int(place) for place in declared.split(",") if place.isdigit())
    _, saved, listed = closing.rpartition("\npandas_categorical:")
    lists = (json.loads(listed) if saved else None) or []
    labels = dict(zip(_recoded(shown, categorical, lists), lists, strict=True))
    features = []
    for place, name in enumerate(names):
        own = tuple(labels.get(place, ()))
        require(len(set(own)) == len(own), "a category is listed twice")
        categories = Categories(
            labels=own, unseen="missing", codes_in_arrays=True, ordered=place not in categorical
        )
        band = (-ZERO, ZERO) if place in zero_is_missing else None
        features.append(
            Feature(
                name=name, categories=categories if own or place in categorical else None, missing_range=band
            )
        )
    return tuple(features)


def _recoded(shown: list[str], categorical: set[int], lists: list[Any]) -> list[int]:
    """The feature of each list of labels.

    The model lists the labels of each category column in turn, but not which columns they were. Those that it
    split as categories come first in line; any more were ordered, and show a range of codes.
    """

    def values(place: int) -> list[float]:
        return [] if shown[place] == "none" else list(map(float, shown[place].strip("[]").split(":")))

    def fits(place: int, labels: list[Any]) -> bool:
        least = -1 if place in categorical else 0
        return all(value.is_integer() and least <= value < len(labels) for value in values(place))

    def has_rival(place: int, labels: list[Any]) -> bool:
        """categorical_feature may name a column of integers, and leave the category column to be split as numbers.

        That column then shows just the range of the codes. With labels of text, the mistake could not pass unseen.
        """
        last = len(labels) - 1
        harmless = labels == list(range(len(labels))) or any(isinstance(label, str) for label in labels)
        rivals = {other for other, seen in enumerate(shown) if seen == f"[0:{last}]"} - set(found or ())
        return not harmless and last not in values(place) and bool(rivals)

    def match(places: list[int], ordered_lists: list[Any]) -> list[int]:
        waiting = iter(places)
        return [next((place for place in waiting if fits(place, labels)), -1) for labels in ordered_lists]

    def only_match(places: list[int]) -> list[int] | None:
        earliest, latest = match(places, lists), match(places[::-1], lists[::-1])[::-1]
        return earliest if earliest == latest and -1 not in earliest else None

    places = sorted(categorical & set(range(len(shown))))
    found = only_match(places if len(lists) <= len(places) else list(range(len(shown))))
    if found is None or any(map(has_rival, found, lists)):
        raise Unrepresentable(
            "category columns that it does not identify, such as ordered ones among other small integers",
            "Fit it on their codes, or name just the category columns in categorical_feature.",
        )
    return found
