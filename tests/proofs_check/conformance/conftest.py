import warnings
from pathlib import Path

import pytest

from treelemma import conform

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def _subjects(monkeypatch):
    monkeypatch.syspath_prepend(HERE / "subjects")
    monkeypatch.syspath_prepend(HERE.parents[2] / "examples")


@pytest.fixture
def result_of():
    def run(estimator, law, adapter=None, **settings):
        return conform(estimator, settings=settings, adapter=adapter, laws=[law])[law]

    return run


@pytest.fixture
def replay():
    """Run a script, which must need nothing of ours. Returns whether its last assert failed."""

    def run(script):
        assert "treelemma" not in script
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(script, {})
        except AssertionError as error:
            if not str(error).startswith("expected "):
                raise
            return True
        return False

    return run
