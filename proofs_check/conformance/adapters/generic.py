"""What can be read from any estimator that follows scikit-learn's conventions."""

from typing import Any

import numpy as np

from treelemma.proofs_check.conformance.adapter import Adapter


def leaves_reached(model: Any, X: Any) -> list[int]:
    return [len(np.unique(leaves)) for leaves in np.reshape(model.apply(X), (len(X), -1)).T]


def generic(model: Any) -> Adapter:
    return Adapter({"leaf_counts": leaves_reached} if hasattr(model, "apply") else {})
