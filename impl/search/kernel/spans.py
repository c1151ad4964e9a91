"""The least and the greatest leaf below each node."""

from typing import Any

import numpy as np

from treelemma.impl.search.kernel.problem import compiled


@compiled
def leaf_spans(left: Any, right: Any, values: Any) -> tuple[Any, Any]:
    least, most = np.empty(values.shape, np.float64), np.empty(values.shape, np.float64)
    for node in range(len(left) - 1, -1, -1):  # Children come after their parents.
        for k in range(values.shape[1]):
            if left[node] < 0:
                least[node, k] = most[node, k] = values[node, k]
            else:
                least[node, k] = min(least[left[node], k], least[right[node], k])
                most[node, k] = max(most[left[node], k], most[right[node], k])
    return least, most
