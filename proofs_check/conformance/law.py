"""What a law is, and all that its check may ask about one estimator on one case."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import OWN_PREDICTION, Unrepresentable
from treelemma.proofs_check.conformance.adapter import with_tree_functions
from treelemma.proofs_check.conformance.estimator import EstimatorConfig, EstimatorUnderTest
from treelemma.proofs_check.conformance.samples import CaseRow, LawCase

# "follows": the claim implies the law. "related": it is on the same subject, and does not.
ClaimRelation: TypeAlias = Literal["follows", "related"]

METHODS = ("predict", "predict_proba", "decision_function")


class NotApplicable(Exception):
    """The estimator is outside the law's hypotheses, or does not show what the law needs. Says which."""


@dataclass(frozen=True)
class Discrepancy:
    """A broken comparison, and the lines with which a script makes it again.

    `code` follows `start`, and sets `expected` and `actual`. It may call the adapter's functions, and `uses`.
    """

    what: str
    expected: Any
    actual: Any
    code: str
    test: str  # What the script asserts.
    start: str = "model = ESTIMATOR\nmodel.fit(X, y)"
    uses: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    weights: list[int] | None = None


class FitError(Exception):
    """The estimator would not be made or fitted. The cause is its own error."""


def unknown(what: str, field: str) -> NotApplicable:
    return NotApplicable(f"Nothing shows {what}. An adapter's `{field}` would.")


class Trial:
    def __init__(
        self, estimator: EstimatorUnderTest, config: EstimatorConfig, case: LawCase, memo: dict[str, Any]
    ) -> None:
        self.estimator, self.config, self.case = estimator, config, case
        self.X: Floats = case.column("x")
        self.y: Integers = case.column("y")
        self.adapter = with_tree_functions(estimator.adapter_for(config.build()), self.X.shape[1])
        self.memo = memo  # What a check keeps from one trial to the next.
        self.nontrivial = 0
        self.fits = 0
        self.seen: Counter[str] = Counter()  # Under "ties": failed comparisons that may be no fault.
        self.notes: set[str] = set()  # Sentences for the report.

    def values(self, feature: int) -> Floats:
        """The feature's distinct values in the sample, increasing, without NaN."""
        return np.unique(self.X[~np.isnan(self.X[:, feature]), feature])

    def setting(self, name: str) -> Any:
        return self.estimator.setting(self.config, name)

    def require(self, *names: str) -> None:
        """The law does not apply unless the estimator has one of these settings."""
        if not any(map(self.estimator.accepts, names)):
            raise NotApplicable(f"The estimator has no setting that is known to mean {' or '.join(names)}.")

    def limit(self, name: str) -> int | None:
        """A limit on size. A minimum leaf below 1 is a share of the rows; 0 and less are no limit."""
        value = self.setting(name)
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            return None
        return math.ceil(float(value) * len(self.X) if float(value) < 1 else float(value))

    def fit(self, X: Floats, y: Integers, *, settings: Mapping[str, Any] = {}, **arguments: Any) -> Any:
        try:
            model = self.estimator.changed(self.config, settings).build()
            model.fit(X.copy(), y.copy(), **arguments)
        except Exception as error:  # The estimator is anyone's code.
            raise FitError from error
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
        if self.combines is None and (trees > 1 or self.estimator.accepts("n_estimators")):
            raise NotApplicable(
                "Nothing shows what each tree is grown on. An adapter's `bags` or `combines` would."
            )
        return self.bags(trees)

    def tree_outputs(self, points: Floats) -> Floats:
        """[tree, row, output]: a regression tree's prediction, or a classification tree's class shares."""
        if self.estimator.task is None:
            raise unknown("whether the outputs are numbers or classes", "task")
        if self.adapter.tree_outputs is None:
            raise unknown("what each tree predicts", "trees")
        found = np.array(self.adapter.tree_outputs(self.model, points.copy()), np.float64)
        if found.ndim == 3:
            return found
        if self.estimator.task == "regression":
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


Check: TypeAlias = Callable[[Trial], Discrepancy | None]


@dataclass(frozen=True, kw_only=True)
class ConformanceLaw:
    id: str
    claim: str
    claim_relation: ClaimRelation = "related"
    statement: str
    symptom: str  # What any violation means, in plain words.
    check: Check = lambda trial: None  # The function that the law decorates.
    # What the check counts in `Trial.nontrivial`: comparisons that a faulty model could have failed.
    nontrivial: str
    examples: int = 40
    # The values to try, simplest first: of settings that the user has not given, of settings made in any
    # case, and of the check's own options. None leaves a setting as the estimator has it.
    varies: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    forces: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    options: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    may_override: Sequence[str] = ()  # Varied after all, if the given values never put the law to the test.
    steady: bool = False  # Whether to make the adapter's steady settings.
    most_classes: int = 3
    tries_missing: bool = False  # Whether the check can take missing values, and they could break the law.
    # Given whether the task is regression, and the number of features. Never shrunk.
    own_cases: Callable[[bool, int], list[tuple[CaseRow, ...]]] | None = None
    remark: Callable[[Counter[str]], str] = lambda seen: ""  # On what the check put in `Trial.seen`.
    caveat: Callable[[Counter[str]], str] = lambda seen: ""  # The same, said only if the law holds.

    def __call__(self, check: Check) -> "ConformanceLaw":
        return replace(self, check=check)
