"""Worker processes, which joblib keeps from one call to the next, and which do not outlive their parent."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import joblib
from joblib.externals.loky import process_executor


def end_with(parent: int) -> None:
    """Have this worker end when its parent does. A parent that a signal ends has no chance to stop it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # Only there is an orphan given another parent.
        threading.Thread(target=watch, daemon=True).start()


Result = TypeVar("Result")
MOST_WORKERS = 4  # Each must load the catalogue, which soon costs more than another worker saves.


def _start_worker(parent: int) -> None:
    # The catalogue's many terms live on, and collections would go through them all.
    gc.set_threshold(100_000)
    # joblib replaces a worker that grows by 300 MB, as one does by loading our libraries. No option sets that.
    process_executor._MAX_MEMORY_LEAK_SIZE = 2**31
    end_with(parent)


def in_workers(work: Callable[[str], Result], ids: Iterable[str]) -> Iterator[Result]:
    """The results, in order. Workers find what to check by its id."""
    workers = joblib.Parallel(
        n_jobs=min(joblib.cpu_count(), MOST_WORKERS),
        return_as="generator",
        batch_size=1,
        initializer=_start_worker,
        initargs=(os.getpid(),),
    )
    yield from workers(map(joblib.delayed(work), ids))
