"""LightGBM's features, and which of them it recodes from a data frame's categories."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from treelemma.impl.ensemble.errors import Unrepresentable, require
from treelemma.impl.ensemble.features import Categories, Feature
from treelemma.impl.errors import InputError
from treelemma.impl.names import find, place_of
from treelemma.impl.readers.lightgbm.trees import ZERO
from treelemma.impl.readers.reader import Choices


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

    def is_plain(place: int, labels: list[Any]) -> bool:
        """Whether the user's table has the feature's own values there, and not one of these labels."""
        held = example.numbers(names[place]) if example else set()
        return bool(held) and held <= set(range(len(labels))) - _as_numbers(labels)

    def only_match(places: list[int], may_be: Callable[[int, list[Any]], bool] = fits) -> list[int] | None:
        def match(waiting: Iterator[int], in_turn: Iterable[Any]) -> list[int]:
            return [next((place for place in waiting if may_be(place, labels)), -1) for labels in in_turn]

        earliest, latest = match(iter(places), lists), match(reversed(places), reversed(lists))[::-1]
        return earliest if earliest == latest and -1 not in earliest else None

    if choices.category_columns is not None:
        stated = sorted({_place(names, each) for each in choices.category_columns})
        if len(stated) != len(lists) or not all(map(fits, stated, lists)):
            listed = "; ".join(", ".join(map(str, labels[:5])) for labels in lists) or "none"
            raise InputError(f"Those are not the model's category columns. Their labels begin: {listed}.")
        return stated
    everywhere, example = list(range(len(shown))), choices.example
    spelt = [each.replace(" ", "_") for each in (example.category_columns if example else ())]
    typed = sorted(place for each in spelt if (place := place_of(names, each)) is not None)
    found = only_match(everywhere)
    if found is None and len(typed) == len(lists):
        found = only_match(typed)
    if found is None:
        found = only_match(
            everywhere, lambda place, labels: fits(place, labels) and not is_plain(place, labels)
        )
    # Labels that are their own codes recode nothing, whichever columns they belong to.
    if found is None and all(labels == list(range(len(labels))) for labels in lists):
        found = only_match(sorted(categorical & set(everywhere)))
    if found is None:
        raise Unrepresentable(
            "category columns that it does not identify",
            "Name the features that were pandas categories in training with --category-columns "
            "(category_columns=), or give a pandas frame with those types as data=. "
            "The training table, as --data, often settles it too.",
        )
    return found


def _place(names: list[str], column: str | int) -> int:
    """By name, or else by position from 0. LightGBM saves a name's spaces as underscores."""
    name = str(column).replace(" ", "_")
    is_position = place_of(names, name) is None and name in map(str, range(len(names)))
    return int(name) if is_position else find(names, name, "feature")


def _as_numbers(labels: list[Any]) -> set[float]:
    """The numbers that a table could write as these labels are written."""
    spellings = {str(label).lower() for label in labels}
    numbers = {float(truth) for truth in (False, True) if str(truth).lower() in spellings}
    return numbers | {code for code in range(len(labels)) if {f"{code}", f"{code}.0"} & spellings}
