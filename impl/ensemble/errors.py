"""Why a model could not be read, and how large one may be."""

from collections.abc import Callable, Iterable
from typing import Any

from treelemma.impl.errors import InputError

LINEAR_LEAVES = "linear leaves"
OWN_PREDICTION = "a prediction method of its own"


class Unrepresentable(InputError):
    """A sound model that is not a sum of constant leaves, so that an `Ensemble` would only approximate it.

    `construct` names what it has. Where only the predictions are at fault, `partition` is an `Ensemble`
    that routes as the model does; its values are NaN. For linear leaves, `scores` stands in for its method.
    """

    def __init__(
        self, construct: str, remedy: str, partition: Any = None, scores: Callable[[Any], Any] | None = None
    ) -> None:
        super().__init__(construct, remedy)
        self.construct, self.remedy, self.partition, self.scores = construct, remedy, partition, scores

    def __str__(self) -> str:
        return f"The model has {self.construct}, which cannot be read exactly. {self.remedy}"


class Damaged(InputError):
    """A model that contradicts itself or its format."""

    def __str__(self) -> str:
        fault = str(self.args[0])[:200].rstrip(".")  # A parser's message may quote much of the file.
        return f"The model is cut off or damaged: {fault}. Save it again from its library."


def require_known(found: Iterable[Any], known: Iterable[Any], what: str) -> None:
    """A later release of a library may route by something that we would pass over."""
    if unknown := sorted(map(str, set(found) - set(known))):
        raise Unrepresentable(
            f"the {what} {unknown[0][:60]!r}", "It is not known to this release of treelemma."
        )


def require(sound: object, fault: str) -> None:
    if not sound:
        raise Damaged(fault)


# Up to each split's greatest code. Routing takes a bit for each.
SET_SPAN = "category codes, summed over its splits"
MOST = {
    "nodes": 200_000_000,
    "leaf values": 1_000_000_000,  # Nodes times a tree's outputs.
    "features": 1_000_000,
    "outputs": 10_000,
    SET_SPAN: 2**31,
}


def limited(size: int, things: str) -> int:
    """The size, if it is within its limit. Readers ask before they set memory aside."""
    require(size >= 0, f"its number of {things} is negative")
    if size > MOST[things]:
        raise InputError(
            f"The model has {size:,} {things}; the limit is {MOST[things]:,}. Use a smaller model."
        )
    return size
