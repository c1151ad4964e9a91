"""What can go wrong with a claim."""


class ClaimError(ValueError):
    """A statement, definition or proof that has no clear meaning. The message gives the cause."""


class TruthValueError(ClaimError, TypeError):
    """Python asked whether a term is true, as `and`, `or`, `not`, `if`, `min` and `max` do."""


class TooLarge(ClaimError):
    """A term is past a limit of size."""


class Inconsistency(RuntimeError):
    """A statement was both proved and refuted, so treelemma itself is at fault."""
