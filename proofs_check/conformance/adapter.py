"""What the laws may know of one library's estimator, beyond `fit` and `predict`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

NOT_BAGGED = {"oob-prediction": "The estimator is not bagged, so it makes no OOB predictions."}


@dataclass(frozen=True)
class Adapter:
    """A law asks for readers by name. Each takes the fitted model and a table X:

    leaf_counts         for each tree, its number of leaves (or of those that X reaches)
    thresholds          (feature, threshold) for every split
    bootstrap_counts    [tree, row]: how often the tree drew the row of the training table X
    tree_outputs        [tree, row]: the tree's prediction; for a classifier, [tree, row, class]: its frequencies
    oob_outputs         [row]: the model's OOB prediction; or [row, class]: the classes' shares of its OOB vote
    """

    readers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    # The estimator's name for each setting that the laws know by another: theirs are scikit-learn's forests'.
    names: Mapping[str, str] = field(default_factory=dict)
    # Settings to make explicit, so that the laws can reach into them.
    spelled_out: Mapping[str, Any] = field(default_factory=dict)
    # By law: why this estimator is outside the hypotheses of its claim.
    exempt: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Library:
    """`adapt` gives the adapter for an unfitted estimator of the library's, or a subclass's; else None."""

    adapt: Callable[[Any], Adapter | None]
