"""A library's graph, and the rules that it must keep. Each takes time in proportion to the claims and links."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import networkx

from treelemma.proofs_check.provenance.entries import Entry
from treelemma.spec.origins import ORIGINS

VERDICTS = ("proved", "tested", "refuted", "undecided", "assumed")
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
