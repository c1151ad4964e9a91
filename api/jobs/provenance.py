"""Checking where a library's claims came from and what they rest on."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from treelemma.impl.errors import InputError, did_you_mean
from treelemma.impl.progress import Progress
from treelemma.impl.wording import counted
from treelemma.output_files import FileKind, write_whole
from treelemma.proofs_check.provenance.entries import entries_in, entry_of
from treelemma.proofs_check.provenance.exports import as_dot, as_prov_json
from treelemma.proofs_check.provenance.rules import Library, Problem
from treelemma.report import SCHEMA_VERSION, Report

if TYPE_CHECKING:
    from treelemma.claim_files import Claims

LARGEST_FILE = 2**30
MOST_SHOWN = 20  # Of one rule's problems, or of one claim's foundations. JSON has them all.
GRAPH = FileKind("a graph", r"digraph claims \{\n  rankdir=LR;\n")
PROV_JSON = FileKind("a PROV-JSON file", r'\{\s*"prefix":\s*\{[^}]*"urn:treelemma:claim:"')


@dataclass(frozen=True)
class Foundations:
    claim: str
    distances: dict[str, int]
    axioms: list[str]


@dataclass(frozen=True)
class ProvenanceReport(Report):
    library: Library
    problems: tuple[Problem, ...]
    foundations: Foundations | None

    @property
    def exit_code(self) -> int:
        return int(bool(self.problems))

    def json_fields(self) -> dict[str, Any]:
        return {
            "claims": [
                {**entry.as_json(), "used_by": self.library.used_by(entry.id)}
                for entry in self.library.entries
            ],
            "problems": [
                {"claim": each.claim, "rule": each.rule, "message": each.message} for each in self.problems
            ],
            "foundations": self.foundations and asdict(self.foundations),
        }

    def write_dot(self, path: str | os.PathLike[str]) -> None:
        """Write the dependency graph for Graphviz."""
        write_whole(path, as_dot(self.library), GRAPH)

    def write_prov(self, path: str | os.PathLike[str]) -> None:
        """Write the library as W3C PROV-JSON."""
        write_whole(path, as_prov_json(self.library), PROV_JSON)

    def __rich__(self) -> RenderableType:
        entries, table = self.library.entries, Table.grid(padding=(0, 2))
        table.add_column(style="dim", justify="right", overflow="fold", max_width=40)
        table.add_column(overflow="fold")
        for heading, key in (
            ("statements", "statement_origin"),
            ("proofs", "proof_origin"),
            ("verdicts", "verdict"),
        ):
            tally = Counter(getattr(entry, key) or "not given" for entry in entries).most_common(MOST_SHOWN)
            table.add_row(heading, ", ".join(f"{number:,} {label}" for label, number in tally))
        sources = [source for entry in entries for source in entry.sources]
        table.add_row(
            "citations",
            f"{len(sources):,}, of which {sum(not each['consulted'] for each in sources):,} not consulted",
        )
        if found := self.foundations:
            table.add_row()
            table.add_row(found.claim, f"rests on {counted(len(found.distances), 'claim')}")
            layers: dict[int, list[str]] = {}
            for id, distance in found.distances.items():
                layers.setdefault(distance, []).append(id)
            for distance in list(layers)[:MOST_SHOWN]:
                table.add_row(f"at distance {distance}", _some(layers[distance]))
            if len(layers) > MOST_SHOWN:
                table.add_row("…", f"up to distance {len(layers):,}")
            table.add_row("axioms", _some(found.axioms) or "none")
            table.add_row("used by", _some(self.library.used_by(found.claim)) or "nothing")
        for rule, number in Counter(problem.rule for problem in self.problems).items():
            table.add_row()
            for problem in [each for each in self.problems if each.rule == rule][:MOST_SHOWN]:
                table.add_row(Text(rule, style="red"), f"{problem.claim}: {problem.message}")
            if number > MOST_SHOWN:
                table.add_row(rule, f"and {number - MOST_SHOWN:,} more; --json lists them all")
        ending = counted(len(self.problems), "problem") if self.problems else "no problems"
        return Group(table, "", Text(f"{counted(len(entries), 'claim')}, {ending}.", style="bold"))


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:MOST_SHOWN]) + (
        f" and {len(ids) - MOST_SHOWN:,} more" if len(ids) > MOST_SHOWN else ""
    )


def provenance(
    library: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    claims: "Claims | None" = None,
    of: str | None = None,
    progress: Progress | None = None,
) -> ProvenanceReport:
    """Check the labels and links of a library (a JSON file, or its contents), of your claims, or of the catalogue.

    A library's verdicts are taken as written; claims are checked afresh. `of` names a claim whose distances
    and underlying axioms to give.
    """
    if library is None:
        from treelemma.jobs.check import check_claims

        entries = [
            entry_of(page.claim, page.result)
            for page in check_claims((), claims, progress=progress).pages.values()
        ]
    elif claims is not None:
        raise InputError("Give either a library file or --claims, and not both.")
    else:
        entries = entries_in(library if isinstance(library, Mapping) else _read(Path(library)))
    checked, foundations = Library(entries), None
    if of is not None:
        if of not in checked.graph:
            raise InputError(f"The library has no claim {of!r}. {did_you_mean(of, checked.graph)}".strip())
        distances = checked.distances_from(of)
        axioms = {entry.id for entry in entries if entry.kind == "axiom"}
        foundations = Foundations(of, distances, sorted(axioms & distances.keys()))
    return ProvenanceReport(checked, tuple(checked.problems()), foundations)


def _read(path: Path) -> object:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is larger than the limit of 1 GiB. Split the library.")
        content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a library file.") from None
    except InputError:
        raise
    except ValueError as error:
        hint = (
            "Give a Python file as --claims FILE.py."
            if path.suffix == ".py"
            else "A library file is JSON in UTF-8."
        )
        raise InputError(f"Cannot read {path}: {error}. {hint}") from None
    version = content.get("schema_version", 1) if isinstance(content, dict) else 1
    if not isinstance(version, int) or version > SCHEMA_VERSION:
        raise InputError(
            f"{path} has schema_version {version!r}; this release reads up to {SCHEMA_VERSION}. Upgrade treelemma."
        )
    return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep the last of two equal keys, which would drop a dependency unseen."""
    content = dict(pairs)
    if len(content) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(
            f'The key "{key}" stands twice in one object ({content.get("id", "the library")}). Merge the two.'
        )
    return content
