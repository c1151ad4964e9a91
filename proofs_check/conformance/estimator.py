"""The estimator under test: how to make a fresh one, and all that the laws know of it."""

import inspect
import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from treelemma.impl.discovery import defined_in
from treelemma.impl.errors import InputError
from treelemma.proofs_check.conformance import adapters
from treelemma.proofs_check.conformance.adapter import Adapter, Task
from treelemma.proofs_check.conformance.adapters import LibraryAdapter, ancestors, inherits


@dataclass(frozen=True)
class EstimatorConfig:
    """A class and the settings given to it. As in scikit-learn, `outer__inner` names an inner estimator's."""

    cls: type
    settings: Mapping[str, Any]

    @staticmethod
    def of(estimator: Any) -> "EstimatorConfig":
        """The object's settings that are not the defaults, by `get_params` and by attributes."""
        cls: type = type(estimator)
        defaults, has_params = _parameters(cls)[0], hasattr(estimator, "get_params")
        values = {
            name: getattr(estimator, name) for name in defaults if not has_params or hasattr(estimator, name)
        }
        values |= estimator.get_params(deep=False) if has_params else {}
        changed = {name: value for name, value in values.items() if repr(value) != repr(defaults.get(name))}
        return EstimatorConfig(cls, changed)

    def build(self) -> Any:
        return self.cls(**deepcopy(dict(self.settings)))

    def accepts(self, name: str, *, vouched: bool) -> bool:
        """Whether there is such a setting. A constructor that takes any name is believed if an adapter vouches."""
        outer, _, inner = name.partition("__")
        if inner:
            return outer in self.settings and self.of(self.settings[outer]).accepts(inner, vouched=vouched)
        defaults, takes_any = _parameters(self.cls)
        return name in defaults or (takes_any and vouched)

    def value(self, name: str) -> Any:
        """The setting as given, or else its default."""
        outer, _, inner = name.partition("__")
        value = self.settings.get(outer, _parameters(self.cls)[0].get(outer))
        return self.of(value).value(inner) if inner else value

    def has(self, name: str) -> bool:
        """Whether the setting was given."""
        outer, _, inner = name.partition("__")
        return outer in self.settings and (not inner or self.of(self.settings[outer]).has(inner))

    def changed(self, changes: Mapping[str, Any]) -> "EstimatorConfig":
        settings = dict(self.settings)
        for name, value in changes.items():
            outer, _, inner = name.partition("__")
            settings[outer] = self.of(settings[outer]).changed({inner: value}).build() if inner else value
        return EstimatorConfig(self.cls, settings)

    def without(self, name: str) -> "EstimatorConfig":
        return EstimatorConfig(self.cls, {key: value for key, value in self.settings.items() if key != name})


@cache
def _parameters(cls: type) -> tuple[dict[str, Any], bool]:
    """The constructor's defaults, with those of the parents that it hands keywords to; and whether it takes any."""
    defaults: dict[str, Any] = {}
    takes_any = False
    for constructor in (vars(each)["__init__"] for each in cls.__mro__[:-1] if "__init__" in vars(each)):
        _, *declared = inspect.signature(constructor).parameters.values()
        named = (each for each in declared if each.kind not in {each.VAR_KEYWORD, each.VAR_POSITIONAL})
        defaults = {each.name: each.default for each in named} | defaults
        if not any(each.kind is each.VAR_KEYWORD for each in declared):
            break
        takes_any = True
    return defaults, takes_any


@dataclass(frozen=True)
class EstimatorUnderTest:
    config: EstimatorConfig  # As the user gave it.
    user_adapter: Adapter

    def adapter_for(self, model: Any) -> Adapter:
        """What applies may depend on the settings, so each trial asks anew."""
        offers = (each.adapt(model) for each in _libraries() if inherits(model, each.package, *each.classes))
        known = next(offers, None)
        if self.user_adapter.trees:  # They show no way for missing values, whatever the parent class takes.
            return self.user_adapter.over(replace(known or Adapter(), missing_values=False))
        if known is None and hasattr(model, "apply"):  # A leaf lookup, as in scikit-learn.
            known = Adapter(leaves=lambda model, X: model.apply(X))
        return self.user_adapter.over(known or Adapter())

    @cached_property
    def adapter(self) -> Adapter:
        return self.adapter_for(self.config.build())

    @cached_property
    def base(self) -> EstimatorConfig:
        return self.with_defaults(self.config, self.adapter.settings)

    @cached_property
    def task(self) -> Task | None:
        """An estimator that does not say gets classes, which serve as targets too."""
        cls, criterion = self.config.cls, self.adapter.criterion
        if self.adapter.task:
            return self.adapter.task
        mixins = ancestors(cls, "sklearn")
        if "ClassifierMixin" in mixins or hasattr(cls, "predict_proba") or criterion in {"gini", "entropy"}:
            return "classification"
        if "RegressorMixin" in mixins or criterion or cls.__name__.endswith("Regressor"):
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

    def setting(self, config: EstimatorConfig, name: str) -> Any:
        """The setting's value; None if the estimator has no such setting."""
        return config.value(self.own_name(name)) if self.accepts(name) else None

    def given(self, settings: Iterable[str]) -> dict[str, Any]:
        """Those of the settings that the user chose, with their values."""
        own = {name: self.own_name(name) for name in settings}
        return {name: self.config.value(own[name]) for name in own if self.config.has(own[name])}

    def changed(self, config: EstimatorConfig, settings: Mapping[str, Any]) -> EstimatorConfig:
        return config.changed({self.own_name(name): value for name, value in settings.items()})

    def with_defaults(self, config: EstimatorConfig, settings: Mapping[str, Any]) -> EstimatorConfig:
        """The config, with those of the adapter's settings that the estimator has and the user has not chosen."""
        for name, value in settings.items():
            if config.accepts(name, vouched=True) and not self.config.has(name):
                config = config.changed({name: value})
        return config


@cache
def _libraries() -> list[LibraryAdapter]:
    return defined_in(adapters.__name__, LibraryAdapter)


def under_test(given: Any, settings: Mapping[str, Any], adapter: Adapter) -> EstimatorUnderTest:
    """From a class or an object. The object itself is never fitted or changed."""
    cls = given if isinstance(given, type) else type(given)
    if not all(hasattr(cls, method) for method in ("fit", "predict")):
        name = getattr(given, "__name__", cls.__name__)
        raise InputError(f"{name} lacks fit or predict. Give an estimator class that has both.")
    try:
        config = EstimatorConfig(cls, {}) if given is cls else EstimatorConfig.of(given)
    except AttributeError as error:
        raise InputError(
            f"Cannot read the settings of this {cls.__name__}: {error}. Give the class, and the settings apart."
        ) from error
    try:
        config = config.changed({name: value for name, value in settings.items() if "__" not in name})
        # To reach into an inner estimator that was left out, it must first be spelled out.
        outers = {name.partition("__")[0] for name in settings if "__" in name}
        implied = EstimatorUnderTest(config, adapter).base.settings
        config = config.changed({name: implied[name] for name in outers}).changed(settings)
        config.build()
    except Exception as error:
        raise InputError(
            f"Cannot make a {cls.__name__} with these settings; correct them. {error}"
        ) from error
    estimator = EstimatorUnderTest(config, adapter)
    for name in adapter.names.keys() - {"sample_weight"}:
        if not estimator.accepts(name):
            raise InputError(
                f"{cls.__name__} has no setting {adapter.names[name]!r}. Correct the adapter's names."
            )
    return estimator
