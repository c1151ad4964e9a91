"""Sorts: the kinds of value that a variable can stand for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sort:
    name: str
    outcome: "Sort | None" = None  # Of a probability law: the sort of what it draws.
    has_equality: bool = True  # False where one value can be written in two ways.

    def __str__(self) -> str:
        return self.name if self.outcome is None else f"law of a random {self.outcome}"

    @property
    def is_number(self) -> bool:
        return self in _NUMBERS

    @property
    def is_generic(self) -> bool:
        return self == OUTCOME or (self.outcome is not None and self.outcome.is_generic)

    def fits(self, wanted: "Sort") -> bool:
        """Whether every value of this sort is one of the wanted sort."""
        if self.is_number and wanted.is_number:
            return _NUMBERS.index(self) <= _NUMBERS.index(wanted)
        return self == wanted

    def with_outcome(self, outcome: "Sort") -> "Sort":
        """This sort, with OUTCOME read as the given one."""
        if self == OUTCOME:
            return outcome
        return self if self.outcome is None else law_of(self.outcome.with_outcome(outcome))


NATURAL = Sort("natural number")
INTEGER = Sort("integer")
REAL = Sort("real number")
TRUTH = Sort("truth value")
_NUMBERS = (NATURAL, INTEGER, REAL)

# Stands for any one sort, so that a claim about expectations holds whatever is drawn.
OUTCOME = Sort("outcome")


def law_of(outcome: Sort) -> Sort:
    return Sort("law", outcome)


def widest(*sorts: Sort) -> Sort:
    """The least sort of number that holds all of these."""
    return max(sorts, key=_NUMBERS.index)
