"""Bagged CART trees, with their bootstrap counts and out-of-bag (OOB) predictions."""

from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.options import whole
from treelemma.impl.reference import inputs
from treelemma.impl.reference.cart import class_trees, regression_trees
from treelemma.impl.reference.kernel import EPSILON
from treelemma.impl.reference.tree import Tree

Voters = Flags  # Entry [b, i]: whether tree b has a say on row i.


def out_of_bag(counts: Integers) -> Voters:
    """The trees that drew a row zero times."""
    return np.equal(counts, 0)


class _Forest(BaseEstimator):
    trees_: list[Tree]
    bootstrap_counts_: Integers  # Entry [b, i]: how many times tree b drew row i.
    oob_prediction_: np.ma.MaskedArray[Any, Any]  # Masked where every tree drew the row.

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def apply(self, X: ArrayLike) -> Integers:
        """Entry [i, b]: the node number of the leaf that row i reaches in tree b."""
        table = inputs.queries(self, X)
        return np.column_stack([tree.apply(table) for tree in self.trees_])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        table = inputs.queries(self, X)
        return self._combine(table, self._everyone(table))

    def _combine(self, X: Floats, voters: Voters) -> NDArray[Any]:
        """The prediction of each row's voters, of which it has at least one."""
        raise NotImplementedError

    def _everyone(self, X: Floats) -> Voters:
        return np.broadcast_to(True, (len(self.trees_), len(X)))

    def _bags(self, counts: ArrayLike | None, rows: int) -> Integers:
        if counts is not None:
            return inputs.count_vectors(counts, rows, dimensions=2)
        trees = whole("n_estimators", self.n_estimators, least=1)
        random = inputs.generator(self.random_state)
        return np.array([np.bincount(random.randint(rows, size=rows), minlength=rows) for _ in range(trees)])

    def _predict_out_of_bag(self, X: Floats) -> np.ma.MaskedArray[Any, Any]:
        voters = out_of_bag(self.bootstrap_counts_)
        defined = voters.any(axis=0)
        known = self._combine(X[defined], voters[:, defined])
        # Whoever drops the mask from numbers finds NaN, and no plausible value.
        predictions = np.full(len(X), np.nan) if known.dtype == np.float64 else np.zeros(len(X), known.dtype)
        predictions[defined] = known
        return np.ma.MaskedArray(predictions, mask=~defined)


class ForestRegressor(RegressorMixin, _Forest):
    """The mean of CART trees, each grown on a bootstrap."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, counts: ArrayLike | None = None) -> Self:
        """With `counts`, grow one tree on each of its count vectors instead of drawing `n_estimators`."""
        table, targets = inputs.regression_sample(self, X, y)
        bags = self._bags(counts, len(table))
        self.trees_, self.bootstrap_counts_ = regression_trees(self, table, targets, bags), bags
        self.oob_prediction_ = self._predict_out_of_bag(table)
        return self

    def _combine(self, X: Floats, voters: Voters) -> Floats:
        total = sum(tree.predict(X) * votes for tree, votes in zip(self.trees_, voters, strict=True))
        means: Floats = total / voters.sum(axis=0)
        return means


class ForestClassifier(ClassifierMixin, _Forest):
    """A vote of CART trees, each grown on a bootstrap. Exact ties go to the least class.

    Hard voting counts the leaves' majority classes; soft voting averages the leaves' frequencies.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        voting: Literal["hard", "soft"] = "hard",
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            n_estimators, max_depth=max_depth, min_samples_leaf=min_samples_leaf, random_state=random_state
        )
        self.voting = voting

    def fit(self, X: ArrayLike, y: ArrayLike, *, counts: ArrayLike | None = None) -> Self:
        """With `counts`, grow one tree on each of its count vectors instead of drawing `n_estimators`."""
        inputs.one_of("voting", self.voting, "hard", "soft")
        table, codes, self.classes_ = inputs.class_sample(self, X, y)
        bags = self._bags(counts, len(table))
        # A leaf shares its one vote among the classes in proportion to its ballot.
        single, trees, ballots = np.eye(len(self.classes_), dtype=np.int8), [], []
        for tree, held in class_trees(self, table, codes, bags):
            trees.append(tree)
            ballots.append(held if self.voting == "soft" else single.take(tree.value, axis=0))
        self.trees_, self.ballots_, self.bootstrap_counts_ = trees, ballots, bags
        self.oob_prediction_ = self._predict_out_of_bag(table)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the vote."""
        table = inputs.queries(self, X)
        return self._vote(table, self._everyone(table))[0]

    def _combine(self, X: Floats, voters: Voters) -> NDArray[Any]:
        return self.classes_.take(self._vote(X, voters)[1])

    def _vote(self, X: Floats, voters: Voters) -> tuple[Floats, Integers]:
        """The classes' shares and the winner. Where rounding could decide, the vote is counted in fractions."""
        leaves = [tree.apply(X) for tree in self.trees_]
        # Classes come first, so that each of NumPy's inner loops is over the rows.
        shares, is_rounded = np.zeros((len(self.classes_), len(X))), np.zeros(len(X), dtype=bool)
        for ballots, leaf, votes in zip(self.ballots_, leaves, voters, strict=True):
            cast = np.ascontiguousarray(ballots.take(leaf, axis=0).T, dtype=np.float64)
            sizes = cast.sum(axis=0)
            shares += cast / sizes * votes
            is_rounded |= cast.max(axis=0) < sizes  # Whole votes add up exactly.
        shares /= voters.sum(axis=0)
        close = shares >= shares.max(axis=0) - 2 * (len(leaves) + 2) * EPSILON
        shares, winners = shares.T.copy(), shares.argmax(axis=0)
        for row in np.flatnonzero(is_rounded & (close.sum(axis=0) > 1)):
            voting = np.flatnonzero(voters[:, row])
            exact = _exact_shares([self.ballots_[tree][leaves[tree][row]].tolist() for tree in voting])
            shares[row], winners[row] = exact, exact.index(max(exact))
        return shares, winners


def _exact_shares(ballots: list[list[int]]) -> list[Fraction]:
    sizes = [sum(ballot) * len(ballots) for ballot in ballots]
    return [sum(map(Fraction, column, sizes), Fraction(0)) for column in zip(*ballots, strict=True)]
