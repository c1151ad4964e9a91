"""The kernel as machine code. Importing this loads Numba."""

from treelemma.impl.compiling import entry_points
from treelemma.impl.reference.kernel import gains, layout, nodes, routing

compiled = entry_points(gains, layout, nodes, routing)
