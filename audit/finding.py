"""A finding, and the rules that make them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

from treelemma.audit.measurements import Measurements
from treelemma.impl.discovery import defined_in

# A fault is a model's breach of its own setting, or a wrong number that it reports. It never rests on the data.
Severity: TypeAlias = Literal["fault", "risk", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # The worst first.
# A finding follows if its claim, applied to what was measured, implies it. Of a fallacy, the refutation must.
ClaimRelation: TypeAlias = Literal["follows", "related"]


class Diagnostic(NamedTuple):
    """What a rule has to say."""

    severity: Severity
    headline: str
    message: str
    remedy: str
    features: tuple[str, ...] = ()
    breaks_hypothesis: bool = False  # If so, the claim is only related to this model.


@dataclass(frozen=True, kw_only=True)
class AuditFinding:
    id: str  # The rule's.
    claim: str
    claim_relation: ClaimRelation
    severity: Severity
    headline: str
    message: str
    remedy: str
    features: tuple[str, ...]


Check: TypeAlias = Callable[[Measurements], Iterable[Diagnostic]]


@dataclass(frozen=True)
class FindingRule:
    id: str
    claim: str
    claim_relation: ClaimRelation
    cites_fallacy: bool  # Stated here, as the catalogue is slow to load.
    leads: bool
    check: Check


def rule(
    claim: str, relation: ClaimRelation = "related", *, is_fallacy: bool = False, leads: bool = False
) -> Callable[[Check], FindingRule]:
    """Declare a rule in a module of `findings`. What one that `leads` finds is shown before all else."""
    return lambda check: FindingRule(
        check.__name__.replace("_", "-"), claim, relation, is_fallacy, leads, check
    )


def all_rules() -> list[FindingRule]:
    return defined_in("treelemma.audit.findings", FindingRule)


def findings_of(measured: Measurements) -> tuple[AuditFinding, ...]:
    """What matters most comes first."""
    found = [(each, diagnostic) for each in all_rules() for diagnostic in each.check(measured)]
    found.sort(key=lambda pair: (not pair[0].leads, SEVERITIES.index(pair[1].severity)))
    return tuple(_finding(*pair) for pair in found)


def _finding(source: FindingRule, diagnostic: Diagnostic) -> AuditFinding:
    fields = diagnostic._asdict()
    relation: ClaimRelation = "related" if fields.pop("breaks_hypothesis") else source.claim_relation
    return AuditFinding(id=source.id, claim=source.claim, claim_relation=relation, **fields)
