"""A small tree library of one's own, with nothing of scikit-learn's. my_adapter.py unlocks its laws."""

import numpy as np


class Node:
    def __init__(self, X, y, depth, min_leaf):
        self.mean, self.left, self.right = y.mean(), None, None
        cuts = [(j, t) for j in range(X.shape[1]) for t in np.unique(X[:, j])[1:]] if depth else []
        cuts = [(j, t) for j, t in cuts if min_leaf <= np.sum(X[:, j] < t) <= len(y) - min_leaf]
        if cuts and y.var() > 0:
            self.feature, self.threshold = min(cuts, key=lambda cut: error(y, X[:, cut[0]] < cut[1]))
            left = X[:, self.feature] < self.threshold
            self.left, self.right = (Node(X[side], y[side], depth - 1, min_leaf) for side in (left, ~left))

    def predict(self, x):
        if self.left is None:
            return self.mean
        return (self.left if x[self.feature] < self.threshold else self.right).predict(x)


def error(y, left):
    return sum(side.sum() * y[side].var() for side in (left, ~left))


class Forest:
    def __init__(self, size=20, depth=3, min_leaf=1, seed=0):
        self.size, self.depth, self.min_leaf, self.seed = size, depth, min_leaf, seed

    def fit(self, X, y):
        self.bags = np.random.default_rng(self.seed).integers(len(y), size=(self.size, len(y)))
        self.roots = [Node(X[bag], y[bag], self.depth, self.min_leaf) for bag in self.bags]
        self.oob = [self.predict_out_of_bag(row, x) for row, x in enumerate(X)]

    def predict_out_of_bag(self, row, x):
        votes = [root.predict(x) for root, bag in zip(self.roots, self.bags, strict=True) if row not in bag]
        return np.mean(votes) if votes else None

    def predict(self, X):
        return np.array([sum(root.predict(x) for root in self.roots) for x in X]) / self.size
