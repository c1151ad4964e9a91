"""Trying a law on an estimator, and saying no more than the trials showed."""

import math
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from hypothesis import strategies
from threadpoolctl import threadpool_limits

from treelemma.impl.errors import InputError
from treelemma.proofs_check.conformance import laws
from treelemma.proofs_check.conformance.law import Law, LawResult, Violation
from treelemma.proofs_check.conformance.samples import Sample, samples
from treelemma.proofs_check.conformance.subject import Subject
from treelemma.proofs_check.conformance.trial import Trial
from treelemma.proofs_check.discovery import defined_in
from treelemma.proofs_check.falsify import falsify

LAWS = {law.id: law for law in defined_in(laws.__name__, Law)}

MOST_COPIES = 500
# Every law tries these, where they exist and the user has not chosen: a few trees, free to split, repeatably.
COMMON: Mapping[str, strategies.SearchStrategy[Any]] = {
    "n_estimators": strategies.integers(1, 5),
    "min_samples_leaf": strategies.integers(1, 3),
    "random_state": strategies.integers(0, 999),
}


@dataclass
class _Tally:
    fitted: int = 0
    telling: int = 0
    most_rows: int = 0
    most_features: int = 0
    refusals: list[str] = field(default_factory=list)  # What fit raised.
    crashes: list[str] = field(default_factory=list)  # What a fitted model raised.

    def attempt(self, trial: Trial) -> tuple[Trial, dict[str, Any]] | None:
        """The trial and its first broken comparison, if it has one."""
        errors = self.refusals
        try:
            model, errors = trial.fit(), self.crashes
            comparisons = trial.compare(model)
        except Exception as error:  # The estimator is anyone's code.
            errors.append(f"{type(error).__name__}: {' '.join(str(error).split())}")
            return None
        self.fitted += 1
        self.most_rows = max(self.most_rows, len(trial.X))
        self.most_features = max(self.most_features, len(trial.X[0]))
        self.telling += sum(bool(found["telling"]) for found in comparisons)
        return next(((trial, found) for found in comparisons if not found["kept"]), None)


def run_law(law: Law, subject: Subject, *, progress: Callable[[int], None] = lambda done: None) -> LawResult:
    """`progress` is told how many of the law's examples have been tried."""
    result = partial(LawResult, law.id, law.claim, law.statement)
    offered = {name: values for name, values in {**COMMON, **law.varies}.items() if subject.accepts(name)}
    given = subject.given(offered)
    if excuse := _excuse(law, subject, given):
        return result("not-applicable", excuse)
    free = {name: values for name, values in offered.items() if name not in given}
    switches = {name: value for name, value in law.switches.items() if subject.accepts(name)}
    readers = {name: read for name, read in subject.adapter.readers.items() if name in law.readers}
    copies, tally = _copies(given.get("min_samples_leaf")), _Tally()

    def attempt(case: tuple[Sample, dict[str, Any]]) -> tuple[Trial, dict[str, Any]] | None:
        (X, y), drawn = case
        chosen = dict(sorted({**drawn, **switches}.items()))
        told = {name: value for name, value in {**given, **chosen}.items() if name in law.told}
        progress(min(tally.fitted + len(tally.refusals), law.examples))
        return tally.attempt(Trial(subject.under(chosen), X * copies, y * copies, law.judge, readers, told))

    cases = strategies.tuples(samples(regression=subject.regression), strategies.fixed_dictionaries(free))
    # Libraries warn of such small samples, and their threads only wait on each other.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        failure = falsify(cases, attempt, examples=law.examples)
    assumed = "".join(f" {text}" for name, text in law.assumes.items() if name not in readers)
    if failure:
        trial, found = failure
        expected, actual = (np.asarray(found[key]).tolist() for key in ("expected", "actual"))
        witness = Violation(str(trial.recipe), trial.X, trial.y, found["what"], expected, actual)
        detail = f"{witness.what}: expected {expected}, got {actual}.{assumed}"
        return result("violated", detail, witness, trial.script())
    if obstacle := _obstacle(law, subject, tally):
        return result("blocked", obstacle)
    scope = f"No violation in {tally.fitted} fits, with {tally.telling:,} {law.telling}."
    scope += f" Samples had up to {tally.most_rows} rows and {tally.most_features} features."
    if free or switches:
        scope += f" The law set {', '.join(map(subject.own_name, sorted({*free, *switches})))}."
    if tally.refusals:
        scope += f" fit refused {len(tally.refusals)} more samples ({tally.refusals[0]})."
    return result("holds", scope + assumed)


def _excuse(law: Law, subject: Subject, given: Mapping[str, Any]) -> str | None:
    if law.id in subject.adapter.exempt:
        return subject.adapter.exempt[law.id]
    if missing := [name for name in law.readers if name not in {*subject.adapter.readers, *law.assumes}]:
        return f"There is no known way to read this estimator's {missing[0].replace('_', ' ')}."
    if law.told and not any(map(subject.accepts, law.told)):
        return f"The estimator has no setting called {' or '.join(law.told)}."
    return law.excuse(given)


def _copies(min_leaf: object) -> int:
    """How often to repeat a sample, so that a large minimum leaf still leaves room for a few splits."""
    return min(max(1, math.ceil(int(min_leaf) / 4)), MOST_COPIES) if isinstance(min_leaf, Integral) else 1


def _obstacle(law: Law, subject: Subject, tally: _Tally) -> str | None:
    """Why trials without a violation still do not show that the law holds."""
    if tally.crashes:
        return f"Reading a fitted model raised {tally.crashes[0]}"
    if len(tally.refusals) > tally.fitted:
        refusal = tally.refusals[0]
        blamed = set(re.findall(r"\w+", refusal)) & set(subject.recipe.settings) - set(
            subject.adapter.spelled_out
        )
        if blamed and not tally.fitted:
            raise InputError(
                f"{subject.recipe} cannot be fitted. {refusal} Change {' or '.join(sorted(blamed))}."
            )
        return f"fit refused {len(tally.refusals)} of {len(tally.refusals) + tally.fitted} samples. {refusal}"
    if not tally.telling:
        return f"The law was never put to the test: {tally.fitted} fits gave no {law.telling}."
    return None
