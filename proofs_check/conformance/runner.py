"""Trying a law on many cases, and saying no more than the trials showed."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from numbers import Integral
from random import Random
from typing import Any, Literal, TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from treelemma.impl.arrays import Floats
from treelemma.impl.discovery import defined_in
from treelemma.impl.errors import InputError
from treelemma.impl.wording import counted
from treelemma.proofs_check.conformance import laws
from treelemma.proofs_check.conformance.estimator import EstimatorConfig, EstimatorUnderTest
from treelemma.proofs_check.conformance.law import (
    ClaimRelation,
    ConformanceLaw,
    Discrepancy,
    FitError,
    NotApplicable,
    Trial,
)
from treelemma.proofs_check.conformance.samples import CaseRow, LawCase, shared_samples, shrink
from treelemma.proofs_check.conformance.script import script, source_of

LawOutcome: TypeAlias = Literal["holds", "violated", "not-applicable", "blocked"]
Failure: TypeAlias = tuple[Trial, Discrepancy]

LAWS = {law.id: law for law in sorted(defined_in(laws.__name__, ConformanceLaw), key=lambda law: law.id)}
MOST_COPIES = 125
PATIENCE = 8  # So many refusals with no success end a search.
MISSING_EVERY = 3  # One sample in so many is tried again with missing values.
MISSING_CHANCE = 0.25
FEW_TREES, FULL_SIZE_CASES = 8, 2
# Every law tries these, where they exist and the user has not chosen: a few trees, free to split, repeatably.
COMMON: Mapping[str, Sequence[Any]] = {
    "n_estimators": (1, 2, 3, 4),
    "min_samples_leaf": (1, 1, 2, 3),
    "random_state": range(10),
}


@dataclass(frozen=True)
class Violation:
    estimator: str  # The call that makes it.
    X: list[list[float]]
    y: list[float]
    what: str
    expected: Any
    actual: Any
    weights: list[int] | None  # If the law fits with weights.

    @property
    def comparison(self) -> str:
        return f"{self.what}: expected {self.expected}, got {self.actual}."


@dataclass(frozen=True)
class LawResult:
    id: str
    claim: str
    claim_relation: ClaimRelation
    statement: str
    outcome: LawOutcome
    detail: str  # The scope within which the law holds, or else the reason for the outcome.
    witness: Violation | None = None
    # A script that fails on the witness, and needs only the library under test.
    reproduction: str | None = None
    causes: tuple[str, ...] = ()  # The given settings without any one of which the law finds no violation.
    documented: str | None = None  # What the library's manual says of such a violation.
    expected_failure: str | None = None  # The user's reason to expect a violation.

    @property
    def surprising(self) -> bool:
        """A violation that was not expected, or an expected one that did not come."""
        if self.expected_failure is None:
            return self.outcome == "violated"
        return self.outcome in {"holds", "not-applicable"}

    @property
    def explanation(self) -> str:
        """The detail, with what the library and the user have said."""
        parts = [self.detail, self.documented and f"Documented: {self.documented}"]
        if self.expected_failure is not None:
            lead = "Expected to fail, but did not" if self.surprising else "Expected to fail"
            parts.append(f"{lead}: {self.expected_failure}")
        return " ".join(filter(None, parts))


@dataclass
class LawSearch:
    law: ConformanceLaw
    estimator: EstimatorUnderTest
    freed: Sequence[str] = ()  # Settings to vary, though the user gave them.
    with_missing: bool = False  # Whether the samples have missing values.
    judged: int = 0
    fits: int = 0
    nontrivial: int = 0
    most_rows: int = 0
    most_features: int = 0
    seen: Counter[str] = field(default_factory=Counter)
    notes: set[str] = field(default_factory=set)
    memo: dict[str, Any] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)  # What fit raised.
    crashes: list[str] = field(default_factory=list)  # What a fitted model raised.

    def __post_init__(self) -> None:
        law, estimator = self.law, self.estimator
        offered = {**COMMON, **law.varies}
        kept = estimator.given(offered.keys() - self.freed)
        grid = {name: values for name, values in offered.items() if name not in kept}
        # A large forest would take minutes, so only the first few cases grow it whole.
        trees = kept.get("n_estimators")
        is_many = isinstance(trees, Integral) and int(trees) > FEW_TREES
        self.is_large = is_many and "n_estimators" not in law.forces
        if self.is_large:
            grid["n_estimators"] = (*offered["n_estimators"], None)
        grid |= law.forces
        self.settings = {name: values for name, values in grid.items() if estimator.accepts(name)}
        self.grid = {**self.settings, **law.options}
        self.base = estimator.with_defaults(estimator.base, estimator.adapter.steady if law.steady else {})

    def cases(self) -> Iterator[LawCase]:
        law, estimator, random = self.law, self.estimator, Random(0)
        is_regression = estimator.task == "regression"
        if law.own_cases:
            for rows in law.own_cases(is_regression, len(estimator.signs or [0])):
                yield LawCase(rows, {name: values[0] for name, values in self.grid.items()})
            return
        # No library constrains more than two classes.
        classes = None if is_regression else 2 if estimator.signs else law.most_classes
        samples = shared_samples(classes, len(estimator.signs or ()) or None)[: law.examples]
        if self.with_missing:
            samples = [(_with_missing(X, seed), y) for seed, (X, y) in enumerate(samples[::MISSING_EVERY])]
        for number, (X, y) in enumerate(samples):
            choices = {name: random.choice(values) for name, values in self.grid.items()}
            if self.is_large:
                is_whole = number < FULL_SIZE_CASES and not self.with_missing
                choices["n_estimators"] = None if is_whole else random.choice(self.grid["n_estimators"][:-1])
            most = 2 * self._copies(self.config(choices)) - 1
            rows = tuple(
                CaseRow(tuple(x), target, random.randint(1, most), random.choice((0, 1, 1, 1, 2, 2, 3, 4)))
                for x, target in zip(X.tolist(), y.tolist(), strict=True)
            )
            yield LawCase(rows, choices)

    def config(self, choices: Mapping[str, Any]) -> EstimatorConfig:
        made = {name: choices[name] for name in sorted(self.settings) if choices[name] is not None}
        return self.estimator.changed(self.base, made)

    def _copies(self, config: EstimatorConfig) -> int:
        """How often to repeat a row on average, so that a large minimum leaf still leaves room for a few splits."""
        least = self.estimator.setting(config, "min_samples_leaf")
        return min(max(1, math.ceil(int(least) / 5)), MOST_COPIES) if isinstance(least, Integral) else 1

    def attempt(self, case: LawCase) -> Failure | None:
        """Raises NotApplicable if the law does not apply."""
        try:
            trial = Trial(self.estimator, self.config(case.choices), case, self.memo)
            if self.law.id in trial.adapter.exempt:
                raise NotApplicable(trial.adapter.exempt[self.law.id])
            found = self.law.check(trial)
        except NotApplicable:
            raise
        except FitError as error:
            self.refusals.append(_described(error.__cause__))
            return None
        except Exception as error:  # The estimator and the adapter are anyone's code.
            self.crashes.append(_described(error))
            return None
        self.judged += 1
        self.fits += trial.fits
        self.nontrivial += trial.nontrivial
        self.most_rows = max(self.most_rows, len(trial.X))
        self.most_features = max(self.most_features, trial.X.shape[1])
        self.seen += trial.seen
        self.notes |= trial.notes
        return (trial, found) if found else None

    def first_failure(self, progress: Callable[[int], None] = lambda done: None) -> Failure | None:
        for done, case in enumerate(self.cases()):
            progress(done)
            if failure := self.attempt(case):
                return failure
            if len(self.refusals) == PATIENCE and not self.judged:
                break
        return None

    def retry(self, case: LawCase) -> Failure | None:
        """For a case near one that failed. That the law does not apply to it says nothing of the first."""
        try:
            return self.attempt(case)
        except NotApplicable:
            return None


def _with_missing(X: Floats, seed: int) -> Floats:
    is_missing = np.random.RandomState(seed).random(X.shape) < MISSING_CHANCE
    is_missing[0], is_missing[-1, 0] = False, True  # Every feature keeps a value, and some value goes.
    return np.where(is_missing, np.nan, X)


def _described(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


@cache
def _thread_pools(cls: type) -> Any:
    """Finding them is slow, and another class may have loaded more."""
    return ThreadpoolController()


def run_law(
    law: ConformanceLaw, estimator: EstimatorUnderTest, *, progress: Callable[[int], None]
) -> LawResult:
    """`progress` is told how many of the law's examples have been tried."""
    searches = [LawSearch(law, estimator)]
    if freed := list(estimator.given(law.may_override)):
        searches.append(LawSearch(law, estimator, freed))
    # Libraries warn of such small samples, and their threads only wait on each other.
    with warnings.catch_warnings(action="ignore"), _thread_pools(estimator.config.cls).limit(limits=1):
        for search in searches:
            try:
                if failure := search.first_failure(progress):
                    return _violated(search, failure)
            except NotApplicable as reason:
                return _result(law, "not-applicable", str(reason))
            if obstacle := _obstacle(search):
                return _result(law, *obstacle)
            if search.nontrivial:
                on_missing = LawSearch(law, estimator, search.freed, with_missing=True)
                if law.tries_missing and estimator.adapter.missing_values:
                    with suppress(NotApplicable):
                        if failure := on_missing.first_failure():
                            return _violated(on_missing, failure)
                return _result(law, "holds", _scope(search, on_missing))
    detail = f"The law was never put to the test: {search.fits} fits gave no {law.nontrivial}."
    return _result(law, "blocked", detail)


def _result(law: ConformanceLaw, outcome: LawOutcome, detail: str) -> LawResult:
    return LawResult(law.id, law.claim, law.claim_relation, law.statement, outcome, detail)


def _violated(search: LawSearch, failure: Failure) -> LawResult:
    law, estimator = search.law, search.estimator
    if not law.own_cases:
        options: Any = {"classes": estimator.task != "regression", "fixed_width": bool(estimator.signs)}
        failure = shrink(failure[0].case, failure, search.retry, grid=search.grid, **options)
    trial, found = failure
    expected, actual = np.squeeze(found.expected).tolist(), np.squeeze(found.actual).tolist()
    X, y = trial.X.tolist(), trial.y.tolist()
    witness = Violation(source_of(trial.config), X, y, found.what, expected, actual, found.weights)
    detail = [witness.comparison, *sorted(trial.notes), law.remark(trial.seen)]
    if causes := _causes(search, trial.case):
        settings = (f"{name}={source_of(estimator.config.settings[name])}" for name in causes)
        detail.append(f"The law finds no violation without {', or without '.join(settings)}.")
    return replace(
        _result(law, "violated", " ".join(filter(None, detail))),
        witness=witness,
        reproduction=script(trial, found),
        causes=causes,
        documented=trial.adapter.documented.get(law.id),
    )


def _causes(search: LawSearch, case: LawCase) -> tuple[str, ...]:
    """The user's settings without any one of which no case fails, but for those that the law would choose."""
    estimator = search.estimator
    chosen = ("n_estimators", "random_state", "monotonic_cst", *search.law.may_override, *search.settings)
    needed = {estimator.own_name(name).partition("__")[0] for name in chosen}
    causes = []
    for name in sorted(estimator.config.settings.keys() - needed):
        other = replace(search, judged=0, refusals=[], crashes=[])
        other.base = search.base.without(name)
        if not any(map(other.retry, chain([case], other.cases()))) and other.judged:
            causes.append(name)
    return tuple(causes)


def _obstacle(search: LawSearch) -> tuple[LawOutcome, str] | None:
    """Why trials without a violation still do not show that the law holds."""
    if search.crashes:
        return "blocked", f"Reading a fitted model raised {search.crashes[0]}"
    if search.seen["ties"] > search.nontrivial:
        caveat = search.law.caveat(search.seen)
        return "blocked", f"Too few were judged: {search.nontrivial} {search.law.nontrivial}. {caveat}"
    if len(search.refusals) <= search.judged:
        return None
    refusal, config = search.refusals[0], search.estimator.config
    if not search.judged:
        blamed = sorted(set(re.findall(r"\w+", refusal)) & set(config.settings))
        causes = _causes(search, next(search.cases()))
        if not _refuses_everything(search):
            if causes:
                return "not-applicable", f"With this {causes[0]}, fit refuses the law's settings. {refusal}"
        elif blamed := blamed or list(causes):
            raise InputError(f"{source_of(config)} cannot be fitted. {refusal} Change {' or '.join(blamed)}.")
    refused = len(search.refusals)
    return "blocked", f"fit refused {refused} of {refused + search.judged} samples. {refusal}"


def _refuses_everything(search: LawSearch) -> bool:
    """Whether the user's settings are at fault by themselves, and not just beside those of this law."""
    plain = LawSearch(replace(LAWS["saturation"], examples=PATIENCE), search.estimator)
    for case in plain.cases():
        plain.retry(case)
    return len(plain.refusals) == PATIENCE


def _missing_scope(on_missing: LawSearch) -> str:
    """Fits with missing values count only if they put the law to the test."""
    if on_missing.crashes:
        return f"With missing values, reading a fitted model raised {on_missing.crashes[0].rstrip('.')}."
    if on_missing.nontrivial:
        return f"Nor in {on_missing.fits} more with missing values."
    return "Not tested with missing values."


def _scope(search: LawSearch, on_missing: LawSearch) -> str:
    law, estimator = search.law, search.estimator
    features = counted(search.most_features, "feature")
    parts = [
        f"No violation in {search.fits} fits of up to {search.most_rows} rows and {features}, "
        f"with {search.nontrivial:,} {law.nontrivial}.",
        _missing_scope(on_missing),
        *sorted(search.notes),
        law.remark(search.seen),
        law.caveat(search.seen),
    ]
    given = estimator.given(name for name in search.settings if name in law.forces or name in search.freed)
    if overridden := [name for name, value in given.items() if list(search.grid[name]) != [value]]:
        names = " and ".join(map(estimator.own_name, overridden))
        parts.append(f"To be put to the test, the law chose its own {names}.")
    if search.is_large:
        trees = estimator.own_name("n_estimators")
        parts.append(f"{FULL_SIZE_CASES} samples had the given {trees}; the rest, fewer.")
    if search.refusals:
        parts.append(f"fit refused {len(search.refusals)} more ({search.refusals[0]}).")
    return " ".join(filter(None, parts))
