"""Laws on the size of a tree."""

from typing import Any

import numpy as np
from hypothesis import strategies

from treelemma.proofs_check.conformance.law import Comparisons, Law


def leaf_count(
    model: Any, X: Any, leaf_counts: Any, *, max_depth: Any = None, min_samples_leaf: Any = None
) -> Comparisons:
    least = min_samples_leaf or 1
    if least < 1:  # A share of the rows.
        least = np.ceil(least * len(X))
    bound = max(1, int(len(X) // least)) if min_samples_leaf else np.inf  # The root is a leaf in any case.
    if max_depth is not None and 0 <= max_depth < 64:
        bound = min(bound, 2**max_depth)
    # New points can reach a leaf that holds no training row.
    mixed = np.random.RandomState(0).uniform(X.min() - 1, X.max() + 1, (500, X.shape[1]))
    for tree, leaves in enumerate(leaf_counts(model, np.vstack([X, mixed]))):
        yield {
            "what": f"The number of leaves of tree {tree}",
            "expected": f"at most {bound}",
            "actual": leaves,
            "kept": leaves <= bound,
            "telling": leaves > 1 and bound < len(np.unique(X, axis=0)),
        }


LEAF_COUNT = Law(
    "leaf-count",
    "leaf-count-bound",
    "A tree with depth limit D and minimum leaf m, on n rows, has at most min(2^D, max(1, ⌊n/m⌋)) leaves.",
    leaf_count,
    telling="trees that split and had the rows to pass the bound",
    examples=150,
    # Small values make the bound tight, even for a tree that sees only a bootstrap of the rows.
    varies={
        "max_depth": strategies.sampled_from((1, 2, 3, 6)),
        "min_samples_leaf": strategies.sampled_from((1, 1, 2, 2, 3, 5)),
    },
)
