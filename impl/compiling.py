"""Numba, as every kernel uses it. Importing this loads Numba."""

import logging
from collections.abc import Callable
from functools import cache
from inspect import getmembers, getsource, isfunction
from types import ModuleType
from typing import Any
from zlib import crc32

from numba import njit
from numba.core import event
from numba.extending import register_jitable

Function = Callable[..., Any]


def jit(**options: Any) -> Callable[[Function], Any]:
    """Compile on first use, to run without the GIL. The cache lies beside the code or else in the user's folder."""

    def decorate(function: Function) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Neither place can be written to.
            return njit(nogil=True, **options)(function)

    return decorate


def entry_points(*modules: ModuleType, inline: bool = False) -> Callable[[Function], Function]:
    """For a kernel in plain Python over several modules: what gives any of its functions as machine code.

    The kernel must allocate nothing. It then needs no reference counts, which would cost more than its short loops.
    """
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    for module in modules:
        for _, function in getmembers(module, isfunction):
            if function.__module__ == module.__name__:
                register_jitable(**options, forceinline=inline)(function)
    # Numba's cache watches only this file, but its key includes what the function closes over.
    version = crc32("".join(map(getsource, modules)).encode())

    @cache
    def compiled(function: Function) -> Function:
        def run(*arguments: Any) -> tuple[Any, int]:
            return function(*arguments), version

        run.__qualname__ = function.__name__  # It names the cache's files.
        machine_code = jit(**options)(run)
        return lambda *arguments: machine_code(*arguments)[0]

    return compiled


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
