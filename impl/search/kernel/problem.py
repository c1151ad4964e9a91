"""A sum of trees over a box, as the steps of the search pass it on."""

from typing import Any, NamedTuple

from treelemma.impl.compiling import jit

compiled = jit(error_model="numpy", no_cfunc_wrapper=True)

# Values are whole numbers, so bounds are exact. No sum of leaves passes REACH, which leaves room for shares.
REACH = 2**46
NEVER = -(2**60)


class Problem(NamedTuple):
    """Choose a cell for each variable, and so a leaf in each tree, for the greatest sum of `values`.

    An edge joins a variable to a tree that splits on it. It cuts the tree's leaves into segments, and the
    leaves of a segment all ask the same of the variable: that it lie in one of the segment's runs of cells.

    A segment's share is value that the variable has lent to its leaves. Whichever cell is chosen, the
    variable's `rests` and the shares of the segments that are reached sum to 0 or more. So all the rests and
    each tree's best score sum to an upper bound. Arrays named `a_b` say where each a's stretch of b starts.
    """

    tree_leaves: Any
    values: Any  # By leaf.
    scores: Any  # By leaf: its value and its segments' shares.
    variable_cells: Any
    variable_edges: Any
    rests: Any  # By variable.
    features: Any  # By variable.
    cells: Any  # By cell: one of the model's cells that it stands for.
    ceilings: Any  # By cell: a bound on the sum if it is chosen.
    edge_trees: Any
    edge_segments: Any
    segments: Any  # Rows of FIRST_LEAF, END_LEAF, FIRST_RUN and END_RUN.
    shares: Any  # By segment.
    runs: Any  # Rows of a first cell and an end cell.
    point: Any  # By feature: one of the model's cells. Final for the features that are not variables.


FIRST_LEAF, END_LEAF, FIRST_RUN, END_RUN = range(4)
