"""What a module of `readers` declares, under the name READER."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from treelemma.impl.libraries.ensemble import Ensemble


@dataclass(frozen=True)
class Format:
    opening: bytes  # A regular expression that matches at the start of such a file, and of no other.
    read: Callable[[bytes], Ensemble]


@dataclass(frozen=True, kw_only=True)
class Reader:
    package: str  # It reads instances of this package's classes, and of their subclasses.
    read: Callable[[Any], Ensemble]
    formats: Mapping[str, Format] = field(default_factory=dict)  # By the name that users know.
