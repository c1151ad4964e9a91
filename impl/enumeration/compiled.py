"""The kernel as machine code. Importing this loads Numba."""

from treelemma.impl.compiling import entry_points
from treelemma.impl.enumeration import encoding, kernel

# Inlined, as a call would copy each field of each array in `sample` and `buffers`.
compiled_walk = entry_points(encoding, kernel, inline=True)(kernel.walk_supports)
