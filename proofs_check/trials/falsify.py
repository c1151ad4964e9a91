"""A Hypothesis search that gives the same answer each time, and writes no file."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.strategies import SearchStrategy

Case = TypeVar("Case")
Failure = TypeVar("Failure")

MOST_SHRINKS = 400  # Counted in cases, since a limit in seconds would make the witness depend on the machine.


class _Failed(Exception):
    pass


def falsify(
    cases: SearchStrategy[Case], attempt: Callable[[Case], Failure | None], *, examples: int
) -> Failure | None:
    """What `attempt` returns on the simplest failing case found, or None. Cases with one repr are tried once."""
    tried: dict[str, Failure | None] = {}
    failures: list[Failure] = []
    shrinks = 0

    @seed(0)
    @settings(
        settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(cases)
    def search(case: Case) -> None:
        nonlocal shrinks
        key = repr(case)
        if key not in tried and shrinks < MOST_SHRINKS:
            shrinks += bool(failures)
            tried[key] = attempt(case)
        if (failure := tried.get(key)) is not None:
            failures.append(failure)  # Hypothesis ends by replaying the simplest.
            raise _Failed

    # Hypothesis mixes in constants from whatever local modules happen to be loaded, and caches them in
    # .hypothesis/. No setting turns that off.
    with (
        patch.object(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None, create=True),
        suppress(_Failed),
    ):
        search()
    return failures[-1] if failures else None
