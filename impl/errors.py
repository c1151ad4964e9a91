"""The error for input that cannot be used."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input, or input past a stated limit. The message gives the cause and the remedy.

    It names an option by its keyword, as `max_seconds=` or `rounds="best"`; the command line respells that as a flag.
    """


def did_you_mean(wanted: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest names, with a space after it; or nothing, if none is near."""
    near = get_close_matches(wanted, list(known), n=3)
    return f"Did you mean {' or '.join(near)}? " if near else ""
