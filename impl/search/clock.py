"""The time limit, and progress towards it."""

import time

from treelemma.impl.progress import Progress


class Clock:
    def __init__(self, seconds: float, progress: Progress | None = None) -> None:
        self._start, self._seconds, self._progress = time.monotonic(), seconds, progress
        self._end, self._label = self._start + seconds, ["Searching"]

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def at_most(self, seconds: float) -> "Clock":
        """A clock for one step, which runs out no later than this one."""
        step = object.__new__(type(self))  # Several times as fast as `copy`, and steps may take microseconds.
        vars(step).update(vars(self), _end=min(self._end, time.monotonic() + seconds))
        return step

    def say(self, label: str) -> None:
        self._label[0] = label

    def is_up(self) -> bool:
        now = time.monotonic()
        if self._progress:
            self._progress(self._label[0], int(1000 * (now - self._start) / self._seconds), 1000)
        return now >= self._end
