"""The inputs that a verdict covers, in the user's terms."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Limits:
    ranges: dict[str, list[float | None]] = field(default_factory=dict)  # None stands for an open end.
    categories: dict[str, list[str]] = field(default_factory=dict)
    missing: bool
