"""Trying one law on many cases, and keeping count of what came of them."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from random import Random
from typing import Any, TypeAlias

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.proofs_check.conformance.cases import Case, Row, pool
from treelemma.proofs_check.conformance.law import Finding, Law, NotApplicable
from treelemma.proofs_check.conformance.recipe import Recipe
from treelemma.proofs_check.conformance.subject import Subject
from treelemma.proofs_check.conformance.trial import Refused, Trial

Failure: TypeAlias = tuple[Trial, Finding]

MOST_COPIES = 125
PATIENCE = 8  # So many refusals with no success end a search.
GAPPY, GAP_CHANCE = 3, 0.25  # One sample in so many is tried again, with each value missing by this chance.
FEW_TREES, FULL_SIZE_CASES = 8, 2
# Every law tries these, where they exist and the user has not chosen: a few trees, free to split, repeatably.
COMMON: Mapping[str, Sequence[Any]] = {
    "n_estimators": (1, 2, 3, 4),
    "min_samples_leaf": (1, 1, 2, 3),
    "random_state": range(10),
}


@dataclass
class Search:
    law: Law
    subject: Subject
    freed: Sequence[str] = ()  # Settings to vary, though the user gave them.
    with_gaps: bool = False  # Whether the samples have missing values.
    judged: int = 0
    fits: int = 0
    telling: int = 0
    excused: int = 0
    most_rows: int = 0
    most_features: int = 0
    seen: Counter[str] = field(default_factory=Counter)
    memo: dict[str, Any] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)  # What fit raised.
    crashes: list[str] = field(default_factory=list)  # What a fitted model raised.

    def __post_init__(self) -> None:
        law, subject = self.law, self.subject
        offered = {**COMMON, **law.varies}
        kept = subject.given(offered.keys() - self.freed)
        menus = {name: menu for name, menu in offered.items() if name not in kept}
        # A large forest would take minutes, so only the first few cases grow it whole.
        trees = kept.get("n_estimators")
        self.is_large = (
            isinstance(trees, Integral) and int(trees) > FEW_TREES and "n_estimators" not in law.forces
        )
        if self.is_large:
            menus["n_estimators"] = (*offered["n_estimators"], None)
        self.settings = {
            name: menu for name, menu in (menus | dict(law.forces)).items() if subject.accepts(name)
        }
        self.menus = {**self.settings, **law.options}
        self.base = subject.with_defaults(subject.base, subject.adapter.steady if law.steady else {})

    def cases(self) -> Iterator[Case]:
        law, subject, random = self.law, self.subject, Random(0)
        is_regression = subject.task == "regression"
        if law.own_cases:
            for case in law.own_cases(is_regression, len(subject.signs or [0])):
                yield Case(
                    case.rows, {**{name: menu[0] for name, menu in self.menus.items()}, **case.choices}
                )
            return
        # No library constrains more than two classes.
        classes = None if is_regression else 2 if subject.signs else law.most_classes
        samples = pool(classes, len(subject.signs or ()) or None)[: law.examples]
        if self.with_gaps:
            samples = [(_with_gaps(X, number), y) for number, (X, y) in enumerate(samples[::GAPPY])]
        for number, (X, y) in enumerate(samples):
            choices = {name: random.choice(menu) for name, menu in self.menus.items()}
            if self.is_large:
                few = self.menus["n_estimators"][:-1]
                choices["n_estimators"] = (
                    None if number < FULL_SIZE_CASES and not self.with_gaps else random.choice(few)
                )
            most = 2 * self._copies(self.recipe(choices)) - 1
            rows = (
                Row(tuple(x), target, random.randint(1, most), random.choice((0, 1, 1, 1, 2, 2, 3, 4)))
                for x, target in zip(X.tolist(), y.tolist(), strict=True)
            )
            yield Case(tuple(rows), choices)

    def recipe(self, choices: Mapping[str, Any]) -> Recipe:
        made = {name: choices[name] for name in sorted(self.settings) if choices[name] is not None}
        return self.subject.changed(self.base, made)

    def _copies(self, recipe: Recipe) -> int:
        """How often to repeat a row on average, so that a large minimum leaf still leaves room for a few splits."""
        subject = self.subject
        least = (
            recipe.value(subject.own_name("min_samples_leaf")) if subject.accepts("min_samples_leaf") else 1
        )
        return min(max(1, math.ceil(int(least) / 5)), MOST_COPIES) if isinstance(least, Integral) else 1

    def attempt(self, case: Case) -> Failure | None:
        """Raises NotApplicable if the law does not apply."""
        try:
            trial = Trial(self.subject, self.recipe(case.choices), case, self.memo)
            if self.law.id in trial.adapter.exempt:
                raise NotApplicable(trial.adapter.exempt[self.law.id])
            finding = self.law.judge(trial)
        except NotApplicable:
            raise
        except Refused as error:
            self.refusals.append(_described(error.__cause__))
            return None
        except Exception as error:  # The estimator and the adapter are anyone's code.
            self.crashes.append(_described(error))
            return None
        self.judged += 1
        self.fits += trial.fits
        self.telling += trial.telling
        self.excused += trial.excused
        self.most_rows = max(self.most_rows, len(trial.X))
        self.most_features = max(self.most_features, trial.X.shape[1])
        self.seen += trial.seen
        return (trial, finding) if finding else None

    def first_failure(self, progress: Callable[[int], None] = lambda done: None) -> Failure | None:
        """Raises NotApplicable if the law does not apply."""
        for done, case in enumerate(self.cases()):
            progress(done)
            if failure := self.attempt(case):
                return failure
            if len(self.refusals) == PATIENCE and not self.judged:
                break
        return None

    def retry(self, case: Case) -> Failure | None:
        """For a case near one that failed. That the law does not apply to it says nothing of the first."""
        try:
            return self.attempt(case)
        except NotApplicable:
            return None


def _with_gaps(X: Floats, seed: int) -> Floats:
    is_missing = np.random.RandomState(seed).random(X.shape) < GAP_CHANCE
    is_missing[0], is_missing[-1, 0] = False, True  # Every feature keeps a value, and some value goes.
    return np.where(is_missing, np.nan, X)


def _described(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
