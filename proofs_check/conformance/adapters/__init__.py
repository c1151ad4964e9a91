"""Adapters, for the libraries that the laws know. To add one, decorate a function with `adapts` in any module here.

Scripts quote an adapter's functions, so these use only NumPy and the model. No module here imports its library
until it has one of its models in hand.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from treelemma.proofs_check.conformance.adapter import Adapter

FITTING = ("leaf-value", "best-split")
ON_THRESHOLDS = ("piecewise-constant", "saturation", "best-split", "monotone-recoding", "monotone-constraint")
UNBAGGED = dict.fromkeys(
    ("oob-prediction", "oob-undefined", "bootstrap-law"),
    "The estimator is not bagged, so it has no bootstrap.",
)
ALONE = UNBAGGED | {"vote-rule": "A single tree takes no vote."}
SQUARED_ONLY = dict.fromkeys(FITTING, "The law knows boosting on squared error only.")
CATEGORICAL = dict.fromkeys(
    ON_THRESHOLDS, "Some features are categories, which have no order and no thresholds."
)


@dataclass(frozen=True)
class LibraryAdapter:
    package: str
    classes: tuple[str, ...]  # As `inherits` takes them.
    adapt: Callable[[Any], Adapter]  # From an unfitted instance of one of those, or of a subclass.


def adapts(package: str, *classes: str) -> Callable[[Callable[[Any], Adapter]], LibraryAdapter]:
    return partial(LibraryAdapter, package, classes)


def ancestors(cls: type, package: str) -> set[str]:
    """The package's classes that this one is or descends from. By name, so that the package need not be imported."""
    return {each.__name__ for each in cls.__mro__ if f"{each.__module__}.".startswith(f"{package}.")}


def inherits(model: Any, package: str, *prefixes: str) -> bool:
    """By the start of a class's name, so that one word covers a classifier and its regressor."""
    return any(name.startswith(prefixes) for name in ancestors(type(model), package))


def altering(names: Iterable[str], laws: Iterable[str] = FITTING) -> dict[str, str]:
    """Exemptions on account of these settings, if there are any."""
    listed = ", ".join(sorted(names))
    return dict.fromkeys(laws, f"The law does not know how {listed} may change the fit.") if listed else {}
