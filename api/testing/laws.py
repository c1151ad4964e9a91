"""The conformance laws as a pytest suite."""

from collections.abc import Iterable
from dataclasses import dataclass

import pytest

from treelemma.jobs.conform import conform
from treelemma.proofs_check.conformance.runner import LAWS


@dataclass(frozen=True)
class LawCheck:
    """Call it with an estimator. It passes if the law holds, skips if it does not apply, and else fails."""

    id: str

    def __call__(self, estimator: object) -> None:
        result = conform(estimator, laws=[self.id])[self.id]
        if result.outcome == "not-applicable":
            pytest.skip(result.detail)
        if result.outcome != "holds":
            script = f"\n\nTo reproduce:\n\n{result.reproduction}" if result.reproduction else ""
            pytest.fail(f"{self.id} is {result.outcome}. {result.detail}{script}", pytrace=False)


def parametrize_with_laws(estimators: Iterable[object]) -> pytest.MarkDecorator:
    """Run a test `(estimator, law)` for each estimator and each law. Its body calls `law(estimator)`."""
    cases = [
        pytest.param(estimator, LawCheck(id), id=f"{_name(estimator)}-{id}")
        for estimator in estimators
        for id in LAWS
    ]
    return pytest.mark.parametrize(("estimator", "law"), cases)


def _name(estimator: object) -> str:
    if isinstance(estimator, str):
        return estimator
    return (estimator if isinstance(estimator, type) else type(estimator)).__name__
