"""A claim's bound at given values."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from treelemma.claim_files import known
from treelemma.document import Blocks, Document, Facts, Figure, Formula, Text, cite, strong
from treelemma.impl.errors import InputError
from treelemma.proofs_check.bounds.decimals import Enclosure, Number, exact_number
from treelemma.proofs_check.bounds.evaluating import (
    MOST_DIGITS,
    BoundResult,
    choose_clause,
    evaluate_bound,
    read_values,
    variable_named,
)
from treelemma.proofs_check.bounds.planning import Plan, plan
from treelemma.report import Report
from treelemma.spec.language import REAL, Claim, Term
from treelemma.spec.language.values import Value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


RELATIONS = {"<": "is below", "≤": "is at most", ">": "is above", "≥": "is at least", "=": "is"}


@dataclass(frozen=True)
class BoundReport(BoundResult, Report):
    claim: str
    says: str
    solve: Plan | None

    def json_fields(self) -> dict[str, Any]:
        sharper = self.sharper and {"claim": self.sharper[0], **asdict(self.sharper[1])}
        return {**asdict(self), "sharper": sharper}

    def document(self) -> Document:
        claim = known(self.claim)
        named = {each.name: each for each in claim.variables}
        clause = choose_clause(claim, {named[name] for name in self.values})
        at = ", ".join(f"{name} = {value}" for name, value in self.values.items())
        if self.solve:
            question = f"How large must {self.solve.name} be, for the bound to be at most {self.solve.risk}?"
        else:
            question = f"What does it give at {at}?" if at else "What number does it give?"
        figures: list[tuple[Text, Text]] = [
            ("bound", _between(self.bound)),
            ("exact", _between(self.exact) if self.exact else f"not computed: {self.why_no_exact}"),
            ("bound / exact", _between(self.ratio, " ") if self.ratio else ""),
        ]
        if self.sharper:
            figures.append((cite(self.sharper[0]), _between(self.sharper[1])))
        statement = Blocks([Formula(clause, claim.notation())])
        return Document(
            title=f"The bound of {self.claim}",
            question=["The claim ", cite(self.claim), f" says: “{self.says}” ", question],
            answer=self._answer(clause.kind),
            body=[
                Facts(
                    [("statement", statement), ("at", at), ("assuming", "\n".join(self.assumed)), *figures]
                ),
                *self._figure(claim, clause),
            ],
        )

    def _answer(self, relation: str) -> Text:
        proviso = " This rests on the hypotheses that are listed as assumed." if self.assumed else ""
        if plan := self.solve:
            by_tail = (
                ""
                if plan.exact is None
                else f" By the exact tail and the union bound, {plan.exact:,} is enough."
            )
            return [
                "By the lemma, ",
                strong(f"{plan.name} = {plan.lemma:,}"),
                " is enough.",
                by_tail,
                proviso,
            ]
        exact = ""
        if self.exact and relation != "=":
            exact = f" Its exact value is {self.exact.in_words(4)}."
            if self.ratio and Decimal(self.ratio.lower) > 0:
                exact += f" The bound is {self.ratio.in_words(3)} times that."
        said = f"By the claim, the left side of the statement {RELATIONS[relation]} "
        return [said, strong(self.bound.in_words(4)), ".", exact, proviso]

    def _figure(self, claim: Claim, clause: Term) -> list[Figure]:
        """Along what was solved for; or else a count, since it is by growing counts that these bounds fall."""
        try:
            values = read_values(claim, self.values)
        except InputError:  # A value so long that it is shown rounded.
            return []
        varied = [each for each in values if each in clause.free and 0 < abs(values[each]) < 10**30]
        if not varied or Decimal(self.bound.lower) < -(10**100):  # No axis holds that.
            return []
        wanted = self.solve.name if self.solve else "n"
        over = min(varied, key=lambda each: (each.name != wanted, each.sort == REAL, each.name))
        caption = f"The other values stay as given. The dotted line marks {over} = {self.values[over.name]}."
        return [Figure(partial(_draw, claim, values, over), f"The bound as {over} varies", caption)]


def _draw(claim: Claim, values: dict[Term, Value], over: Term, axes: "Axes") -> None:
    places = {values[over] * Fraction(step, 8) for step in range(1, 13)}
    curves: dict[str, dict[float, Decimal]] = {}
    for place in sorted(places if over.sort == REAL else {Fraction(round(each)) for each in places}):
        with suppress(InputError):  # The claim says nothing where a hypothesis fails.
            found = evaluate_bound(claim, {**values, over: place}, 4)
            label, sharper = found.sharper or ("", None)
            for name, height in (
                ("bound", found.bound),
                ("exact", found.ratio and found.exact),
                (label, sharper),
            ):
                if height:
                    curves.setdefault(name, {})[float(place)] = Decimal(height.upper)
    heights = [height for curve in curves.values() for height in curve.values()]
    # Such values as 1e-5000 are no floats, so the logarithms are taken here and not by the axis.
    exponents = [height.adjusted() for height in heights if height]
    is_logarithmic = (
        bool(exponents) and min(heights) > 0 and max(max(exponents), 0) - min(min(exponents), 0) > 3
    )
    for (name, curve), style in zip(curves.items(), ("o--", ".-", ".:"), strict=False):
        points = {x: float(y.log10() if is_logarithmic else y) for x, y in curve.items()}
        axes.plot(list(points), list(points.values()), style, label=name, markersize=5)
    axes.axvline(float(values[over]), color="grey", linestyle=":")
    axes.set(xlabel=over.name)
    if is_logarithmic:
        axes.locator_params(axis="y", integer=True)
        axes.yaxis.set_major_formatter(lambda exponent, _: f"1e{exponent:.0f}")
    axes.legend()


def _between(enclosure: Enclosure, gap: str = "\n  ") -> str:
    return (
        enclosure.lower
        if enclosure.lower == enclosure.upper
        else f"from {enclosure.lower}{gap}to {enclosure.upper}"
    )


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
        raise InputError('`solve=` and `risk=` go together, as in `solve="n"` `risk=0.01`.')
    numbers, planned = read_values(claim, values), None
    if solve is not None and risk is not None:
        unknown = variable_named(claim, solve)
        planned = plan(claim, numbers, unknown, exact_number("risk", risk))
        numbers[unknown] = planned.lemma
    result = evaluate_bound(claim, numbers, digits)
    return BoundReport(**vars(result), claim=claim.id, says=claim.says, solve=planned)
