"""The kernel as machine code. Importing this loads Numba."""

from collections.abc import Callable
from functools import cache
from inspect import getmembers, getsource, isfunction
from typing import Any
from zlib import crc32

from numba.extending import register_jitable

from treelemma.impl.compiling import jit
from treelemma.impl.models.kernel import gains, layout, nodes, routing

MODULES = gains, layout, nodes, routing
# The kernel allocates nothing, so it needs no reference counts; they would cost more than a small node.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

for _module in MODULES:
    for _, _function in getmembers(_module, isfunction):
        if _function.__module__ == _module.__name__:
            register_jitable(**OPTIONS)(_function)


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    # Numba's cache watches only this file, but its key includes what the function closes over.
    version = crc32("".join(map(getsource, MODULES)).encode())

    def run(*arguments: Any) -> tuple[Any, int]:
        return function(*arguments), version

    run.__qualname__ = function.__name__  # It names the cache's files.
    machine_code = jit(**OPTIONS)(run)
    return lambda *arguments: machine_code(*arguments)[0]
