"""From leaves to predictions: the sum, the link and the choice of class."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.errors import Unrepresentable

LinkName: TypeAlias = Literal["identity", "logistic", "exp", "softplus", "signed-square", "step", "softmax"]


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return shares


_LINKS: dict[LinkName, Callable[[Floats], Floats]] = {
    "identity": lambda scores: scores,
    "logistic": lambda scores: 1 / (1 + np.exp(-scores)),
    "exp": np.exp,
    "softplus": lambda scores: np.logaddexp(0, scores),
    "signed-square": lambda scores: scores * np.abs(scores),
    "step": lambda scores: (scores > 0).astype(np.float64),
    "softmax": _softmax,
}


def link_of(objective: str, objectives: Mapping[LinkName, str]) -> LinkName:
    """`objectives` lists a library's own under each link, with spaces between them."""
    for link, names in objectives.items():
        if objective in names.split():
            return link
    raise Unrepresentable(f"the objective {objective!r}", "Its link is not known; fit with another.")


@dataclass(frozen=True)
class Link:
    """prediction = function(slope × score). All but softmax act on each output alone, and never decrease."""

    name: LinkName = "identity"
    slope: float = 1.0

    def __call__(self, scores: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return _LINKS[self.name](self.slope * scores)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scoring:
    """score = (base + the leaves' values) / divisor, for each output.

    Tree t adds `value[leaf, k]` to output `first_output[t] + k`.
    """

    base: Floats
    first_output: Integers
    divisor: int = 1  # The number of trees, or of rounds, where they are averaged.
    raw_is_sum: bool = False  # Whether the library leaves the divisor out of the score that it calls raw.
    link: Link = Link()
    dtype: type[np.float32] | type[np.float64] = np.float64  # What the library sums in.
    # Whether the library starts from `base` and adds the trees in turn, so that our scores are its own, bit for bit.
    sequential: bool = True
    unsure_base: bool = False  # Whether they would be, but that our `base` may differ in its last place.
    classes: NDArray[Any] | None = None  # None unless the model chooses one class for each row.
    vote: Literal["sum", "soft", "hard"] = "sum"  # Leaves hold scores, class frequencies, or one vote.
    # With one output, a score above this gives the second class. With more, the first of the greatest wins.
    cutoff: float = 0.0
    # Whether the greatest is taken after the link, which may round scores together.
    compares_chances: bool = False

    @property
    def outputs(self) -> int:
        return len(self.base)

    def decide(self, scores: Floats) -> Integers:
        """The place in `classes` of each row's class."""
        chosen = scores[:, 0] > self.cutoff if self.outputs == 1 else scores.argmax(axis=1)
        return np.asarray(chosen, np.int64)
