"""How long work reports on itself."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]  # What is being done, how much of it, and out of what.


def silent(label: str, done: int, total: int) -> None:
    """Progress that goes nowhere."""
