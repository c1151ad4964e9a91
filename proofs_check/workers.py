"""Spreads checks over a few processes, which joblib keeps from one call to the next."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import joblib

from treelemma.impl.workers import end_with

Result = TypeVar("Result")
MOST_WORKERS = 4  # Each must load the catalogue, which soon costs more than another worker saves.


def in_workers(work: Callable[[str], Result], ids: Iterable[str]) -> Iterator[Result]:
    """The results, in order. Workers find what to check by its id."""
    workers = joblib.Parallel(
        n_jobs=min(joblib.cpu_count(), MOST_WORKERS),
        return_as="generator",
        batch_size=1,
        initializer=end_with,
        initargs=(os.getpid(),),
    )
    with warnings.catch_warnings():
        # joblib takes a worker that has loaded large libraries for a leaking one, and replaces it at no loss.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield from workers(map(joblib.delayed(work), ids))
