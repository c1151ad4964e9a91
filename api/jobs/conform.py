"""Holding an estimator to the laws."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pkgutil import resolve_name
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from treelemma.impl.errors import InputError
from treelemma.proofs_check.conformance.law import LawResult
from treelemma.proofs_check.conformance.runner import LAWS, run_law
from treelemma.proofs_check.conformance.subject import subject_of
from treelemma.report import Report, templates, write_whole

_STYLES = {"holds": "green", "violated": "bold red", "not-applicable": "dim", "blocked": "yellow"}


@dataclass(frozen=True)
class ConformanceReport(Report):
    estimator: str
    laws: tuple[LawResult, ...]

    def __getitem__(self, id: str) -> LawResult:
        return {law.id: law for law in self.laws}[id]

    @property
    def exit_code(self) -> int:
        """1 for a violation; else 3 if a law is blocked, or none applies."""
        outcomes = {law.outcome for law in self.laws}
        return 1 if "violated" in outcomes else 3 if "blocked" in outcomes or "holds" not in outcomes else 0

    @property
    def summary(self) -> str:
        tally = Counter(law.outcome for law in self.laws)
        return ", ".join(f"{outcome}: {count}" for outcome, count in tally.items())

    def json_fields(self) -> dict[str, Any]:
        # JSON has no NaN or infinity, so a model's become text.
        laws = json.loads(json.dumps([asdict(law) for law in self.laws]), parse_constant=str)
        return {"estimator": self.estimator, "laws": laws}

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page that works offline."""
        write_whole(path, templates().get_template("conform.html").render(report=self))

    def __rich__(self) -> RenderableType:
        table = Table(box=None, pad_edge=False)
        for heading in ("law", "claim", "outcome"):
            table.add_column(heading, no_wrap=True)
        table.add_column("scope or reason", overflow="fold")
        parts: list[RenderableType] = [Text(self.estimator, style="bold"), table]
        for law in self.laws:
            table.add_row(law.id, law.claim, Text(law.outcome, style=_STYLES[law.outcome]), Text(law.detail))
            if found := law.witness:
                parts.append(Text(f"\nThe witness for {law.id} (rows and trees count from 0):", style="bold"))
                parts.append(Text(f"{found.estimator}\nX = {found.X}\ny = {found.y}"))
        return Group(*parts, Text(f"\n{self.summary}"))


def conform(
    estimator: object,
    *,
    settings: Mapping[str, Any] | None = None,
    laws: Iterable[str] | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> ConformanceReport:
    """Try the laws, or those named, on an estimator: an object, a class, or the text "MODULE:CLASS".

    `settings` go to its constructor. The laws keep these, and an object's settings that are not the defaults.
    """
    subject = subject_of(_load(estimator) if isinstance(estimator, str) else estimator, settings or {})
    chosen = list(dict.fromkeys(LAWS if laws is None else [laws] if isinstance(laws, str) else laws))
    for unknown in (id for id in chosen if id not in LAWS):
        raise InputError(f"No law is called {unknown!r}. Choose from: {', '.join(LAWS)}.")
    results: list[LawResult] = []

    def tell(done: int) -> None:
        if progress:
            sizes = [LAWS[id].examples for id in chosen]
            progress(chosen[len(results)], sum(sizes[: len(results)]) + done, sum(sizes))

    for id in chosen:
        results.append(run_law(LAWS[id], subject, progress=tell))
    return ConformanceReport(str(subject.recipe), tuple(results))


def _load(name: str) -> object:
    try:
        found = resolve_name(name)
    except Exception as error:  # Importing runs the module, which may raise anything.
        raise InputError(
            f"Cannot load {name!r}: {type(error).__name__}: {error}. Give MODULE:CLASS, such as "
            "sklearn.ensemble:RandomForestRegressor, for a module that is installed or in the current folder."
        ) from error
    return found
