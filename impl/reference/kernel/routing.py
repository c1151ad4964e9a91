"""Sending rows down a tree."""

import numpy as np

from treelemma.impl.reference.kernel.layout import NONE, Array

ROWS_AT_ONCE = 256


def route(
    feature: Array, threshold: Array, left: Array, right: Array, X: Array, reached: Array, moving: Array
) -> bool:
    """Move each row from node 0 to its leaf. False if one meets a feature or a node that does not exist.

    Many rows take a step together, so that none waits for memory. Unsigned indices save a test on each use.
    """
    nodes, width = np.uint64(min(len(feature), len(threshold), len(left), len(right))), np.uint64(X.shape[1])
    if not nodes:
        return False
    for start in range(0, len(X) if left[0] != NONE else 0, ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(X) - start)
        for place in range(count):
            moving[place] = start + place
        while count:
            waiting, count = count, 0
            for place in range(waiting):
                row = moving[place]
                node = np.uint64(reached[row])
                column = np.uint64(feature[node])
                if column >= width:
                    return False
                # Arithmetic, since a branch here would be guessed wrong.
                step = (left[node] - right[node]) * (X[row, column] <= threshold[node])
                child = np.uint64(right[node] + step)
                if child >= nodes:
                    return False
                reached[row], moving[np.uint64(count)] = child, row
                count += 1 if left[child] != NONE else 0
    return True
