"""scikit-learn's random forests on the features of the stump experiment."""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier

from treelemma.impl.arrays import Floats
from treelemma.impl.statistics.importance import squared_errors
from treelemma.impl.statistics.lab.stumps import Source


def run_forests(
    sources: Sequence[Source],
    columns: Sequence[int],
    *,
    samples: int,
    holdout: int,
    trees: int,
    drawn_features: int,
    repetitions: int,
    seed: int,
) -> tuple[Floats, Floats]:
    """Impurity and holdout permutation importance, by repetition and column. A column names its source."""
    random, rows = np.random.default_rng(seed), samples + holdout
    impurity, permutation = np.zeros((2, repetitions, len(columns)))
    for repetition in range(repetitions):
        y = random.integers(2, size=rows)
        drawn = [
            y ^ (random.random(rows) >= (1 + each.effect) / 2)
            if each.effect
            else random.integers(each.levels, size=rows)
            for each in sources
        ]
        X = np.array(drawn, dtype=np.float32)[list(columns)].T
        # The holdout, then a copy of it for each column with that column shuffled: one call predicts them all.
        copies = np.tile(X[samples:], (len(columns) + 1, 1, 1))
        for column in range(len(columns)):
            random.shuffle(copies[column + 1, :, column])
        with config_context(assume_finite=True, skip_parameter_validation=True):
            forest = RandomForestClassifier(
                trees, max_features=drawn_features, random_state=random.integers(2**32)
            )
            losses = squared_errors(forest.fit(X[:samples], y[:samples]), np.tile(y[samples:], len(copies)))
            plain, *shuffled = losses(np.concatenate(copies)).reshape(len(copies), -1).mean(axis=1)
        impurity[repetition], permutation[repetition] = forest.feature_importances_, shuffled - plain
    return impurity, permutation
