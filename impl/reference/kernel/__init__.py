"""The loops that grow a CART tree and route rows through it: plain Python that Numba can also compile."""

import math
from collections.abc import Callable
from typing import Any

TINY_CELLS = 256
_allowance: float = 4_000  # Interpreting this many cells of tiny tables costs less than loading Numba.


def suited(function: Callable[..., Any], cells: int) -> Callable[..., Any]:
    """One of the kernel's functions: interpreted while this process has met only a few tiny tables."""
    global _allowance
    _allowance -= cells if cells <= TINY_CELLS else math.inf
    if _allowance >= 0:
        return function
    from treelemma.impl.reference.kernel.compiled import compiled

    return compiled(function)
