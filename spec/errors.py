"""The error for a claim that is not well formed."""


class ClaimError(ValueError):
    """A statement, definition or proof that has no clear meaning. The message gives the cause."""
