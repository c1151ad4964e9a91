"""How to make an estimator: as a fresh object, and as source code."""

import inspect
import math
import sys
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Recipe:
    """A class and the settings given to it. As in scikit-learn, `outer__inner` names an inner estimator's."""

    kind: type
    settings: Mapping[str, Any]

    @staticmethod
    def of(estimator: Any) -> "Recipe":
        """The object's settings that are not the defaults, by `get_params` or else by attributes."""
        declared = inspect.signature(type(estimator)).parameters
        defaults = {name: parameter.default for name, parameter in declared.items()}
        if hasattr(estimator, "get_params"):
            values = estimator.get_params(deep=False)
        else:
            values = {name: getattr(estimator, name) for name in declared}
        changed = {name: value for name, value in values.items() if repr(value) != repr(defaults.get(name))}
        return Recipe(type(estimator), changed)

    def build(self) -> Any:
        return self.kind(**deepcopy(dict(self.settings)))

    def accepts(self, name: str) -> bool:
        """Whether there is such a setting."""
        if hasattr(self.kind, "get_params"):
            return name in self.build().get_params()
        return name in inspect.signature(self.kind).parameters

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

    def source(self, imports: set[str]) -> str:
        """The call that makes the estimator. The import statements that it needs are added to `imports`."""
        arguments = (f"{name}={_source(value, imports)}" for name, value in self.settings.items())
        return f"{_imported(self.kind, imports)}({', '.join(arguments)})"

    def __str__(self) -> str:
        return self.source(set())


def _source(value: Any, imports: set[str]) -> str:
    if inspect.isclass(value) or inspect.isfunction(value):
        return _imported(value, imports)
    if hasattr(value, "get_params"):
        return Recipe.of(value).source(imports)
    match value:
        case np.ndarray() | np.generic():
            return _source(value.tolist(), imports)
        case float() if not math.isfinite(value):
            return f"float('{value}')"
        case list() | tuple():
            inside = ", ".join(_source(entry, imports) for entry in value)
            return f"[{inside}]" if isinstance(value, list) else f"({inside}{',' * (len(value) == 1)})"
    return repr(value)


def _imported(named: Any, imports: set[str]) -> str:
    """The name, imported from the outermost package that offers it."""
    name: str = named.__name__
    packages = accumulate(named.__module__.split("."), "{}.{}".format)
    home = next(
        (each for each in packages if getattr(sys.modules.get(each), name, None) is named), "__main__"
    )
    imports.add(f"# Define {name!r} here." if home == "__main__" else f"from {home} import {name}")
    return name
