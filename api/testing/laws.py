"""The conformance laws as a pytest suite."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pytest

from treelemma.jobs.conform import checked_laws, checked_reasons, conform
from treelemma.proofs_check.conformance.adapter import Adapter


@dataclass(frozen=True)
class LawCheck:
    """Call it with an estimator. It passes if the law holds, skips if it does not apply, and else fails.

    With `expected_failure` it xfails if the law is violated, and fails on any other outcome.
    """

    id: str
    adapter: Adapter | str | None = None
    expected_failure: str | None = None

    def __call__(self, estimator: object) -> None:
        reasons = {} if self.expected_failure is None else {self.id: self.expected_failure}
        result = conform(estimator, adapter=self.adapter, laws=[self.id], expected_failures=reasons)[self.id]
        if result.surprising or result.outcome == "blocked":
            script = f"\n\nTo reproduce:\n\n{result.reproduction}" if result.reproduction else ""
            pytest.fail(f"{self.id}: {result.outcome}. {result.explanation}{script}", pytrace=False)
        if self.expected_failure is not None:
            pytest.xfail(self.expected_failure)
        if result.outcome == "not-applicable":
            pytest.skip(result.detail)


def parametrize_with_laws(
    estimators: Iterable[object],
    *,
    adapter: Adapter | str | None = None,
    laws: Iterable[str] | None = None,
    expected_failures: Mapping[str, str] | Callable[[object], Mapping[str, str]] | None = None,
) -> pytest.MarkDecorator:
    """Run a test `(estimator, law)` for each estimator and each law. Its body calls `law(estimator)`.

    `expected_failures` maps laws to reasons; or it is a function that gives such a mapping for each estimator.
    """
    chosen = checked_laws(laws)
    cases = []
    for estimator in estimators:
        given = expected_failures(estimator) if callable(expected_failures) else expected_failures
        reasons = checked_reasons(given or {})
        cases += [
            pytest.param(estimator, LawCheck(id, adapter, reasons.get(id)), id=f"{_name(estimator)}-{id}")
            for id in chosen
        ]
    return pytest.mark.parametrize(("estimator", "law"), cases)


def _name(estimator: object) -> str:
    if isinstance(estimator, str):
        return estimator
    return (estimator if isinstance(estimator, type) else type(estimator)).__name__
