"""What an agreement between a reference model and the spec is, and how it is checked."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from hypothesis import strategies

from treelemma.proofs_check.trials.falsify import falsify

Case: TypeAlias = Mapping[str, Any]
# Given whether to be thorough: what the family of small cases is, and every case in it.
Enumeration: TypeAlias = Callable[[bool], tuple[str, Iterable[Case]]]


class Differs(Exception):
    """The model and the spec part ways."""

    def __init__(self, what: str, spec: object, model: object) -> None:
        super().__init__(f"{what} is {spec} by the spec, but {model} in the model")


@dataclass(frozen=True)
class AgreementResult:
    id: str
    statement: str
    outcome: Literal["agrees", "differs"]
    scope: str
    witness: str | None


@dataclass(frozen=True)
class Agreement:
    id: str
    statement: str
    compare: Callable[..., None]  # Takes a case's entries by name, and raises Differs.
    cases: strategies.SearchStrategy[Case]
    examples: int
    small: Enumeration | None

    def check(self, *, thorough: bool) -> AgreementResult:
        family, small = self.small(thorough) if self.small else ("", ())
        tried = 0

        def attempt(case: Case) -> str | None:
            nonlocal tried
            tried += 1
            try:
                self.compare(**case)
            except Exception as error:  # A crash on valid input is a difference too.
                given = ", ".join(f"{name} = {value}" for name, value in sorted(case.items()))
                return f"With {given}: {error if isinstance(error, Differs) else repr(error)}."
            return None

        if witness := next(filter(None, map(attempt, small)), None):
            return AgreementResult(self.id, self.statement, "differs", f"case {tried} of {family}", witness)
        enumerated = tried
        witness = falsify(self.cases, attempt, examples=self.examples * (10 if thorough else 1))
        scope = f"{tried - enumerated:,} generated cases"
        if enumerated:
            scope += f", and all {enumerated:,} {family}"
        return AgreementResult(self.id, self.statement, "differs" if witness else "agrees", scope, witness)


def agreement(
    id: str,
    statement: str,
    *,
    examples: int = 60,
    small: Enumeration | None = None,
    **arguments: strategies.SearchStrategy[Any],
) -> Callable[[Callable[..., None]], Agreement]:
    """Make an agreement of a comparison, with a strategy for each of its arguments."""
    return lambda compare: Agreement(
        id, statement, compare, strategies.fixed_dictionaries(arguments), examples, small
    )
