"""One claim with its verdict, laid out for a reader. The terminal, JSON and the site all draw on this."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from treelemma.proofs_check.verdicts import ClaimResult
from treelemma.spec.catalogue import catalogue
from treelemma.spec.language.claims import Claim
from treelemma.spec.language.notation import Notation, conjuncts
from treelemma.spec.language.operators import Computed, Defined, Fold, Operator
from treelemma.spec.language.proofs import Induction, Step
from treelemma.spec.language.terms import Term, subterms


@dataclass(frozen=True)
class ProofPart:
    title: str
    pattern: Term | None
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class ClaimPage:
    claim: Claim
    result: ClaimResult
    used_by: tuple[str, ...]

    @cached_property
    def notation(self) -> Notation:
        notation = self.claim.notation()
        for operator in self.definitions:
            notation.name_of(operator)
        return notation

    @property
    def conclusions(self) -> tuple[Term, ...]:
        return conjuncts(self.claim.then)

    @property
    def quantifier(self) -> str:
        return "measuring" if self.claim.kind == "empirical" else "for all"

    @property
    def variables(self) -> str:
        if self.claim.kind == "empirical":
            return ", ".join(each.name for each in self.claim.variables)
        by_sort: dict[str, list[str]] = {}
        for each in self.claim.variables:
            by_sort.setdefault(str(each.sort), []).append(self.notation.name_of(each))
        return "; ".join(f"{', '.join(names)}: {sort}" for sort, names in by_sort.items())

    @property
    def definitions(self) -> list[Operator]:
        """The operators that the statement mentions, and those that define them."""
        found: list[Operator] = []
        bodies = [*self.claim.given, self.claim.then]
        for body in bodies:
            for operator in [each for each in _operators_in(body) if each not in found]:
                found.append(operator)
                bodies += [value for _, value in equations_of(operator)]
        return found

    def signature(self, operator: Operator) -> str:
        return f"{self.notation.name_of(operator)}({', '.join(map(str, operator.variables))})"

    @property
    def proof_parts(self) -> list[ProofPart]:
        proof, counterexample = self.claim.proof, self.claim.counterexample
        if isinstance(proof, Induction):
            return [
                ProofPart(f"Induction on {proof.on}, case", case.pattern, case.steps)
                for case in proof.cases.values()
            ]
        if counterexample is not None and self.result.queries:
            return [ProofPart("At the witness", None, counterexample.proof)]
        return [ProofPart("", None, proof)] if proof else []

    @property
    def last_step(self) -> str:
        return (
            "the hypotheses hold and the conclusion fails" if self.claim.counterexample else "the statement"
        )

    @property
    def proof_note(self) -> str:
        """What stands in for steps, where the claim has none."""
        if self.claim.kind == "axiom":
            return "None: it is assumed."
        if self.claim.kind == "empirical":
            return "None: it is tested by simulation, which cannot prove it."
        settling = [each for each in self.result.evidence if each.outcome in ("proved", "refuted")]
        if not settling:
            return "None."
        if (settling[0].method, settling[0].outcome) == ("z3", "proved"):
            return f"The solver found one, for {settling[0].scope}."
        return f"Settled by evaluation: {settling[0].scope}."

    @property
    def axiom_names(self) -> str:
        return (
            ", ".join(id if id in catalogue() else f"{id} (yours)" for id in self.result.axioms)
            or "no axioms"
        )

    @property
    def witness_text(self) -> str:
        names = {each.name: self.notation.name_of(each) for each in self.claim.variables}
        return assignments(
            {names.get(name, name): value for name, value in (self.result.witness or {}).items()}
        )

    def verdict_text(self) -> Text:
        is_open = self.result.verdict == "undecided" and not self.result.has_conflict
        return Text(
            self.result.verdict,
            style="green" if self.result.is_as_claimed else "yellow" if is_open else "red",
        )

    def one_line(self) -> str:
        result = self.result
        if result.verdict == "undecided":
            return "; ".join(result.reasons)
        if result.verdict == "refuted":
            return self.witness_text + (f"; rests on {self.axiom_names}" if result.axioms else "")
        methods = dict.fromkeys(each.method for each in result.evidence)
        return ", ".join(methods) + (f"; rests on {self.axiom_names}" if result.verdict == "proved" else "")

    def statement_rows(self) -> Iterator[tuple[str, str]]:
        yield self.quantifier, self.variables
        yield "if", "\n".join(map(self.notation.text, self.claim.all_hypotheses))
        yield "then", "\n".join(map(self.notation.text, self.conclusions))

    def verdict_rows(self) -> Iterator[tuple[str, str]]:
        result = self.result
        yield "witness", self.witness_text
        yield "because", "\n".join(result.reasons)
        if result.verdict == "undecided" and self.claim.proof is None:
            yield "try citing", ", ".join(related_lemmas(self.claim))
        yield "see instead", self.claim.corrected_by.id if self.claim.corrected_by else ""
        if result.verdict == "proved" or result.axioms:
            yield "rests on", self.axiom_names
        for each in result.evidence:
            if each.scope not in result.reasons:
                yield each.method, f"{each.outcome}: {each.scope}"
        for neighbour in result.neighbours:
            witness = f" by {assignments(neighbour.witness)}" if neighbour.witness else ""
            yield "neighbour", f"“{neighbour.says}” is {neighbour.fate}{witness}"

    def summary(self, rows: list[tuple[str, str]] | None = None) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", width=13, justify="right")
        table.add_column(overflow="fold")
        for label, text in rows or [*self.statement_rows(), *self.verdict_rows()]:
            if text:
                table.add_row(label, Text(text))  # Brackets in a formula are no markup.
        heading = Text.assemble((self.claim.id, "bold"), f" ({self.claim.kind}): ", self.verdict_text())
        return Group(heading, *map(Text, filter(None, [self.claim.says])), table, "")

    def verdict_fields(self) -> dict[str, Any]:
        fields = {key: value for key, value in asdict(self.result).items() if key != "queries"}
        corrected = self.claim.corrected_by
        return {**fields, "says": self.claim.says, "corrected_by": corrected and corrected.id}


def _operators_in(*terms: Term) -> list[Operator]:
    found = (each.data for each in subterms(*terms) if isinstance(each.data, Defined | Fold | Computed))
    return sorted(dict.fromkeys(found), key=str)


def related_lemmas(claim: Claim) -> list[str]:
    """The catalogue's lemmas that speak most nearly of the same things."""

    def subjects(each: Claim) -> set[Any]:
        return set(_operators_in(*each.given, each.then))

    def likeness(other: Claim) -> float:
        return len(subjects(claim) & subjects(other)) / len(subjects(claim) | subjects(other) or {None})

    lemmas = [each for each in catalogue().values() if each.kind == "lemma" and likeness(each) >= 0.5]
    return [each.id for each in sorted(lemmas, key=likeness, reverse=True)[:6]]


def assignments(values: dict[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def equations_of(operator: Operator) -> list[tuple[Term, Term]]:
    """A definition, as pairs of a use and its value."""
    if isinstance(operator, Fold):
        others = operator.variables[1:]
        return [
            (Term("call", case.pattern, *others, data=operator), case.body)
            for case in operator.cases.values()
        ]
    return [(operator(*operator.variables), operator.body)] if isinstance(operator, Defined) else []


def justification(step: Step) -> list[str]:
    names = ("the induction hypothesis" if each.claim is None else each.claim.id for each in step.by)
    return list(dict.fromkeys(names))
