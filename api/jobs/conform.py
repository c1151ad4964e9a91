"""Holding an estimator to the laws."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pkgutil import resolve_name
from typing import Any

from treelemma import document as doc
from treelemma.impl.errors import InputError, did_you_mean
from treelemma.impl.progress import Progress
from treelemma.impl.wording import counted, listed
from treelemma.proofs_check.conformance.adapter import Adapter
from treelemma.proofs_check.conformance.estimator import under_test
from treelemma.proofs_check.conformance.runner import LAWS, LawResult, Violation, run_law
from treelemma.proofs_check.conformance.script import source_of
from treelemma.report import Report

_FOLDERS = re.compile(
    r"""(?<=['"]) / (?![\s{]) ([^\n'"/]+ (?!(?<=\s\d)/\d) /+)+  # In quotes, a folder's name may have spaces.
    | ((?<![^\s=:,(\[`]) | (?<=file://)) /  # A path begins a word, as a/b/c and 1/2 do not.
      ([\w.][^\s'"/]*/+ | [\w-]+ (\ [\w().&-]+)+ (?!(?<=\s\d)/\d) /+)+
    | \b[A-Z]:\\+ ([^\n'"\\/:]+\\+)+""",
    re.VERBOSE,
)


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

    def json_fields(self) -> dict[str, Any]:
        # JSON has no NaN or infinity, so a model's become text.
        laws = json.loads(json.dumps([asdict(law) for law in self.laws]), parse_constant=str)
        return {"estimator": self.estimator, "laws": laws}

    def document(self) -> doc.Document:
        held, violated, blocked, outside = (
            [law for law in self.laws if law.outcome == outcome]
            for outcome in ("holds", "violated", "blocked", "not-applicable")
        )
        violated.sort(key=lambda law: not law.surprising)
        expected = [law for law in violated if not law.surprising]
        unmet = [law for law in held + outside if law.surprising]
        sentences = [
            (violated, f"It breaks {len(violated)} of {counted(len(self.laws), 'law')}: {_ids(violated)}."),
            (expected, f"That was expected of {_ids(expected)}."),
            (unmet, f"A violation of {_ids(unmet)} was expected, and none was found."),
            (blocked, f"{counted(len(blocked), 'law')} could not be judged."),
            (held, f"{counted(len(held), 'law')} held on small samples, which is a test and no proof."),
            (outside, f"{counted(len(outside), 'law does', 'laws do')} not apply."),
        ]
        if violated:
            verdict = doc.badge("violated", "bad")
        elif unmet:
            verdict = doc.badge("not as expected", "bad")
        elif blocked or not held:
            verdict = doc.badge("blocked" if blocked else "nothing judged", "open")
        else:
            verdict = doc.badge("holds", "tested")
        return doc.Document(
            title=f"Conformance of {self.estimator.partition('(')[0]}",
            question="Does this estimator behave as decision trees and their ensembles should?",
            verdict=verdict,
            answer=" ".join(sentence for laws, sentence in sentences if laws) or "No law was chosen.",
            about=[("Estimator", doc.code(_without_folders(self.estimator)))],
            body=[
                doc.Section("Violations", [_card(law, law.witness) for law in violated if law.witness]),
                _section("Expected to fail, but did not", unmet),
                _section("Blocked: could not be judged", blocked),
                _section("Laws that hold: tested, not proved", [law for law in held if law not in unmet]),
                _section("Laws that do not apply", [law for law in outside if law not in unmet]),
            ],
        )


def _ids(laws: list[LawResult]) -> str:
    return listed(law.id for law in laws)


def _without_folders(text: str) -> str:
    """A path may come in with a setting, an error's message, or the user's code that a script quotes."""
    return _FOLDERS.sub("…/", text)


def _statement(law: LawResult) -> doc.Text:
    if law.claim_relation == "follows":
        return [law.statement, " It follows from the claim ", doc.cite(law.claim), "."]
    return [law.statement, " The claim ", doc.cite(law.claim), " is only related."]


def _section(heading: str, laws: list[LawResult]) -> doc.Section:
    entries = [
        (law.id, doc.Blocks([doc.Paragraph(_statement(law)), doc.Note(_without_folders(law.explanation))]))
        for law in laws
    ]
    return doc.Section(heading, [doc.Facts(entries)] if laws else [])


def _card(law: LawResult, witness: Violation) -> doc.Card:
    facts = [
        ("The law", _statement(law)),
        ("Compared", witness.what),
        ("Expected", str(witness.expected)),
        ("Actual", doc.strong(str(witness.actual))),
        ("Estimator", doc.code(_without_folders(witness.estimator))),
        ("Notes", _without_folders(law.explanation.removeprefix(witness.comparison).strip())),
    ]
    script = law.reproduction or ""
    on_page = _without_folders(script)
    if on_page != script:
        on_page = f"# Paths are cut short here. The JSON has the script whole.\n{on_page}"
    return doc.Card(
        [law.id, " ", doc.badge("violated" if law.surprising else "violated, as expected", "bad")],
        [
            doc.Paragraph(doc.strong(LAWS[law.id].symptom)),
            doc.Facts(facts),
            doc.Note(
                "Its training rows have features x and target y. Rows, features and trees count from 0."
            ),
            _sample(witness),
            doc.Section("To reproduce it", [doc.Listing(script, on_page)], in_terminal=law.surprising),
        ],
    )


def _sample(witness: Violation) -> doc.TextTable:
    """A run of equal rows takes one line, since a large minimum leaf makes for thousands."""
    columns = {f"x{feature}": values for feature, values in enumerate(zip(*witness.X, strict=True))}
    columns["y"] = tuple(witness.y)
    if witness.weights:
        columns["weight"] = tuple(witness.weights)
    cells = [
        ["missing" if math.isnan(value) else f"{value:g}" for value in row]
        for row in zip(*columns.values(), strict=True)
    ]
    rows = []
    for values, run in groupby(range(len(cells)), key=cells.__getitem__):
        first, *rest = run
        rows.append([f"{first}–{rest[-1]}" if rest else str(first), *values])
    return doc.TextTable(["row", *map(doc.Numbers, columns)], rows)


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
    chosen, reasons = checked_laws(laws), checked_reasons(expected_failures or {})
    checked_laws([*extra.exempt, *extra.documented])
    tested = under_test(_load(estimator) if isinstance(estimator, str) else estimator, settings or {}, extra)
    results: list[LawResult] = []

    def tell(done: int) -> None:
        if progress:
            sizes = [LAWS[id].examples for id in chosen]
            progress(chosen[len(results)], sum(sizes[: len(results)]) + done, sum(sizes))

    for id in chosen:
        results.append(replace(run_law(LAWS[id], tested, progress=tell), expected_failure=reasons.get(id)))
    return ConformanceReport(source_of(tested.config), tuple(results))


def checked_laws(laws: Iterable[str] | None) -> list[str]:
    ids = list(dict.fromkeys(LAWS if laws is None else [laws] if isinstance(laws, str) else laws))
    for id in ids:
        if id not in LAWS:
            raise InputError(
                f"No law is called {id!r}. {did_you_mean(str(id), LAWS)}Choose from: {', '.join(LAWS)}."
            )
    return ids


def checked_reasons(expected_failures: Mapping[str, str]) -> Mapping[str, str]:
    if not isinstance(expected_failures, Mapping):
        raise InputError("Expected failures need reasons. Give a mapping from each law to its reason.")
    checked_laws(expected_failures)
    for id, reason in expected_failures.items():
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"The expected failure of {id} has no reason. Say why it is expected.")
    return expected_failures


def _load(name: str) -> object:
    try:
        return resolve_name(name)
    except Exception as error:  # Importing runs the module, which may raise anything.
        raise InputError(
            f"Cannot load {name!r}: {type(error).__name__}: {error}. Give MODULE:NAME, such as "
            "sklearn.ensemble:RandomForestRegressor, for a module that is installed or in the current folder."
        ) from error
