"""LightGBM's features, and which of them it recodes from a data frame's categories."""

import json
import re
from typing import Any

from treelemma.impl.errors import InputError
from treelemma.impl.libraries.errors import Unrepresentable, require
from treelemma.impl.libraries.features import Categories, Feature
from treelemma.impl.libraries.reader import Choices
from treelemma.impl.libraries.readers.lightgbm.trees import ZERO
from treelemma.impl.names import find, place_of


def features_of(
    header: dict[str, str], declared: str, closing: str, zero_is_missing: set[int], choices: Choices
) -> tuple[Feature, ...]:
    """`declared` is the parameter categorical_feature, and `closing` what follows the trees."""
    names, shown = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    require(len(names) == len(shown) == int(header["max_feature_idx"]) + 1, "a feature has no name")
    # A numeric feature shows its range in brackets, an unused one "none", and a categorical one its codes.
    categorical = {place for place, seen in enumerate(shown) if seen != "none" and not seen.startswith("[")}
    categorical.update(int(place) for place in declared.split(",") if place.isdigit())
    _, saved, listed = closing.rpartition("\npandas_categorical:")
    lists = (json.loads(listed) if saved else None) or []
    labels = dict(zip(_recoded(names, shown, categorical, lists, choices), lists, strict=True))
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


def _recoded(
    names: list[str], shown: list[str], categorical: set[int], lists: list[Any], choices: Choices
) -> list[int]:
    """The feature of each list of labels.

    The model lists the labels of each category column in turn, but not which columns they were. Any column that
    shows only codes of a list could be its column, even one that is split as a number.
    """

    def values(place: int) -> list[float]:
        return [] if shown[place] == "none" else list(map(float, shown[place].strip("[]").split(":")))

    def fits(place: int, labels: list[Any]) -> bool:
        least = -1 if place in categorical else 0
        return all(value.is_integer() and least <= value < len(labels) for value in values(place))

    def match(places: list[int], ordered_lists: list[Any]) -> list[int]:
        waiting = iter(places)
        return [next((place for place in waiting if fits(place, labels)), -1) for labels in ordered_lists]

    def only_match(places: list[int]) -> list[int] | None:
        earliest, latest = match(places, lists), match(places[::-1], lists[::-1])[::-1]
        return earliest if earliest == latest and -1 not in earliest else None

    def cannot_mislead(place: int, labels: list[Any]) -> bool:
        """Labels that are their own codes recode nothing. Words cannot pass for the numbers of another column."""
        are_words = all(isinstance(label, str) and not _is_number(label) for label in labels)
        return labels == list(range(len(labels))) or (are_words and len(labels) - 1 in values(place))

    if choices.category_columns is not None:
        stated = sorted({_place(names, each) for each in choices.category_columns})
        if len(stated) != len(lists) or not all(map(fits, stated, lists)):
            listed = "; ".join(", ".join(map(str, labels[:5])) for labels in lists) or "none"
            raise InputError(f"Those are not the model's category columns. Their labels begin: {listed}.")
        return stated
    typed = _categories_in(choices.data, names)
    for places in (list(range(len(shown))), typed if len(typed) == len(lists) else []):
        if (found := only_match(places)) is not None:
            return found
    found = only_match(sorted(categorical & set(range(len(shown)))))
    if found is None or not all(map(cannot_mislead, found, lists)):
        raise Unrepresentable(
            "category columns that it does not identify",
            "Name the features that were pandas categories in training with --category-columns "
            "(category_columns=), or give a pandas frame with those types as data=.",
        )
    return found


def _place(names: list[str], column: str | int) -> int:
    """By name, or else by position from 0. LightGBM saves a name's spaces as underscores."""
    name = str(column).replace(" ", "_")
    is_position = place_of(names, name) is None and name in map(str, range(len(names)))
    return int(name) if is_position else find(names, name, "feature")


def _categories_in(data: Any, names: list[str]) -> list[int]:
    """The features that are category columns of a pandas frame."""
    if not hasattr(data, "select_dtypes"):
        return []
    columns = [str(each).replace(" ", "_") for each in data.select_dtypes("category").columns]
    return sorted(place for each in columns if (place := place_of(names, each)) is not None)


def _is_number(label: str) -> bool:
    return re.fullmatch(r"[-+.\d\seE]*\d[-+.\d\seE]*", label) is not None
