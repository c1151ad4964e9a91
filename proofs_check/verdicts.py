"""Turns findings into verdicts: a claim is proved only if all that it cites is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from treelemma.impl.progress import Progress
from treelemma.proofs_check.evidence import Evidence
from treelemma.proofs_check.examination import THOROUGH, Findings, examine
from treelemma.proofs_check.prover.joining import Query
from treelemma.proofs_check.workers import in_workers
from treelemma.spec import axioms
from treelemma.spec.catalogue import catalogue, claims_in
from treelemma.spec.errors import ClaimError
from treelemma.spec.language.claims import Claim, Kind
from treelemma.spec.language.dependencies import cited_by, with_foundations
from treelemma.spec.language.proofs import Induction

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


_Examined = tuple[Findings, list[NeighbourResult]]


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
    results = {axiom.id: _result(axiom, (Findings(), []), {}) for axiom in claims_in(axioms)}
    for claim in needed:
        results[claim.id] = _result(claim, examined[claim.id], results)
    return results


def cited_ids(claim: Claim) -> list[str]:
    """What its written proof and witnesses cite, whether or not they go through."""
    by_induction = [axioms.induction.id] * isinstance(claim.proof, Induction)
    return [*by_induction, *(cited.id for cited in cited_by(claim))]


def _examine_all(claims: list[Claim], effort: int) -> Iterator[tuple[str, _Examined]]:
    ours = [claim.id for claim in claims if claim.id in catalogue()]
    if len(ours) * effort >= WORTH_WORKERS:
        # A user's claims exist in this process only.
        yield from in_workers(partial(_examine_ours, effort=effort), ours)
        claims = [claim for claim in claims if claim.id not in catalogue()]
    for claim in claims:
        yield claim.id, _examine(claim, effort)


def _examine_ours(id: str, effort: int) -> tuple[str, _Examined]:
    return id, _examine(catalogue()[id], effort)


def _examine(claim: Claim, effort: int) -> _Examined:
    neighbours = []
    for neighbour in claim.neighbours:
        found = examine(claim.changed(neighbour), effort, one_witness_is_enough=True)
        is_rejected, witness = found.proved_from is None, found.witness
        if claim.kind == "empirical":  # Nothing proves these, so the simulation has to contradict it.
            is_rejected, witness = found.evidence[0].outcome == "conflict", found.evidence[0].witness
        neighbours.append(NeighbourResult(neighbour.says, is_rejected, witness))
    return examine(claim, effort), neighbours


def _result(claim: Claim, examined: _Examined, earlier: dict[str, ClaimResult]) -> ClaimResult:
    findings, neighbours = examined
    is_refuted = findings.refuted_from is not None
    cited = [
        earlier[id]
        for id in dict.fromkeys((findings.refuted_from if is_refuted else findings.proved_from) or [])
    ]
    reasons = [] if is_refuted else list(findings.doubts)
    reasons += [
        f"it cites {each.id}, which is {each.verdict}"
        for each in cited
        if each.verdict not in ("proved", "assumed")
    ]
    if not is_refuted:
        reasons += [
            f"its wrong neighbour “{each.says}” was accepted" for each in neighbours if not each.is_rejected
        ]
    verdict: Verdict
    if reasons:
        verdict = "undecided"
    elif is_refuted:
        verdict = "refuted"
    elif claim.kind == "axiom":
        verdict = "assumed"
    elif claim.kind == "empirical":
        verdict = "tested"
    else:
        verdict = "undecided" if findings.proved_from is None else "proved"
    assumed = {claim.id} if verdict == "assumed" else {axiom for each in cited for axiom in each.axioms}
    return ClaimResult(
        claim.id,
        claim.kind,
        verdict,
        tuple(sorted(assumed)),
        tuple(dict.fromkeys([*cited_ids(claim), *(each.id for each in cited)])),
        findings.witness if verdict == "refuted" else None,
        tuple(findings.evidence),
        tuple(reasons),
        tuple(neighbours),
        tuple(findings.queries),
    )
