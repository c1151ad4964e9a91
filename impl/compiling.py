"""Numba, as every kernel uses it. Importing this loads Numba."""

import logging
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import event


def jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first use, to run without the GIL. The cache lies beside the code or else in the user's folder."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Neither place can be written to.
            return njit(nogil=True, **options)(function)

    return decorate


class _Notice(event.Listener):
    """Says once why the first run is slow. Numba raises this event only when its cache has missed."""

    is_given = False

    def on_start(self, started: event.Event) -> None:
        if not self.is_given and started.data["dispatcher"].py_func.__module__.startswith("treelemma."):
            self.is_given = True
            logging.getLogger("treelemma").warning("Compiling treelemma's kernels; later runs use the cache.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())  # type: ignore[no-untyped-call]
