"""How far from a row the trees' best leaves, taken one by one, first add up to more than a floor."""

from typing import Any

import numpy as np

from treelemma.impl.search.kernel.problem import NEVER, compiled


@compiled
def first_radius(trees: Any, chosen: Any, values: Any, floor: int, costs: Any, radii: Any) -> int:
    """That radius's place. No point whose cells all cost less sums above the floor. NaN is out of reach."""
    feature_cells, roots, feature, left, right, node_toggles, toggles = trees
    # The least cost among a feature's cells up to each, and from each on. A run costs at least both.
    below, above = np.empty(len(costs), np.float64), np.empty(len(costs), np.float64)
    for own in range(len(feature_cells) - 1):
        low, high, up, down = feature_cells[own], feature_cells[own + 1], np.inf, np.inf
        for cell in range(low, high):
            mirror = low + high - 1 - cell
            up = below[cell] = costs[cell] if costs[cell] < up else up
            down = above[mirror] = costs[mirror] if costs[mirror] < down else down
    distances, tree_leaves = np.empty(len(left), np.float64), np.empty(len(chosen) + 1, np.int64)
    leaves, count = np.empty(len(left), np.int64), 0
    for place in range(len(chosen)):
        tree, tree_leaves[place] = chosen[place], count
        distances[roots[tree]] = 0
        for node in range(roots[tree], roots[tree + 1] if tree + 1 < len(roots) else len(left)):
            if left[node] < 0:
                leaves[count] = node
                count += 1
                continue
            first, end, begin = node_toggles[node], node_toggles[node + 1], feature_cells[feature[node]]
            this = that = np.inf
            for toggle in range(first, end + 1):
                stop = toggles[toggle] if toggle < end else feature_cells[feature[node] + 1]
                if begin < stop:
                    this, begin = min(this, max(above[begin], below[stop - 1])), stop
                this, that = that, this
            to_left, to_right = (that, this) if (end - first) & 1 else (this, that)
            distances[left[node]] = max(distances[node], to_left)
            distances[right[node]] = max(distances[node], to_right)
    tree_leaves[len(chosen)] = count
    low, high = 0, len(radii)
    while low < high:
        middle, total = (low + high) // 2, 0
        for place in range(len(chosen)):
            best = NEVER
            for leaf in range(tree_leaves[place], tree_leaves[place + 1]):
                best = max(best, values[leaves[leaf]] if distances[leaves[leaf]] <= radii[middle] else NEVER)
            total += best
        low, high = (low, middle) if total > floor else (middle + 1, high)
    return low
