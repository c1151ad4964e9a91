"""Growing a node once for all the subsamples that reach it.

No two subsamples have the same support, but below the root many have the same nodes. So a node waits in a
table, and gathers the weight of its equals, until another needs its slot.
"""

from treelemma.impl.enumeration.kernel.layout import Record, Scratch


def merge(scratch: Scratch, node: Record) -> bool:
    """Leave the node in the table. If that puts out another, of the same depth, `node` becomes it: return True."""
    rows, points, weight = node["rows"], node["points"], node["weight"]
    entry = scratch.waiting[node["depth"], ((rows << 20) ^ points) % scratch.waiting.shape[1]]
    if entry["rows"] == rows and entry["points"] == points:
        entry["weight"] += weight
        return False
    node["rows"], node["points"], node["weight"] = entry["rows"], entry["points"], entry["weight"]
    entry["rows"], entry["points"], entry["weight"] = rows, points, weight
    return bool(node["weight"])
