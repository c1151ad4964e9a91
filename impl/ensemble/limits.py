"""How large a model may be. Readers ask before they set memory aside."""

from treelemma.impl.ensemble.errors import require
from treelemma.impl.errors import InputError

# Up to each split's greatest. Routing takes a bit for each.
SET_SPAN = "category codes, summed over its splits"
MOST = {
    "nodes": 200_000_000,
    "leaf values": 1_000_000_000,  # Nodes times a tree's outputs.
    "features": 1_000_000,
    "outputs": 10_000,
    SET_SPAN: 2**31,
}


def limited(size: int, things: str) -> int:
    require(size >= 0, f"its number of {things} is negative")
    if size > MOST[things]:
        raise InputError(
            f"The model has {size:,} {things}; the limit is {MOST[things]:,}. Use a smaller model."
        )
    return size
