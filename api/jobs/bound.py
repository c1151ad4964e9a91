"""A claim's bound at given values."""

from dataclasses import asdict, dataclass
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from treelemma.claim_files import known
from treelemma.impl.errors import InputError
from treelemma.proofs_check.bounds.decimals import Enclosure, Number, exact_number
from treelemma.proofs_check.bounds.evaluating import (
    MOST_DIGITS,
    BoundResult,
    evaluate_bound,
    read_values,
    variable_named,
)
from treelemma.proofs_check.bounds.planning import Plan, plan
from treelemma.report import Report


@dataclass(frozen=True)
class BoundReport(BoundResult, Report):
    claim: str
    says: str
    solve: Plan | None

    def json_fields(self) -> dict[str, Any]:
        sharper = self.sharper and {"claim": self.sharper[0], **asdict(self.sharper[1])}
        return {**asdict(self), "sharper": sharper}

    def __rich__(self) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", justify="right", no_wrap=True)
        table.add_column(overflow="fold")
        if self.solve:
            table.add_row(f"least {self.solve.name}", f"for a risk of {self.solve.risk}")
            table.add_row("by the lemma", Text(f"{self.solve.lemma:,}", style="bold"))
            if self.solve.exact is not None:
                table.add_row(
                    "by the exact tail",
                    Text.assemble((f"{self.solve.exact:,}", "bold"), " (with the union bound)"),
                )
        table.add_row("statement", self.clause)
        table.add_row(
            "at", ", ".join(f"{name} = {value}" for name, value in self.values.items()) or "no values"
        )
        table.add_row("bound", _between(self.bound))
        table.add_row("exact", _between(self.exact) if self.exact else f"not computed: {self.why_no_exact}")
        if self.ratio:
            table.add_row("bound / exact", _between(self.ratio, " "))
        if self.sharper:
            table.add_row(self.sharper[0], _between(self.sharper[1]))
        if self.assumed:
            table.add_row("assuming", "\n".join(self.assumed))
        return Group(Text(self.claim, style="bold"), self.says, table)


def _between(enclosure: Enclosure, gap: str = "\n") -> str:
    if enclosure.lower == enclosure.upper:
        return enclosure.lower
    return f"from {enclosure.lower}{gap}{'  to' if gap != ' ' else 'to'} {enclosure.upper}"


def bound(
    id: str, /, *, digits: int = 50, solve: str | None = None, risk: Number | None = None, **values: Number
) -> BoundReport:
    """Enclose a catalogue claim's bound, and the quantity that it bounds, at these values of its variables.

    With `solve` and `risk`, first find the least value of that variable at which the bound is at most the risk.
    """
    claim = known(id)
    if not isinstance(digits, int) or not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"Cannot give {digits} digits. Ask for 1 to {MOST_DIGITS:,}.")
    if (solve is None) != (risk is None):
        raise InputError("--solve and --risk go together, as in --solve n --risk 0.01.")
    numbers, planned = read_values(claim, values), None
    if solve is not None and risk is not None:
        unknown = variable_named(claim, solve)
        planned = plan(claim, numbers, unknown, exact_number("risk", risk))
        numbers[unknown] = planned.lemma
    result = evaluate_bound(claim, numbers, digits)
    return BoundReport(**vars(result), claim=claim.id, says=claim.says, solve=planned)
