"""Trying a law on an estimator, and saying no more than the trials showed."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from treelemma.impl.discovery import defined_in
from treelemma.impl.errors import InputError
from treelemma.impl.wording import counted
from treelemma.proofs_check.conformance import laws
from treelemma.proofs_check.conformance.cases import Case, shrink
from treelemma.proofs_check.conformance.law import Law, LawResult, NotApplicable, Outcome, Violation
from treelemma.proofs_check.conformance.quoting import Quotes
from treelemma.proofs_check.conformance.script import script
from treelemma.proofs_check.conformance.search import FULL_SIZE_CASES, PATIENCE, Failure, Search
from treelemma.proofs_check.conformance.subject import Subject

LAWS = {law.id: law for law in sorted(defined_in(laws.__name__, Law), key=lambda law: law.id)}


@cache
def _thread_pools(kind: type) -> Any:
    """Finding them is slow, and another class may have loaded more."""
    return ThreadpoolController()


def run_law(law: Law, subject: Subject, *, progress: Callable[[int], None] = lambda done: None) -> LawResult:
    """`progress` is told how many of the law's examples have been tried."""
    result = partial(LawResult, law.id, law.claim, law.statement)
    searches = [Search(law, subject)]
    if freed := list(subject.given(law.tests)):
        searches.append(Search(law, subject, freed))
    # Libraries warn of such small samples, and their threads only wait on each other.
    with warnings.catch_warnings(action="ignore"), _thread_pools(subject.recipe.kind).limit(limits=1):
        for search in searches:
            try:
                if failure := search.first_failure(progress):
                    return _violated(search, failure)
            except NotApplicable as reason:
                return result("not-applicable", str(reason))
            if obstacle := _obstacle(search):
                return result(*obstacle)
            if search.telling:
                gappy = Search(law, subject, search.freed, with_gaps=True)
                if law.tries_gaps and subject.adapter.missing_values:
                    with suppress(NotApplicable):
                        if failure := gappy.first_failure():
                            return _violated(gappy, failure)
                return result("holds", _scope(search, gappy))
    return result("blocked", f"The law was never put to the test: {search.fits} fits gave no {law.telling}.")


def _violated(search: Search, failure: Failure) -> LawResult:
    law, subject = search.law, search.subject
    if not law.own_cases:
        options: Any = {"classes": subject.task != "regression", "fixed_width": bool(subject.signs)}
        failure = shrink(failure[0].case, failure, search.retry, menus=search.menus, **options)
    trial, finding = failure
    expected, actual = _plain(finding.expected), _plain(finding.actual)
    witness = Violation(
        Quotes().value(trial.recipe), trial.X.tolist(), trial.y.tolist(), finding.what, expected, actual
    )
    causes = _causes(search, trial.case)
    detail = [f"{finding.what}: expected {expected}, got {actual}.", law.remark(trial.seen)]
    if causes:
        settings = (f"{name}={Quotes().value(subject.recipe.settings[name])}" for name in causes)
        detail.append(f"The law finds no violation without {', or without '.join(settings)}.")
    return LawResult(
        *(law.id, law.claim, law.statement, "violated", " ".join(filter(None, detail))),
        witness=witness,
        reproduction=script(trial, finding),
        causes=causes,
        documented=trial.adapter.documented.get(law.id),
    )


def _causes(search: Search, case: Case) -> tuple[str, ...]:
    """The user's settings without any one of which no case fails, but for those that the law would choose."""
    subject = search.subject
    chosen = ("n_estimators", "random_state", "monotonic_cst", *search.law.tests, *search.settings)
    needed = {subject.own_name(name).partition("__")[0] for name in chosen}
    causes = []
    for name in sorted(subject.recipe.settings.keys() - needed):
        other = replace(search, judged=0, refusals=[], crashes=[])
        other.base = search.base.without(name)
        if not any(map(other.retry, chain([case], other.cases()))) and other.judged:
            causes.append(name)
    return tuple(causes)


def _plain(value: Any) -> Any:
    return np.squeeze(value).tolist()


def _obstacle(search: Search) -> tuple[Outcome, str] | None:
    """Why trials without a violation still do not show that the law holds."""
    if search.crashes:
        return "blocked", f"Reading a fitted model raised {search.crashes[0]}"
    if search.excused > search.telling:
        law = search.law
        return "blocked", f"Too few were judged: {search.telling} {law.telling}. {law.caveat(search.seen)}"
    if len(search.refusals) <= search.judged:
        return None
    refusal, recipe = search.refusals[0], search.subject.recipe
    if not search.judged:
        blamed = sorted(set(re.findall(r"\w+", refusal)) & set(recipe.settings))
        causes = _causes(search, next(search.cases()))
        if not _refuses_everything(search):
            if causes:
                return "not-applicable", f"With this {causes[0]}, fit refuses the law's settings. {refusal}"
        elif blamed := blamed or list(causes):
            raise InputError(
                f"{Quotes().value(recipe)} cannot be fitted. {refusal} Change {' or '.join(blamed)}."
            )
    return (
        "blocked",
        f"fit refused {len(search.refusals)} of {len(search.refusals) + search.judged} samples. {refusal}",
    )


def _refuses_everything(search: Search) -> bool:
    """Whether the user's settings are at fault by themselves, and not just beside those of this law."""
    plain = Search(replace(LAWS["saturation"], examples=PATIENCE), search.subject)
    for case in plain.cases():
        plain.retry(case)
    return len(plain.refusals) == PATIENCE


def _on_gaps(gappy: Search) -> str:
    """Fits with missing values count only if they put the law to the test."""
    if gappy.crashes:
        return f"With missing values, reading a fitted model raised {gappy.crashes[0].rstrip('.')}."
    if gappy.telling:
        return f"Nor in {gappy.fits} more with missing values."
    return "Not tested with missing values."


def _scope(search: Search, gappy: Search) -> str:
    law, subject = search.law, search.subject
    features = counted(search.most_features, "feature")
    parts = [
        f"No violation in {search.fits} fits of up to {search.most_rows} rows and {features}, "
        f"with {search.telling:,} {law.telling}.",
        _on_gaps(gappy),
        law.remark(search.seen),
        law.caveat(search.seen),
    ]
    overridden = subject.given(name for name in search.settings if name in law.forces or name in search.freed)
    if names := [
        subject.own_name(name) for name, value in overridden.items() if list(search.menus[name]) != [value]
    ]:
        parts.append(f"To be put to the test, the law chose its own {' and '.join(names)}.")
    if search.is_large:
        parts.append(
            f"{FULL_SIZE_CASES} samples had the given {subject.own_name('n_estimators')}; the rest, fewer."
        )
    if search.refusals:
        parts.append(f"fit refused {len(search.refusals)} more ({search.refusals[0]}).")
    return " ".join(filter(None, parts))
