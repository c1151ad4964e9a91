"""How to make a fresh estimator."""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any


@dataclass(frozen=True)
class Recipe:
    """A class and the settings given to it. As in scikit-learn, `outer__inner` names an inner estimator's."""

    kind: type
    settings: Mapping[str, Any]

    @staticmethod
    def of(estimator: Any) -> "Recipe":
        """The object's settings that are not the defaults, by `get_params` and by attributes."""
        kind: type = type(estimator)
        defaults, tells = _parameters(kind)[0], hasattr(estimator, "get_params")
        values = {
            name: getattr(estimator, name) for name in defaults if not tells or hasattr(estimator, name)
        }
        values |= estimator.get_params(deep=False) if tells else {}
        changed = {name: value for name, value in values.items() if repr(value) != repr(defaults.get(name))}
        return Recipe(kind, changed)

    def build(self) -> Any:
        return self.kind(**deepcopy(dict(self.settings)))

    def accepts(self, name: str, *, vouched: bool) -> bool:
        """Whether there is such a setting. A constructor that takes any name is believed if an adapter vouches."""
        outer, _, inner = name.partition("__")
        if inner:
            return outer in self.settings and Recipe.of(self.settings[outer]).accepts(inner, vouched=vouched)
        defaults, takes_any = _parameters(self.kind)
        return name in defaults or (takes_any and vouched)

    def value(self, name: str) -> Any:
        """The setting as given, or else its default."""
        outer, _, inner = name.partition("__")
        value = self.settings.get(outer, _parameters(self.kind)[0].get(outer))
        return Recipe.of(value).value(inner) if inner else value

    def given(self, name: str) -> dict[str, Any]:
        """{name: value} if the setting was given, else nothing."""
        outer, _, inner = name.partition("__")
        if outer not in self.settings:
            return {}
        if not inner:
            return {name: self.settings[name]}
        within = Recipe.of(self.settings[outer]).given(inner)
        return {name: within[inner]} if within else {}

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        settings = dict(self.settings)
        for name, value in changes.items():
            outer, _, inner = name.partition("__")
            settings[outer] = Recipe.of(settings[outer]).changed({inner: value}).build() if inner else value
        return Recipe(self.kind, settings)

    def without(self, name: str) -> "Recipe":
        return Recipe(self.kind, {other: value for other, value in self.settings.items() if other != name})


@cache
def _parameters(kind: type) -> tuple[dict[str, Any], bool]:
    """The constructor's defaults, with those of the parents that it hands keywords to; and whether it takes any."""
    defaults: dict[str, Any] = {}
    takes_any = False
    for constructor in (vars(each)["__init__"] for each in kind.__mro__[:-1] if "__init__" in vars(each)):
        _, *declared = inspect.signature(constructor).parameters.values()
        named = (each for each in declared if each.kind not in {each.VAR_KEYWORD, each.VAR_POSITIONAL})
        defaults = {each.name: each.default for each in named} | defaults
        if not any(each.kind is each.VAR_KEYWORD for each in declared):
            break
        takes_any = True
    return defaults, takes_any
