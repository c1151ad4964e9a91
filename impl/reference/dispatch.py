"""Whether the kernel is interpreted or compiled."""

import math
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any

from treelemma.impl.reference import kernel

TINY_CELLS = 256
_allowance: float = 4_000  # Interpreting this many cells of tiny tables costs less than loading Numba.
_loading = Lock()  # So that threads register the kernel with Numba only once.


def dispatch(function: Callable[..., Any], cells: int) -> Callable[..., Any]:
    """One of the kernel's functions: interpreted while this process has met only a few tiny tables."""
    global _allowance
    _allowance -= cells if cells <= TINY_CELLS else math.inf
    if _allowance >= 0:
        return function
    with _loading:
        return _compiler()(function)


@cache
def _compiler() -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    from treelemma.impl.compiling import entry_points

    return entry_points(kernel)
