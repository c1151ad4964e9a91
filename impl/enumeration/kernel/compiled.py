"""The kernel as machine code. Importing this loads Numba."""

from treelemma.impl.compiling import entry_points
from treelemma.impl.enumeration.kernel import cuts, layout, leaves, merging, scores, walk

# A call would copy each field of each array in `sample` and `scratch`.
compiled_walk = entry_points(cuts, layout, leaves, merging, scores, walk, inline=True)(walk.walk)
