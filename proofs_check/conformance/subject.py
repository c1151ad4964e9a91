"""The estimator under test, with all that the laws know of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import RegressorMixin

from treelemma.impl.errors import InputError
from treelemma.proofs_check.conformance import adapters
from treelemma.proofs_check.conformance.adapter import Adapter, Library
from treelemma.proofs_check.conformance.adapters.generic import generic
from treelemma.proofs_check.conformance.recipe import Recipe
from treelemma.proofs_check.discovery import defined_in


@dataclass(frozen=True)
class Subject:
    recipe: Recipe
    adapter: Adapter
    regression: bool  # An estimator that does not say so gets classes, which serve as targets too.

    def own_name(self, setting: str) -> str:
        return self.adapter.names.get(setting, setting)

    def accepts(self, setting: str) -> bool:
        return self.recipe.accepts(self.own_name(setting))

    def given(self, settings: Iterable[str]) -> dict[str, Any]:
        """Those of the settings that the user chose, with their values."""
        return {name: value for name in settings for value in self.recipe.given(self.own_name(name)).values()}

    def under(self, settings: Mapping[str, Any]) -> Recipe:
        return self.recipe.changed({self.own_name(name): value for name, value in settings.items()})


def subject_of(estimator: Any, settings: Mapping[str, Any]) -> Subject:
    """From a class or an object. The object itself is never fitted or changed."""
    kind = estimator if isinstance(estimator, type) else type(estimator)
    if not all(hasattr(kind, method) for method in ("fit", "predict")):
        name = getattr(estimator, "__name__", kind.__name__)
        raise InputError(f"{name} lacks fit or predict. Give an estimator class that has both.")
    try:
        recipe = Recipe(kind, {}) if estimator is kind else Recipe.of(estimator)
        recipe = recipe.changed({name: value for name, value in settings.items() if "__" not in name})
        implied = _adapter_for(recipe.build()).spelled_out
        recipe = recipe.changed({name: implied[name] for name in implied if recipe.accepts(name)})
        recipe = recipe.changed(settings)
        model = recipe.build()
    except Exception as error:
        raise InputError(
            f"Cannot make a {kind.__name__} with these settings: {error}. Correct them."
        ) from error
    return Subject(recipe, _adapter_for(model), isinstance(model, RegressorMixin))


def _adapter_for(model: Any) -> Adapter:
    offers = (library.adapt(model) for library in defined_in(adapters.__name__, Library))
    return next(filter(None, offers), generic(model))
