"""A finding, and the rules that make them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

from treelemma.audit.facts import Facts
from treelemma.impl.discovery import defined_in

# A fault is a model's breach of its own setting, or a wrong number that it reports. It never rests on the data.
Severity: TypeAlias = Literal["fault", "risk", "note"]


class Said(NamedTuple):
    severity: Severity
    headline: str
    message: str
    remedy: str
    features: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Finding:
    id: str  # The rule's.
    claim: str
    severity: Severity
    headline: str
    message: str
    remedy: str
    features: tuple[str, ...]


@dataclass(frozen=True)
class Rule:
    id: str
    claim: str
    leads: bool
    apply: Callable[[Facts], Iterable[Said]]


def rule(claim: str, *, leads: bool = False) -> Callable[[Callable[[Facts], Iterable[Said]]], Rule]:
    """Declare a rule in a module of `findings`. What one that `leads` finds is shown before all else."""
    return lambda apply: Rule(apply.__name__.replace("_", "-"), claim, leads, apply)


def all_rules() -> list[Rule]:
    return defined_in("treelemma.audit.findings", Rule)


def findings_of(facts: Facts) -> tuple[Finding, ...]:
    """What matters most comes first."""
    found = [(each, said) for each in all_rules() for said in each.apply(facts)]
    found.sort(key=lambda pair: (not pair[0].leads, get_args(Severity).index(pair[1].severity)))
    return tuple(Finding(id=each.id, claim=each.claim, **said._asdict()) for each, said in found)
