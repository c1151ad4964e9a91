"""The error for input that cannot be used."""


class InputError(ValueError):
    """Bad input, or input past a stated limit. The message gives the cause and the remedy."""
