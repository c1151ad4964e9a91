"""Holding an estimator to the laws."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pkgutil import resolve_name
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from treelemma.document.page import templates
from treelemma.impl.errors import InputError, did_you_mean
from treelemma.impl.progress import Progress
from treelemma.output_files import write_whole
from treelemma.proofs_check.conformance.adapter import Adapter
from treelemma.proofs_check.conformance.law import LawResult, Outcome
from treelemma.proofs_check.conformance.quoting import Quotes
from treelemma.proofs_check.conformance.runner import LAWS, run_law
from treelemma.proofs_check.conformance.subject import subject_of
from treelemma.report import Report

_STYLES: dict[Outcome, str] = {
    "holds": "green",
    "violated": "bold red",
    "blocked": "yellow",
    "not-applicable": "dim",
}


@dataclass(frozen=True)
class ConformanceReport(Report):
    estimator: str
    laws: tuple[LawResult, ...]

    def __getitem__(self, id: str) -> LawResult:
        return {law.id: law for law in self.laws}[id]

    @property
    def exit_code(self) -> int:
        """1 if a violation and its expectation do not match; else 3 if a law is blocked, or none applies."""
        if any(law.surprising for law in self.laws):
            return 1
        outcomes = {law.outcome for law in self.laws}
        return 3 if "blocked" in outcomes or outcomes <= {"not-applicable"} else 0

    @property
    def summary(self) -> str:
        tally = Counter(law.outcome for law in self.laws)
        counts = [f"{outcome}: {tally[outcome]}" for outcome in _STYLES if outcome in tally]
        marked = Counter(law.outcome == "violated" for law in self.laws if law.expected_failure)
        labels = {True: "expected failures", False: "expected failures that did not come"}
        return ", ".join([*counts, *(f"{labels[came]}: {count}" for came, count in marked.items())])

    def json_fields(self) -> dict[str, Any]:
        # JSON has no NaN or infinity, so a model's become text.
        laws = json.loads(json.dumps([asdict(law) for law in self.laws]), parse_constant=str)
        return {"estimator": self.estimator, "laws": laws}

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page that works offline."""
        write_whole(path, templates().get_template("conform.html").render(report=self))

    def __rich__(self) -> RenderableType:
        table = Table(box=None, pad_edge=False)
        for heading in ("law", "outcome"):
            table.add_column(heading, no_wrap=True)
        table.add_column("scope or reason (rows, features and trees count from 0)", overflow="fold")
        for law in self.laws:
            table.add_row(law.id, Text(law.outcome, style=_STYLES[law.outcome]), Text(law.explanation))
        return Group(Text(self.estimator, style="bold"), table, Text(f"\n{self.summary}"))


def conform(
    estimator: object,
    *,
    settings: Mapping[str, Any] | None = None,
    adapter: Adapter | str | None = None,
    laws: Iterable[str] | None = None,
    expected_failures: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> ConformanceReport:
    """Try the laws, or those named, on an estimator: an object, a class, or the text "MODULE:CLASS".

    `settings` go to its constructor. The laws keep these, and an object's settings that are not the defaults.
    `adapter`, or the text "MODULE:NAME", adds to what is known of the estimator. `expected_failures` gives a
    reason for each law that is known to be violated; it is an error if such a law is not.
    """
    extra = _load(adapter) if isinstance(adapter, str) else Adapter() if adapter is None else adapter
    if not isinstance(extra, Adapter):
        raise InputError(f"The adapter is a {type(extra).__name__}. Give a treelemma.Adapter.")
    chosen = list(dict.fromkeys(LAWS if laws is None else [laws] if isinstance(laws, str) else laws))
    reasons = checked_reasons(expected_failures or {})
    require_laws([*chosen, *extra.exempt, *extra.documented])
    subject = subject_of(_load(estimator) if isinstance(estimator, str) else estimator, settings or {}, extra)
    results: list[LawResult] = []

    def tell(done: int) -> None:
        if progress:
            sizes = [LAWS[id].examples for id in chosen]
            progress(chosen[len(results)], sum(sizes[: len(results)]) + done, sum(sizes))

    for id in chosen:
        results.append(replace(run_law(LAWS[id], subject, progress=tell), expected_failure=reasons.get(id)))
    return ConformanceReport(Quotes().value(subject.recipe), tuple(results))


def require_laws(ids: Iterable[str]) -> None:
    for id in ids:
        if id not in LAWS:
            raise InputError(
                f"No law is called {id!r}. {did_you_mean(str(id), LAWS)}Choose from: {', '.join(LAWS)}."
            )


def checked_reasons(expected_failures: Mapping[str, str]) -> Mapping[str, str]:
    if not isinstance(expected_failures, Mapping):
        raise InputError("Expected failures need reasons. Give a mapping from each law to its reason.")
    require_laws(expected_failures)
    for id, reason in expected_failures.items():
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"The expected failure of {id} has no reason. Say why it is expected.")
    return expected_failures


def _load(name: str) -> object:
    try:
        found = resolve_name(name)
    except Exception as error:  # Importing runs the module, which may raise anything.
        raise InputError(
            f"Cannot load {name!r}: {type(error).__name__}: {error}. Give MODULE:NAME, such as "
            "sklearn.ensemble:RandomForestRegressor, for a module that is installed or in the current folder."
        ) from error
    return found
