"""Numba, as every kernel uses it. Importing this loads Numba."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import getmembers, getsource, isfunction
from pickle import UnpicklingError
from types import ModuleType
from typing import Any
from zlib import crc32

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = Callable[..., Any]
# The last two come from an index that names a class which a later version has moved.
CACHE_FAULTS = OSError, EOFError, UnpicklingError, ImportError, AttributeError


class _OptionalCache(FunctionCache):
    """A cache only saves time, so one that is full, unwritable or cut short must not stop the work."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(*CACHE_FAULTS):
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        except CACHE_FAULTS:
            # Numba writes the index first, which may now point at the machine code of an older source.
            with suppress(OSError):
                os.unlink(self._cache_file._index_path)


def jit(**options: Any) -> Callable[[Function], Any]:
    """Compile on first use, to run without the GIL. The cache lies beside the code or else in the user's folder."""

    def decorate(function: Function) -> Any:
        dispatcher: Any = njit(nogil=True, **options)(function)
        with suppress(RuntimeError, OSError):  # Neither place can be written to.
            dispatcher._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
        return dispatcher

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
