"""One type for every library's fitted trees."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.errors import Unrepresentable, require
from treelemma.impl.ensemble.features import Feature, accepted, encode_table, is_missing, missing_ranges
from treelemma.impl.ensemble.nodes import Indices, Nodes
from treelemma.impl.ensemble.scoring import Scoring

if TYPE_CHECKING:
    from treelemma.impl.ensemble.routing import Router

Counted: TypeAlias = Literal[
    "rows",  # Whatever their weights.
    "draws",  # A row counts as often as the bootstrap drew it.
    "distinct rows",  # In the bag, and of positive weight.
    "rows estimated from hessians",
    "rows of the parent",
    "nothing",  # The library takes the setting and ignores it.
]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a model declares about how it was trained. None is no limit, or none that is known."""

    known: bool = True  # False if the model has lost its settings, as XGBoost's files do.
    objective: str = ""  # The loss or criterion, by the library's name.
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    min_leaf_counts: Counted = "rows"
    min_leaf_weight: float | None = None  # In the units of `Nodes.weight`.
    monotone: Mapping[int, int] = field(default_factory=dict)  # By feature: 1 to rise, -1 to fall.
    subsampled: bool = False  # Whether a tree may have been grown on fewer than all the training rows.
    parameters: Mapping[str, Any] = field(default_factory=dict)  # Everything, by the library's own names.


@dataclass(frozen=True, eq=False, kw_only=True)
class Bags:
    """The rows that each tree drew, and what the library made of those that it did not."""

    rows: int  # In the training table.
    counts: Callable[[], Iterator[Integers]]  # For each tree in turn, how often it drew each row.
    draws: int  # For each tree.
    replacement: bool = True
    weights: Floats | None = None  # A row's chance at each draw is in proportion; None if all are equal.
    oob_outputs: Floats | None = None  # The library's own: [row] or [row, class].
    oob_score: float | None = None


def directions(signs: Any) -> dict[int, int]:
    """A sign for each feature, or None, as `Settings.monotone`."""
    return {} if signs is None else {feature: int(sign) for feature, sign in enumerate(signs) if int(sign)}


BLOCK_LEAVES = 2**24  # 64 MB.
Labels = Mapping[int, Sequence[Any]]  # For each categorical feature, each row's label.


class Answers(NamedTuple):
    """What a library gives for some rows. None where it has no such method."""

    scores: Any = None
    predictions: Any = None  # Through the link: for a classifier, the chances.
    classes: Any = None


Ask = Callable[[Floats, Labels], Answers]  # For coded rows, with their labels.


class Unavailable(Exception):
    """The library cannot be asked about a file. The message says why."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Original:
    """The model that an Ensemble was read from, and how to ask it for its own predictions."""

    ask: Ask
    version: str | None  # Of the library: the one that saved the file, or that holds the live model.
    sha256: str | None = None  # Of the file.


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Ensemble:
    """A fitted model, read exactly.

    `apply` and `predict` take a table X as the library would. The other methods take coded `rows`, as
    `encode` gives: float64, a column for each feature, with NaN for missing values and codes for categories.
    """

    library: str
    estimator: str  # The class's name, or for a file the library's.
    features: tuple[Feature, ...]
    named: bool  # False if the model has no names, and we call its features x0, x1, …
    nodes: Nodes
    scoring: Scoring
    settings: Settings
    bags: Bags | None = None
    original: Original | None = None
    # Where the model has dropped some columns and ignores them: each feature's place in a table without names.
    places: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        nodes, scoring, first = self.nodes, self.scoring, self.scoring.first_output
        count, classes = len(self.features), scoring.classes
        require(count and nodes.feature.max() < count, "a split's feature does not exist")
        fits = len(first) == self.tree_count and 0 <= first.min() <= first.max() < scoring.outputs
        require(
            fits and first.max() + nodes.value.shape[1] <= scoring.outputs, "a tree's output does not exist"
        )
        require(scoring.base.ndim == 1 and np.isfinite(scoring.base).all(), "its base score is not finite")
        require(0 < scoring.link.slope < np.inf, "its link does not rise")
        if classes is not None:
            counted = classes.shape in {(scoring.outputs,), (max(scoring.outputs, 2),)}
            require(counted and (len(classes) > 1 or scoring.cutoff == np.inf), "a class is lost")
        categorical = np.array([feature.is_categorical for feature in self.features])
        splits = np.count_nonzero(np.append(categorical, False)[nodes.feature]) if categorical.any() else 0
        agree = splits == len(nodes.sets.nodes) and categorical[nodes.feature[nodes.sets.nodes]].all()
        require(agree, "a feature is split both as a number and as a category")
        require(all(0 <= key < count for key in self.settings.monotone), "a constraint has no feature")

    def __repr__(self) -> str:
        sizes = f"{self.tree_count:,} trees, {len(self.nodes):,} nodes, {len(self.features):,} features"
        return f"<Ensemble of {self.library}'s {self.estimator}: {sizes}>"

    @property
    def tree_count(self) -> int:
        return len(self.nodes.roots)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    def encode(self, X: Any) -> Floats:
        """An array or a data frame as coded rows. A frame's columns match by name, if the model has names."""
        return encode_table(self.features, X, by_name=self.named, places=self.places)

    def apply(self, X: Any, *, threads: int | None = None) -> Indices:
        """[row, tree]: the leaf, by the number that the library's own leaf lookup gives."""
        return self._router.leaves(accepted(self.features, self.encode(X)), threads, labelled=True)

    def predict(self, X: Any, *, threads: int | None = None) -> NDArray[Any]:
        """Each row's class, or its prediction: [row], or [row, output] if there are several."""
        scores, scoring = self.scores(self.encode(X), threads=threads), self.scoring
        if scoring.classes is not None:
            compared = scoring.link(scores) if scoring.compares_chances else scores
            return scoring.classes[scoring.decide(compared)]
        return scoring.link(scores[:, 0] if scoring.outputs == 1 else scores)

    def goes_left(self, splits: ArrayLike, x: ArrayLike) -> Flags:
        """The routing rule: whether each split sends left its x, a coded value of the split's feature.

        A missing x goes left just when `missing_left`; any other, at a category split, just when it is in the
        split's set, and elsewhere just when x <= threshold. The kernels are tested against this.
        """
        nodes, splits = self.nodes, np.atleast_1d(splits)
        values, thresholds = np.broadcast_to(x, splits.shape), nodes.threshold[splits]
        left = values <= thresholds
        if len(nodes.sets.nodes):
            by_set = np.nonzero(np.isnan(thresholds))
            left[by_set] = nodes.sets.contain(splits[by_set], values[by_set])
        ranges = self._missing_ranges
        gaps = (
            np.isnan(values) if ranges is None else is_missing(values, *ranges.take(nodes.feature[splits], 1))
        )
        sides: Flags = np.where(gaps, nodes.missing_left[splits], left)
        return sides

    def leaves(self, rows: ArrayLike, *, threads: int | None = None) -> Indices:
        """[row, tree]: the leaf's place in `nodes`. Each tree's column is contiguous."""
        return self._router.leaves(accepted(self.features, rows), threads)

    def blocks(self, rows: ArrayLike, *, threads: int | None = None) -> Iterator[tuple[slice, Indices]]:
        """Runs of rows with their `leaves`, in bounded memory."""
        table, size = accepted(self.features, rows), max(BLOCK_LEAVES // self.tree_count, 1)
        for start in range(0, len(table), size):
            run = slice(start, min(start + size, len(table)))
            yield run, self._router.leaves(table[run], threads)

    def scores(self, rows: ArrayLike, *, threads: int | None = None) -> Floats:
        """[row, output]: the scores before the link, in bounded memory."""
        return self._router.scores(accepted(self.features, rows), threads)

    def thresholds(self, feature: int) -> Floats:
        """The feature's distinct thresholds, increasing. Infinite ones part only the missing values from the rest."""
        own = self.nodes.threshold[self._splits_by_feature[feature]]
        return np.unique(own[~np.isnan(own)])

    def splits(self, feature: int) -> NDArray[np.intp]:
        """The nodes that split on the feature, increasing."""
        return self._splits_by_feature[feature]

    def gains(self) -> Floats | None:
        """The total gain of each feature's splits, if the library stores gains."""
        gain = self.nodes.gain
        return None if gain is None else np.array([gain[own].sum() for own in self._splits_by_feature])

    def rounding(self) -> Floats:
        """For each output, a bound on how far the library's score is from the exact one, in any order of sums."""
        nodes, scoring = self.nodes, self.scoring
        reach, terms = np.abs(scoring.base), np.zeros(scoring.outputs)
        outputs = scoring.first_output[:, None] + np.arange(nodes.value.shape[1])
        np.add.at(reach, outputs, np.maximum.reduceat(np.abs(nodes.value), nodes.roots))
        np.add.at(terms, outputs, 1)
        if not scoring.sequential:
            # The base may have gone through a link, and XGBoost's DART adds it to each tree and takes it off again.
            reach += 3 * (1 + np.abs(scoring.base))
        # Each addition errs by half an epsilon of its result at most; weights and the division add a few more.
        precision = np.finfo(scoring.dtype)
        growth = np.expm1((terms + 4) * float(precision.eps) / 2)
        bound: Floats = growth * reach / scoring.divisor + (terms + 4) * float(precision.smallest_subnormal)
        return bound

    def raw(self) -> "Ensemble":
        """The model whose scores are those that the library calls raw."""
        return self.with_scoring(divisor=1) if self.scoring.raw_is_sum else self

    def with_scoring(self, **changes: Any) -> "Ensemble":
        return replace(self, scoring=replace(self.scoring, **changes))

    def with_original(self, ask: Ask, version: str | None) -> "Ensemble":
        return replace(self, original=Original(ask=ask, version=version))

    def first_trees(self, count: int) -> "Ensemble":
        """For routing through fewer trees. Nodes keep their numbers, and a mean keeps its divisor."""
        if count >= self.tree_count:
            return self
        scoring = replace(self.scoring, first_output=self.scoring.first_output[:count])
        return replace(self, nodes=self.nodes.first_trees(count), scoring=scoring)

    def refusal(
        self, construct: str, remedy: str, scores: Callable[[Any], Any] | None = None
    ) -> Unrepresentable:
        """The error for a model that routes as this one does, but predicts by more than its leaves' values."""
        blank = replace(self.nodes, value=np.full_like(self.nodes.value, np.nan))
        return Unrepresentable(construct, remedy, replace(self, nodes=blank), scores)

    @cached_property
    def _missing_ranges(self) -> Floats | None:
        """[end, feature], unless no feature has one."""
        return missing_ranges(self.features).T if any(own.missing_range for own in self.features) else None

    @cached_property
    def _router(self) -> "Router":
        from treelemma.impl.ensemble.routing import Router

        return Router(self.nodes, self.features, self.scoring)

    @cached_property
    def _splits_by_feature(self) -> list[NDArray[np.intp]]:
        order = np.argsort(self.nodes.feature, kind="stable")
        return np.split(order, np.searchsorted(self.nodes.feature[order], np.arange(len(self.features))))[1:]
