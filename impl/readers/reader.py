"""What a module of `readers` declares, under the name READER."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from treelemma.impl.ensemble.ensemble import Ensemble


@dataclass(frozen=True)
class Example:
    """What a table that is meant for the model shows of its columns."""

    category_columns: Sequence[str]
    # The distinct values of a feature's column, if they are all numbers.
    numbers: Callable[[str], set[float]] = lambda _: set()


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What a model does not say of itself, so that its user must."""

    rounds: Literal["best", "all"] | None = None  # Which trees of an early-stopped XGBoost model are meant.
    # Which of a LightGBM model's features were pandas categories in training: by name or place, or by a table.
    category_columns: Sequence[str | int] | None = None
    example: Example | None = None


NO_CHOICES = Choices()


@dataclass(frozen=True)
class Format:
    opening: bytes  # A regular expression that matches at the start of such a file, and of no other.
    read: Callable[[bytes, Choices], Ensemble]


@dataclass(frozen=True, kw_only=True)
class Reader:
    package: str  # It reads instances of this package's classes, and of their subclasses.
    read: Callable[[Any, Choices], Ensemble]
    formats: Mapping[str, Format] = field(default_factory=dict)  # By the name that users know.
