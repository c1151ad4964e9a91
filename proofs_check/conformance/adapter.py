"""What the laws may know of an estimator, beyond `fit` and `predict`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from treelemma.impl.arrays import NONE
from treelemma.impl.ensemble.assembly import Draft, assemble
from treelemma.impl.ensemble.ensemble import Ensemble, Settings
from treelemma.impl.ensemble.features import Feature, default_names
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.errors import InputError, did_you_mean

Task: TypeAlias = Literal["regression", "classification"]
Criterion: TypeAlias = Literal["squared_error", "absolute_error", "poisson", "gini", "entropy"]
Combination: TypeAlias = Literal["average", "boosting"]
Inequality: TypeAlias = Literal["<=", "<"]

# The settings that laws choose, by scikit-learn's names. `sample_weight` is an argument of fit.
NAMES = (
    *("n_estimators", "random_state", "learning_rate", "max_depth", "min_samples_leaf", "max_leaf_nodes"),
    *("bootstrap", "oob_score", "monotonic_cst", "sample_weight"),
)


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """Every field is optional, and each unlocks some laws. The functions take a fitted model."""

    names: Mapping[str, str] = field(default_factory=dict)  # The estimator's own name for any of NAMES.
    task: Task | None = None
    # A root for each tree. A split is (feature, threshold, left, right); a leaf is a number, a class or shares.
    trees: Callable[[Any], Iterable[Any]] | None = None
    goes_left: Inequality = "<="  # How x compares with a threshold to go left.
    criterion: Criterion | None = None  # The loss that each split lowers most, and each leaf minimises.
    all_features: bool = True  # False if a node may be offered only some of the features.
    combines: Combination | None = None  # `bags` implies "average". Boosting is on squared error.
    l2: float = 0.0  # A boosted leaf holds the sum of its residuals over (rows + l2).
    bags: Callable[[Any], Any] | None = None  # For each tree, the rows that it drew, with repeats.
    oob: Callable[[Any], Any] | None = None  # Each row's OOB prediction or shares; else NaN, None or masked.
    oob_score: Callable[[Any], float] | None = None  # The R² or the accuracy of those.
    leaves: Callable[[Any, Any], Any] | None = None  # (model, X) → [row, tree], by its own lookup.
    tree_outputs: Callable[[Any, Any], Any] | None = None  # (model, X) → [tree, row], by the trees' methods.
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
    # In place of `trees`, a reader. Scripts cannot call it, so they quote the library's own way to the same facts.
    read: Callable[[Any], Ensemble] | None = None
    depths: Callable[[Any], Any] | None = None  # A number for each tree, as is the next.
    leaf_counts: Callable[[Any], Any] | None = None
    quoted_leaves: Callable[[Any, Any], Any] | None = None  # If there is no `leaves`.

    def __post_init__(self) -> None:
        for name in self.names.keys() - NAMES:
            raise InputError(
                f"The laws know no setting called {name!r}. {did_you_mean(name, NAMES)}"
                f"The keys of names are among: {', '.join(NAMES)}."
            )
        choices = {"task": Task, "criterion": Criterion, "combines": Combination, "goes_left": Inequality}
        for name, literal in choices.items():
            if getattr(self, name) not in (None, *get_args(literal)):
                raise InputError(
                    f"{name} is {getattr(self, name)!r}. Choose from: {', '.join(get_args(literal))}."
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


# Scripts quote the next three functions, and may import nothing of ours. So `descend` routes a row by itself.
def is_split(node: Any) -> bool:
    return isinstance(node, tuple) and len(node) == 4


def leaf_depths(node: Any) -> list[int]:
    return [1 + depth for child in node[2:] for depth in leaf_depths(child)] if is_split(node) else [0]


def descend(node: Any, x: Any, strict: bool, path: str = "") -> tuple[str, Any]:
    if not is_split(node):
        return path, node
    left = x[node[0]] < node[1] if strict else x[node[0]] <= node[1]
    return descend(node[2 if left else 3], x, strict, path + ("L" if left else "R"))


def with_tree_functions(adapter: Adapter, width: int) -> Adapter:
    """The adapter, with all that follows from its `trees`."""
    if (trees := adapter.trees) is None:
        return adapter
    strict = adapter.goes_left == "<"
    return replace(
        adapter,
        read=lambda model: _partitions(list(trees(model)), width, strict),
        leaves=adapter.leaves
        or (
            lambda model, X: np.transpose([[descend(root, x, strict)[0] for x in X] for root in trees(model)])
        ),
        tree_outputs=adapter.tree_outputs
        or (lambda model, X: [[descend(root, x, strict)[1] for x in X] for root in trees(model)]),
        depths=lambda model: [max(leaf_depths(root)) for root in trees(model)],
        leaf_counts=lambda model: [len(leaf_depths(root)) for root in trees(model)],
    )


def _partitions(roots: list[Any], width: int, strict: bool) -> Ensemble:
    """The trees' splits alone: the values are NaN."""
    records, sizes = [], []
    for root in roots:
        nodes = [root]
        for node in nodes:  # The list grows as it is walked.
            records.append(
                (*node[:2], len(nodes), len(nodes) + 1) if is_split(node) else (NONE, 0, NONE, NONE)
            )
            nodes += node[2:] if is_split(node) else ()
        sizes.append(len(nodes))
    feature, threshold, left, right = map(np.array, zip(*records, strict=True))
    draft = Draft(
        sizes=np.array(sizes),
        left=left,
        right=right,
        feature=feature,
        threshold=threshold.astype(np.float64),
        missing_left=np.zeros(len(left), np.bool_),
        value=np.zeros(len(left)),
    )
    shape = assemble(draft, lambda stated: np.nextafter(stated, -np.inf) if strict else stated)
    return Ensemble(
        library="an adapter",
        estimator="trees",
        features=tuple(Feature(name=name) for name in default_names(width)),
        named=False,
        nodes=replace(shape, value=shape.value + np.nan),
        scoring=Scoring(base=np.zeros(1), first_output=np.zeros(len(roots), np.int64)),
        settings=Settings(known=False),
    )
