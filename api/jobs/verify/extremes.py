"""The queries `max` and `min`: how high or low a prediction can go."""

from dataclasses import dataclass

from treelemma.document import Document, Note, Numbers, Section, TextTable
from treelemma.impl.search.extremes import extreme
from treelemma.jobs.verify.question import PredictionOptions, Question, VerifyQuery
from treelemma.jobs.verify.report import REASONS, NamedRow, VerifyReport, in_full, rounded

SENSES = {"max": 1, "min": -1}


@dataclass(frozen=True, kw_only=True)
class ExtremeReport(VerifyReport):
    """If proved, only the allowance for rounding parts the bounds."""

    of: str
    lower: float
    upper: float
    witness: NamedRow
    prediction: float  # At the witness.

    def document(self) -> Document:
        name, way, side = ("maximum", "high", "above") if self.query == "max" else ("minimum", "low", "below")
        low, high = rounded(self.lower, "down"), rounded(self.upper, "up")
        bounds, note = f"lies from {low} to {high}", ""
        if self.lower == self.upper:
            low = high = in_full(self.lower)
            bounds = f"is {low}"
        elif self.verdict == "proved":
            note = "The search is complete. The gap allows for rounding in the library's arithmetic."
        answer = f"It is never {side} {high if self.query == 'max' else low}. Its {name} {bounds}."
        if self.verdict == "undecided":
            answer += f" {REASONS['time']}"
        rows = [[feature, in_full(value)] for feature, value in self.witness.items()]
        witness = Section(
            f"A witness, which gives {self.prediction:.7g}", [TextTable(["feature", Numbers("value")], rows)]
        )
        question = f"How {way} can {self.of} go, for the inputs described below?"
        return self._document(f"The {name} of {self.of}", question, answer, [Note(note), witness])


def run(question: Question, options: PredictionOptions) -> ExtremeReport:
    target, called = question.target_of(options.get("output"), options.get("raw", False))
    space, clock = question.start(raw=target.raw)
    found = extreme(space, SENSES[question.query], target=target, domain=question.domain, clock=clock)
    question.comparison.on(found.row[None])
    return ExtremeReport(
        **question.report_fields(),
        verdict="proved" if found.is_complete else "undecided",
        of=called,
        lower=found.lower,
        upper=found.upper,
        witness=question.named(found.row),
        prediction=found.value,
    )


QUERY = VerifyQuery(tuple(SENSES), PredictionOptions, run)
