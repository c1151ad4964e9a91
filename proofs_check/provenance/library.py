"""A library of claims, from a file or from checked claims, and the rules that it must keep.

Each rule takes time in proportion to the claims and their links.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import networkx

from treelemma.impl.errors import InputError
from treelemma.spec.origins import ORIGINS

if TYPE_CHECKING:
    from treelemma.proofs_check.verdicts import ClaimResult
    from treelemma.spec.language.claims import Claim

MOST_CLAIMS = 2_000_000
SURROGATE = re.compile(r"[\ud800-\udfff]")  # JSON can spell one alone, though it is no character.


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    kind: str | None
    statement_origin: str | None
    proof_origin: str | None
    verdict: str | None
    depends_on: tuple[str, ...]
    written: Mapping[str, Any]  # As it was given, with any keys of the user's own.

    @property
    def needs_proof(self) -> bool:
        return self.kind not in WITHOUT_PROOF

    @property
    def sources(self) -> list[dict[str, Any]]:
        """A source counts as consulted only if it says so."""
        return [{"locator": "", "consulted": False, **source} for source in self.written.get("sources") or []]

    def as_json(self) -> dict[str, Any]:
        labels = dict.fromkeys(("kind", "statement_origin", "proof_origin"))
        return {
            "id": self.id,
            **labels,
            **self.written,
            "depends_on": list(self.depends_on),
            "sources": self.sources,
        }


def entry_of(claim: "Claim", result: "ClaimResult") -> Entry:
    labels = {
        name: getattr(claim, name) for name in ("id", "kind", "says", "statement_origin", "proof_origin")
    }
    sources = list(map(asdict, claim.sources))
    return _entry(
        {**labels, "verdict": result.verdict, "depends_on": list(result.depends_on), "sources": sources}, 0
    )


def entries_in(library: object) -> list[Entry]:
    claims = library.get("claims") if isinstance(library, Mapping) else None
    if not isinstance(claims, list) or not claims:
        raise InputError('A library is a JSON object whose key "claims" holds a list of one or more claims.')
    if len(claims) > MOST_CLAIMS:
        raise InputError(
            f"The library has {len(claims):,} claims, and the limit is {MOST_CLAIMS:,}. Split it."
        )
    return [_entry(written, place) for place, written in enumerate(claims)]


def _entry(written: Any, place: int) -> Entry:
    if not isinstance(written, Mapping) or not isinstance(written.get("id"), str) or not written["id"]:
        raise InputError(
            f'Claim number {place}, counting from 0, needs to be an object with an "id" that is text.'
        )

    def wrong(key: str, form: str) -> InputError:
        return InputError(f'In the claim {written["id"]!r}, "{key}" must be {form}.')

    def label(key: str) -> str | None:
        value = written.get(key)
        if value is not None and not isinstance(value, str):
            raise wrong(key, "text")
        return (value or "").strip().lower() or None

    def listed(key: str, kind: type, form: str) -> list[Any]:
        value = written.get(key)
        if value is not None and not (
            isinstance(value, list) and all(isinstance(each, kind) for each in value)
        ):
            raise wrong(key, form)
        return value or []

    for source in listed("sources", Mapping, "a list of objects with a citation, a locator and consulted"):
        if not isinstance(source.get("consulted", False), bool):
            raise wrong("consulted", "true or false")
    labels = label("kind"), label("statement_origin"), label("proof_origin"), label("verdict")
    depends_on = tuple(listed("depends_on", str, "a list of ids"))
    for id in written["id"], *depends_on:
        if SURROGATE.search(id):
            raise InputError(
                f"The id {id!r} holds half of a surrogate pair. Complete the pair, or delete it."
            )
    return Entry(written["id"], *labels, depends_on, written)


VERDICTS = ("proved", "tested", "refuted", "undecided", "assumed")
WITHOUT_PROOF = ("axiom", "definition")
MOST_NAMED = 8  # Of the claims on a cycle, in one message.


@dataclass(frozen=True, slots=True)
class LibraryProblem:
    claim: str
    rule: str
    message: str


class ClaimLibrary:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.graph = networkx.DiGraph()  # An edge runs from a claim to one that it depends on.
        self.graph.add_nodes_from(entry.id for entry in entries)
        self.graph.add_edges_from(
            (entry.id, cited) for entry in entries for cited in entry.depends_on if cited in self.graph
        )

    def used_by(self, id: str) -> list[str]:
        return list(self.graph.predecessors(id))

    def distances_from(self, id: str) -> dict[str, int]:
        """The fewest links to each claim that this one rests on."""
        distances: dict[str, int] = networkx.single_source_shortest_path_length(self.graph, id)
        del distances[id]
        return distances

    def problems(self) -> list[LibraryProblem]:
        return [
            LibraryProblem(claim, name, message)
            for name, rule in _RULES.items()
            for claim, message in rule(self)
        ]


_Rule = Callable[[ClaimLibrary], Iterator[tuple[str, str]]]
_RULES: dict[str, _Rule] = {}


def _rule(check: _Rule) -> _Rule:
    _RULES[check.__name__.replace("_", "-")] = check
    return check


@_rule
def repeated_id(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    for id, times in Counter(entry.id for entry in library.entries).items():
        if times > 1:
            yield id, f"{times} claims have this id. Give each its own."


@_rule
def dangling_id(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    for entry in library.entries:
        for cited in dict.fromkeys(entry.depends_on):
            if cited not in library.graph:
                yield entry.id, f"It depends on {cited}, which is not in the library."


@_rule
def cycle(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    graph = library.graph
    for tangle in networkx.strongly_connected_components(graph):
        first = min(tangle)
        if len(tangle) > 1 or graph.has_edge(first, first):
            # Every claim of a tangle depends on another of it, so a walk must come round.
            walk: dict[str, int] = {}
            here = first
            while here not in walk:
                walk[here] = len(walk)
                here = next(cited for cited in graph.successors(here) if cited in tangle)
            loop = list(walk)[walk[here] :]
            path = " → ".join([*loop[:MOST_NAMED], *(["…"] if len(loop) > MOST_NAMED else []), here])
            size = f" {len(tangle):,} claims depend on one another." if len(tangle) > 1 else ""
            yield here, f"It rests on itself: {path}.{size}"


@_rule
def missing_label(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    for entry in library.entries:
        if entry.kind is None:
            yield entry.id, "It has no kind."
        for key, label in (
            ("statement_origin", entry.statement_origin),
            ("proof_origin", entry.proof_origin),
        ):
            needs_none = label is None and key == "proof_origin" and not entry.needs_proof
            if label not in ORIGINS and not needs_none:
                found = f"has no {key}" if label is None else f"has the unknown {key} {label!r}"
                yield entry.id, f"It {found}. Use one of: {', '.join(ORIGINS)}."
        if entry.verdict not in (None, *VERDICTS):
            yield (
                entry.id,
                f"It has the unknown verdict {entry.verdict!r}. Use one of: {', '.join(VERDICTS)}.",
            )


@_rule
def unlocated_source(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    for entry in library.entries:
        if "literature-sourced" in (entry.statement_origin, entry.proof_origin) and not any(
            all(str(source.get(key) or "").strip() for key in ("citation", "locator"))
            for source in entry.sources
        ):
            yield entry.id, "It is literature-sourced, but no source has both a citation and a locator."


def _resting_on(library: ClaimLibrary, is_weak: Callable[[Entry], bool]) -> dict[str, str]:
    """For each claim that rests on a weak one, at any depth: the nearest, and the way there."""
    queue = [(entry.id, entry.id) for entry in library.entries if is_weak(entry)]
    found: dict[str, str] = {}
    for id, weak in queue:
        for user in library.graph.predecessors(id):
            if user not in found:
                found[user] = weak if id == weak else f"{weak} (through {id})"
                queue.append((user, weak))
    return found


@_rule
def rests_on_fallacy(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    def is_false(entry: Entry) -> bool:
        return entry.kind == "fallacy" or entry.verdict == "refuted"

    found = _resting_on(library, is_false)
    for entry in library.entries:
        if entry.id in found and entry.kind != "fallacy":
            yield entry.id, f"It rests on {found[entry.id]}, a fallacy or a refuted claim."


@_rule
def rests_on_undecided(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    for id, weak in _resting_on(library, lambda entry: entry.verdict == "undecided").items():
        yield id, f"It rests on {weak}, which is undecided."


@_rule
def proved_from_tested(library: ClaimLibrary) -> Iterator[tuple[str, str]]:
    found = _resting_on(library, lambda entry: entry.verdict == "tested" or entry.kind == "empirical")
    for entry in library.entries:
        if entry.id in found and entry.verdict == "proved":
            yield entry.id, f"It is marked proved, but rests on {found[entry.id]}, which is only tested."
