"""One estimator on one case: all that a judge may ask about it."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import OWN_PREDICTION, Unrepresentable
from treelemma.proofs_check.conformance.cases import Case
from treelemma.proofs_check.conformance.law import NotApplicable
from treelemma.proofs_check.conformance.nested import completed
from treelemma.proofs_check.conformance.recipe import Recipe
from treelemma.proofs_check.conformance.subject import Subject

METHODS = ("predict", "predict_proba", "decision_function")


class Refused(Exception):
    """The estimator would not be made or fitted. The cause is its own error."""


def unknown(what: str, field: str) -> NotApplicable:
    return NotApplicable(f"Nothing shows {what}. An adapter's `{field}` would.")


class Trial:
    def __init__(self, subject: Subject, recipe: Recipe, case: Case, memo: dict[str, Any]) -> None:
        self.subject, self.recipe, self.case = subject, recipe, case
        self.X: Floats = case.column("x")
        self.y: Integers = case.column("y")
        self.adapter = completed(subject.adapter_for(recipe.build()), self.X.shape[1])
        self.memo = memo  # What a judge keeps from one trial to the next.
        self.telling = 0
        self.excused = 0  # Comparisons that failed, for a reason that may be no fault.
        self.fits = 0
        self.seen: Counter[str] = Counter()

    def values(self, feature: int) -> Floats:
        """The feature's distinct values in the sample, increasing, without NaN."""
        return np.unique(self.X[~np.isnan(self.X[:, feature]), feature])

    def setting(self, name: str) -> Any:
        """The setting's value in this trial; None if the estimator has no such setting."""
        return self.recipe.value(self.subject.own_name(name)) if self.subject.accepts(name) else None

    def limit(self, name: str) -> int | None:
        """A limit on size. A minimum leaf below 1 is a share of the rows; 0 and less are no limit."""
        value = self.setting(name)
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            return None
        return math.ceil(float(value) * len(self.X) if float(value) < 1 else float(value))

    def fit(self, X: Floats, y: Integers, *, settings: Mapping[str, Any] = {}, **arguments: Any) -> Any:
        try:
            model = self.subject.changed(self.recipe, settings).build()
            model.fit(X.copy(), y.copy(), **arguments)
        except Exception as error:  # The estimator is anyone's code.
            raise Refused from error
        self.fits += 1
        return model

    @cached_property
    def model(self) -> Any:
        return self.fit(self.X, self.y)

    @property
    def methods(self) -> list[str]:
        return [name for name in METHODS if hasattr(self.model, name)]

    def outputs(self, method: str, points: Floats, model: Any = None) -> NDArray[Any]:
        """[row, output], from the estimator's own method."""
        found = np.asarray(getattr(self.model if model is None else model, method)(points.copy()))
        return (found if found.dtype.kind == "f" else found.astype(np.float64)).reshape(len(points), -1)

    @cached_property
    def _read(self) -> tuple[Ensemble | None, str | None]:
        try:
            return self.adapter.read(self.model) if self.adapter.read else None, None
        except Unrepresentable as error:
            return error.partition, None if error.construct == OWN_PREDICTION else error.construct

    @property
    def ensemble(self) -> Ensemble | None:
        """The trees, if they can be read. Their values are NaN if they do not account for the predictions."""
        return self._read[0]

    @property
    def construct(self) -> str | None:
        """What makes the model more than a sum of constant leaves, if its reader has met any such thing."""
        return self._read[1]

    def need(self, field: str, what: str) -> Callable[..., Any]:
        if (function := getattr(self.adapter, field)) is None:
            raise unknown(what, field)
        return function  # type: ignore[no-any-return]

    def leaves(self, points: Floats) -> NDArray[Any]:
        """[tree, row]: a name for the leaf, by the estimator's own lookup if it has one."""
        if self.adapter.leaves:
            return np.reshape(self.adapter.leaves(self.model, points.copy()), (len(points), -1)).T
        if self.ensemble is None:
            raise unknown("which leaf a row reaches", "trees")
        return self.ensemble.leaves(points).T

    def bags(self, trees: int = 1) -> Integers:
        """[tree, row]: how often the tree drew the row; once, if the estimator is not bagged."""
        if self.adapter.bags is None:
            return np.ones((trees, len(self.X)), np.int64)
        drawn = self.adapter.bags(self.model)
        return np.array([np.bincount(np.asarray(rows, np.int64), minlength=len(self.X)) for rows in drawn])

    def grown_on(self, trees: int) -> Integers:
        """The bags, if that is sure: of an unknown ensemble, not even one tree need have seen the sample as it is."""
        if self.combines is None and (trees > 1 or self.subject.accepts("n_estimators")):
            raise NotApplicable(
                "Nothing shows what each tree is grown on. An adapter's `bags` or `combines` would."
            )
        return self.bags(trees)

    def tree_outputs(self, points: Floats) -> Floats:
        """[tree, row, output]: a regression tree's prediction, or a classification tree's class shares."""
        if self.subject.task is None:
            raise unknown("whether the outputs are numbers or classes", "task")
        if self.adapter.tree_outputs is None:
            raise unknown("what each tree predicts", "trees")
        found = np.array(self.adapter.tree_outputs(self.model, points.copy()), np.float64)
        if found.ndim == 3:
            return found
        if self.subject.task == "regression":
            return found[..., None]
        shares: Floats = np.eye(self.y.max() + 1)[found.astype(np.int64)]
        return shares

    @property
    def combines(self) -> str | None:
        return self.adapter.combines or ("average" if self.adapter.bags else None)

    @cached_property
    def points(self) -> Floats:
        """The distinct training rows, and new ones: between them and a little beyond."""
        least, most = np.nanmin(self.X), np.nanmax(self.X)
        spread = (most - least) / 8 + 1 / 8
        mixed = np.random.RandomState(0).uniform(least - spread, most + spread, (24, self.X.shape[1]))
        return np.vstack([np.unique(self.X, axis=0), mixed.round(2)])
