"""What the laws may know of an estimator, beyond `fit` and `predict`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeAlias, get_args

from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError, did_you_mean

Task: TypeAlias = Literal["regression", "classification"]
Criterion: TypeAlias = Literal["squared_error", "absolute_error", "poisson", "gini", "entropy"]
Combination: TypeAlias = Literal["average", "boosting"]
Comparison: TypeAlias = Literal["<=", "<"]

# The settings that laws choose, by scikit-learn's names. `sample_weight` is an argument of fit.
NAMES = (
    *("n_estimators", "random_state", "learning_rate", "max_depth", "min_samples_leaf", "max_leaf_nodes"),
    *("bootstrap", "oob_score", "monotonic_cst", "sample_weight"),
)


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """Every field is optional, and each unlocks some laws. The functions take a fitted model.

    names         the estimator's own name for any of `NAMES`
    trees         model → a root for each tree. A split is the tuple (feature, threshold, left, right); a leaf
                  is its output: a number, a class, or a list of the classes' shares
    goes_left     how x compares with a threshold to go left
    criterion     the loss that each split lowers most, and that each leaf's value minimises
    combines      "average" (or vote), or "boosting" on squared error; `bags` implies the first
    bags          model → for each tree, the rows that it drew, with repeats
    oob           model → for each training row, its OOB prediction or class shares; NaN, None or masked if none
    oob_score     model → the R² or the accuracy of those predictions
    leaves        (model, X) → [row, tree]: the estimator's own leaf lookup
    tree_outputs  (model, X) → [tree, row]: what each tree's own method predicts
    """

    names: Mapping[str, str] = field(default_factory=dict)
    task: Task | None = None
    trees: Callable[[Any], Iterable[Any]] | None = None
    goes_left: Comparison = "<="
    criterion: Criterion | None = None
    all_features: bool = True  # False if a node may be offered only some of the features.
    combines: Combination | None = None
    l2: float = 0.0  # A boosted leaf holds the sum of its residuals over (rows + l2).
    bags: Callable[[Any], Any] | None = None
    oob: Callable[[Any], Any] | None = None
    oob_score: Callable[[Any], float] | None = None
    leaves: Callable[[Any, Any], Any] | None = None
    tree_outputs: Callable[[Any, Any], Any] | None = None
    # Whether X may hold NaN. Beside `trees`, this takes the two functions above.
    missing_values: bool = False
    signs_as: Callable[[list[int]], Any] = list  # The form that a monotone constraint takes.
    # By the estimator's own names, unless the user gives them: what makes it quiet and fit for small samples,
    settings: Mapping[str, Any] = field(default_factory=dict)
    # and what stops it from choosing splits at random.
    steady: Mapping[str, Any] = field(default_factory=dict)
    # By law: why the estimator is outside its hypotheses; and what the library's manual says of a departure.
    exempt: Mapping[str, str] = field(default_factory=dict)
    documented: Mapping[str, str] = field(default_factory=dict)
    # In place of `trees`, a reader. Scripts cannot call it, so they quote the library's own way to the same
    # facts: `depths` and `leaf_counts`, which give a number for each tree, and `leaves` if there is no lookup.
    read: Callable[[Any], Ensemble] | None = None
    quoted: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.names.keys() - NAMES:
            raise InputError(
                f"The laws know no setting called {name!r}. {did_you_mean(name, NAMES)}"
                f"The keys of names are among: {', '.join(NAMES)}."
            )
        choices = {"task": Task, "criterion": Criterion, "combines": Combination, "goes_left": Comparison}
        for name, kind in choices.items():
            if getattr(self, name) not in (None, *get_args(kind)):
                raise InputError(
                    f"{name} is {getattr(self, name)!r}. Choose from: {', '.join(get_args(kind))}."
                )
        for name in ("trees", "bags", "oob", "oob_score", "leaves", "tree_outputs"):
            if getattr(self, name) is not None and not callable(getattr(self, name)):
                raise InputError(f"{name} is not a function. Give one that takes the fitted model.")
        if self.missing_values and self.trees and not (self.leaves and self.tree_outputs):
            raise InputError(
                "trees does not say which way a missing value goes. With missing_values, give leaves and "
                "tree_outputs too."
            )

    def over(self, base: "Adapter") -> "Adapter":
        """The base, with whatever this adapter says."""
        changes: dict[str, Any] = {}
        silent = Adapter()
        for name in (entry.name for entry in fields(self)):
            if (value := getattr(self, name)) != getattr(silent, name):
                changes[name] = {**getattr(base, name), **value} if isinstance(value, Mapping) else value
        return replace(base, **changes)


@dataclass(frozen=True)
class Library:
    """`adapt` gives the adapter for an unfitted instance of one of the package's classes, if it knows one."""

    package: str
    adapt: Callable[[Any], Adapter | None]

    def owns(self, model: Any) -> bool:
        return any("Mixin" not in name for name in ancestors(type(model), self.package))


def ancestors(kind: type, package: str) -> set[str]:
    """The package's classes that this one is or descends from. By name, so that the package need not be imported."""
    return {each.__name__ for each in kind.__mro__ if f"{each.__module__}.".startswith(f"{package}.")}


def descends(model: Any, package: str, name: str) -> bool:
    return name in ancestors(type(model), package)
