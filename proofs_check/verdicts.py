"""Turns examinations into verdicts. A claim is proved only by a Theorem of its statement that assumes axioms alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from treelemma.impl.progress import Progress
from treelemma.impl.workers import in_workers
from treelemma.proofs_check.evidence import Evidence, Sides
from treelemma.proofs_check.examination import THOROUGH, Examination, examine, trials_of
from treelemma.proofs_check.kernel import rules
from treelemma.proofs_check.kernel.rules import Theorem
from treelemma.proofs_check.tactics.steps import Query
from treelemma.spec import axioms
from treelemma.spec.catalogue import catalogue, claims_in
from treelemma.spec.errors import ClaimError, Inconsistency
from treelemma.spec.language.claims import Claim, Kind
from treelemma.spec.language.dependencies import cited_by, with_foundations
from treelemma.spec.language.proofs import Induction
from treelemma.spec.language.terms import Term

Verdict = Literal["proved", "tested", "refuted", "undecided", "assumed"]

EXPECTED: dict[Kind, Verdict] = {
    "axiom": "assumed",
    "lemma": "proved",
    "example": "proved",
    "fallacy": "refuted",
    "empirical": "tested",
}
WORTH_WORKERS = 60  # Below this many claims, starting other processes costs more than it saves.


@dataclass(frozen=True)
class NeighbourResult:
    says: str
    is_rejected: bool
    witness: dict[str, str] | None
    sides: tuple[Sides, ...]

    @property
    def fate(self) -> str:
        """With no witness, it is not known to be false."""
        return "accepted" if not self.is_rejected else "not proved" if self.witness is None else "rejected"


@dataclass(frozen=True)
class ClaimResult:
    id: str
    kind: Kind
    verdict: Verdict
    axioms: tuple[str, ...]  # All that the verdict rests on, however deep.
    depends_on: tuple[str, ...]  # What it cites directly.
    witness: dict[str, str] | None
    sides: tuple[Sides, ...]  # The comparisons that make it false at the witness.
    evidence: tuple[Evidence, ...]
    reasons: tuple[str, ...]  # Why it is undecided.
    neighbours: tuple[NeighbourResult, ...]
    queries: tuple[Query, ...]

    @property
    def is_as_claimed(self) -> bool:
        return self.verdict == EXPECTED[self.kind] and not self.has_conflict

    @property
    def has_conflict(self) -> bool:
        """Whether the reference implementation broke it, or its wrong neighbour was accepted."""
        return any(each.outcome == "conflict" for each in self.evidence) or not all(
            neighbour.is_rejected for neighbour in self.neighbours
        )


_Examined = tuple[Examination, list[NeighbourResult]]


def settle(
    claims: Sequence[Claim], *, thorough: bool = False, progress: Progress | None = None
) -> dict[str, ClaimResult]:
    """Results for these claims and for all that they rest on, by id."""
    needed = list(with_foundations(list(claims)))
    by_id = dict(catalogue())
    for claim in needed:
        if by_id.setdefault(claim.id, claim) is not claim:
            raise ClaimError(f"Two different claims have the id {claim.id}. Rename one.")
    examined: dict[str, _Examined] = {}
    for id, found in _examine_all(needed, THOROUGH if thorough else 1):
        examined[id] = found
        if progress:
            progress(id, len(examined), len(needed))
    # A proof that the solver found may cite any of our axioms.
    ledger = _Ledger(by_id)
    for axiom in claims_in(axioms):
        ledger.enter(axiom, *examined.get(axiom.id, (Examination(), [])))
    for claim in needed:
        ledger.enter(claim, *examined[claim.id])
    return ledger.results


def cited_ids(claim: Claim) -> list[str]:
    """What its written proof and witnesses cite, whether or not they go through."""
    by_induction = [axioms.induction.id] if isinstance(claim.proof, Induction) else []
    return [*by_induction, *(cited.id for cited in cited_by(claim))]


def _examine_all(claims: list[Claim], effort: int) -> Iterator[tuple[str, _Examined]]:
    # A user's claims exist in this process only, and so do theorems: workers run the trials and the neighbours.
    ours = [claim.id for claim in claims if claim.id in catalogue()]
    if len(ours) * effort >= WORTH_WORKERS:
        for (tried, neighbours), id in zip(
            in_workers(partial(_try_ours, effort=effort), ours), ours, strict=True
        ):
            yield id, (examine(catalogue()[id], effort, tried=tried), neighbours)
        claims = [claim for claim in claims if claim.id not in catalogue()]
    for claim in claims:
        yield claim.id, (examine(claim, effort), _neighbours(claim, effort))


def _try_ours(id: str, effort: int) -> tuple[list[Evidence] | None, list[NeighbourResult]]:
    claim = catalogue()[id]
    return None if claim.kind == "fallacy" else trials_of(claim, effort), _neighbours(claim, effort)


def _neighbours(claim: Claim, effort: int) -> list[NeighbourResult]:
    neighbours = []
    for neighbour in claim.neighbours:
        changed = claim.changed(neighbour)
        found = examine(changed, effort, one_witness_is_enough=True)
        is_rejected, witness = found.theorem is None, found.witness
        if found.refutation and {id for id, _ in found.refutation.assumptions} - {
            each.id for each in claims_in(axioms)
        }:
            witness = None  # It rests on lemmas whose own verdicts are not known here.
        if claim.kind == "empirical":  # Nothing proves these, so the simulation has to contradict it.
            is_rejected, witness = found.evidence[0].outcome == "conflict", found.evidence[0].witness
        neighbours.append(
            NeighbourResult(neighbour.says, is_rejected, witness, found.sides if witness else ())
        )
    return neighbours


class _Ledger:
    """The results so far, and the theorems of those that are proved. A claim is entered after all that it cites."""

    def __init__(self, claims: Mapping[str, Claim]) -> None:
        self._claims = claims
        self._theorems: dict[str, Theorem] = {}
        self.results: dict[str, ClaimResult] = {}

    def enter(self, claim: Claim, examination: Examination, neighbours: list[NeighbourResult]) -> None:
        theorem, example, refutation = map(
            self._joined, (examination.theorem, examination.example, examination.refutation)
        )
        is_refuted = examination.witness is not None
        if (
            is_refuted
            and theorem
            and self._rests_on_ours(theorem)
            and (not refutation or self._rests_on_ours(refutation))
        ):
            raise Inconsistency(
                f"{claim.id} was both proved and refuted, at {examination.witness}. "
                "Trust no verdict of this run, and please report the claim."
            )
        relied_on = [each for each in ([refutation] if is_refuted else [theorem, example]) if each]
        assumed = sorted(
            {assumption for each in relied_on for assumption in each.assumptions}, key=lambda each: each[0]
        )
        reasons = [] if is_refuted else list(examination.doubts)
        reasons += [
            f"it cites {id}, which is {self.results[id].verdict}"
            for id, statement in assumed
            if not self._is_axiom(id, statement)
        ]
        if is_refuted and theorem and self._rests_on_ours(theorem):
            reasons.append("it is proved too, so something that its counterexample cites is false")
        if not is_refuted:
            reasons += [
                f"its wrong neighbour “{each.says}” was accepted"
                for each in neighbours
                if not each.is_rejected
            ]
        verdict: Verdict = "undecided"
        if not reasons:
            if is_refuted:
                verdict = "refuted"
            elif claim.kind in ("axiom", "empirical"):
                verdict = EXPECTED[claim.kind]
            elif theorem and theorem.proves(claim.statement):
                verdict, self._theorems[claim.id] = "proved", theorem
        unjoined = (examination.refutation,) if is_refuted else (examination.theorem, examination.example)
        used = sorted({id for each in unjoined if each for id, _ in each.assumptions})
        self.results[claim.id] = ClaimResult(
            claim.id,
            claim.kind,
            verdict,
            (claim.id,)
            if verdict == "assumed"
            else tuple(id for id, each in assumed if self._is_axiom(id, each)),
            tuple(dict.fromkeys([*cited_ids(claim), *used])),
            examination.witness if verdict == "refuted" else None,
            examination.sides if verdict == "refuted" else (),
            tuple(examination.evidence),
            tuple(reasons),
            tuple(neighbours),
            tuple(examination.queries),
        )

    def _joined(self, theorem: Theorem | None) -> Theorem | None:
        """With the proved lemmas' own theorems in place of the assumption of them."""
        if theorem is None:
            return None
        for id in {id for id, _ in theorem.assumptions} & self._theorems.keys():
            theorem = rules.join(theorem, id, self._theorems[id])
        return theorem

    def _is_axiom(self, id: str, statement: Term) -> bool:
        return self.results[id].verdict == "assumed" and self._claims[id].statement is statement

    def _rests_on_ours(self, theorem: Theorem) -> bool:
        """A user's axiom, or a lemma that is not proved, may be false. Then the fault is not ours."""
        return all(
            self._is_axiom(id, statement) and id in catalogue() for id, statement in theorem.assumptions
        )
