"""Coded rows as {name: value}, ready for the model's own library."""

from collections.abc import Iterable, Mapping
from typing import Any

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError


class Naming:
    """CatBoost keeps only hashes of labels, so it needs to be shown them."""

    def __init__(self, ensemble: Ensemble, seen: Mapping[int, Iterable[Any]]) -> None:
        self._features = ensemble.features
        self._labels = {
            place: feature.spellings(seen.get(place, ()))
            for place, feature in enumerate(self._features)
            if feature.categories and feature.categories.lookup
        }

    def __call__(self, row: Floats, known: Mapping[int, Any] | None = None) -> dict[str, Any]:
        return {
            feature.name: known[place] if known and place in known else self._value(place, number)
            for place, (feature, number) in enumerate(zip(self._features, row.tolist(), strict=True))
        }

    def _value(self, place: int, number: float) -> Any:
        feature = self._features[place]
        if place not in self._labels:
            return feature.decode(number)
        if number not in self._labels[place]:
            raise InputError(
                f"The witness needs a category of {feature.name!r}, whose labels the model keeps only as hashes. "
                "Give a table that holds them all with --data (data=), such as the training data."
            )
        return self._labels[place][number]
