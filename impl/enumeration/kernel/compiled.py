"""The kernel as machine code. Importing this loads Numba."""

from collections.abc import Callable
from hashlib import sha256
from inspect import getmembers, isfunction
from pathlib import Path
from typing import Any

from numba.extending import register_jitable

from treelemma.impl.compiling import jit
from treelemma.impl.enumeration.kernel import cuts, leaves, merging, scores, walk

# The kernel allocates nothing, so it needs no reference counts; they would cost more than its shorter loops.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _compile() -> Callable[..., Any]:
    for module in (cuts, leaves, merging, scores, walk):
        for _, function in getmembers(module, isfunction):
            if function.__module__ == module.__name__:
                # A call would copy each field of each array in `sample` and `scratch`.
                register_jitable(**OPTIONS, forceinline=True)(function)
    # Numba's cache watches only this file, but its key includes what the function closes over.
    sources = sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()[:7]
    version = int.from_bytes(sources)

    def run(*arguments: Any) -> int:
        walk.walk(*arguments)
        return version

    compiled: Callable[..., Any] = jit(**OPTIONS)(run)
    return compiled


compiled_walk = _compile()
