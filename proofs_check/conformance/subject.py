"""The estimator under test, with all that the laws know of it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from treelemma.impl.discovery import defined_in
from treelemma.impl.errors import InputError
from treelemma.proofs_check.conformance import adapters
from treelemma.proofs_check.conformance.adapter import Adapter, Library, Task, ancestors
from treelemma.proofs_check.conformance.adapters.generic import generic
from treelemma.proofs_check.conformance.recipe import Recipe


@dataclass(frozen=True)
class Subject:
    recipe: Recipe  # As the user gave it.
    users: Adapter

    def adapter_for(self, model: Any) -> Adapter:
        """What applies may depend on the settings, so each trial asks anew."""
        offers = (library.adapt(model) for library in _libraries() if library.owns(model))
        known = next(filter(None, offers), None)
        if self.users.trees:  # They show no way for missing values, whatever the parent class takes.
            return self.users.over(replace(known or Adapter(), missing_values=False))
        return self.users.over(known or generic(model))

    @cached_property
    def adapter(self) -> Adapter:
        return self.adapter_for(self.recipe.build())

    @cached_property
    def base(self) -> Recipe:
        return self.with_defaults(self.recipe, self.adapter.settings)

    @cached_property
    def task(self) -> Task | None:
        """An estimator that does not say gets classes, which serve as targets too."""
        kind, criterion = self.recipe.kind, self.adapter.criterion
        if self.adapter.task:
            return self.adapter.task
        mixins = ancestors(kind, "sklearn")
        if "ClassifierMixin" in mixins or hasattr(kind, "predict_proba") or criterion in {"gini", "entropy"}:
            return "classification"
        if "RegressorMixin" in mixins or criterion or kind.__name__.endswith("Regressor"):
            return "regression"
        return None

    @cached_property
    def signs(self) -> list[int] | None:
        """The monotone constraint that the user gave, by feature. Samples must be as wide."""
        given = self.given(["monotonic_cst"]).get("monotonic_cst")
        if isinstance(given, str):  # "(1,0,-1)", or by feature, "0:1,2:-1".
            pairs = re.findall(r"(\d+)\s*:\s*(-?\d)", given)
            given = {int(key): sign for key, sign in pairs} or re.findall(r"-?\d", given)
        try:
            if isinstance(given, Mapping):
                given = [given.get(feature, 0) for feature in range(max(given, default=-1) + 1)]
            return None if given is None else list(map(int, given)) or None
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The monotone constraint is {given!r}, and the laws' features have no names. "
                "Give a list with 1, 0 or -1 for each feature, or leave it out."
            ) from error

    def own_name(self, setting: str) -> str:
        return self.adapter.names.get(setting, setting)

    def accepts(self, setting: str) -> bool:
        return self.base.accepts(self.own_name(setting), vouched=setting in self.adapter.names)

    def given(self, settings: Iterable[str]) -> dict[str, Any]:
        """Those of the settings that the user chose, with their values."""
        return {name: value for name in settings for value in self.recipe.given(self.own_name(name)).values()}

    def changed(self, recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
        return recipe.changed({self.own_name(name): value for name, value in settings.items()})

    def with_defaults(self, recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
        """The recipe, with those of the adapter's settings that the estimator has and the user has not chosen."""
        for name, value in settings.items():
            if recipe.accepts(name, vouched=True) and not self.recipe.given(name):
                recipe = recipe.changed({name: value})
        return recipe


@cache
def _libraries() -> list[Library]:
    return defined_in(adapters.__name__, Library)


def subject_of(estimator: Any, settings: Mapping[str, Any], adapter: Adapter) -> Subject:
    """From a class or an object. The object itself is never fitted or changed."""
    kind = estimator if isinstance(estimator, type) else type(estimator)
    if not all(hasattr(kind, method) for method in ("fit", "predict")):
        name = getattr(estimator, "__name__", kind.__name__)
        raise InputError(f"{name} lacks fit or predict. Give an estimator class that has both.")
    try:
        recipe = Recipe(kind, {}) if estimator is kind else Recipe.of(estimator)
    except AttributeError as error:
        raise InputError(
            f"Cannot read the settings of this {kind.__name__}: {error}. Give the class, and the settings apart."
        ) from error
    try:
        recipe = recipe.changed({name: value for name, value in settings.items() if "__" not in name})
        # To reach into an inner estimator that was left out, it must first be spelled out.
        outers = {name.partition("__")[0] for name in settings if "__" in name}
        implied = Subject(recipe, adapter).base.settings
        recipe = recipe.changed({name: implied[name] for name in outers}).changed(settings)
        recipe.build()
    except Exception as error:
        raise InputError(
            f"Cannot make a {kind.__name__} with these settings; correct them. {error}"
        ) from error
    subject = Subject(recipe, adapter)
    for name in adapter.names.keys() - {"sample_weight"}:
        if not subject.accepts(name):
            raise InputError(
                f"{kind.__name__} has no setting {adapter.names[name]!r}. Correct the adapter's names."
            )
    return subject
