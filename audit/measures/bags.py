"""The rows that no tree left out of its bag, and what that does to the out-of-bag (OOB) score."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from treelemma.audit import lemmas
from treelemma.audit.inputs import AuditDataset, AuditInputs
from treelemma.audit.measures.tails import LISTED_ROWS
from treelemma.impl.arrays import Flags, Floats, Integers
from treelemma.impl.ensemble.ensemble import Bags, Ensemble
from treelemma.impl.ensemble.scoring import Scoring

MOST_WEIGHT_GROUPS = 6
MOST_TREES = 10**9
TOLERATED = 0.05  # The expected number of rows that are never OOB, when there are enough trees.


@dataclass(frozen=True, eq=False)
class BagMembership:
    never: Flags  # For every training row.
    sampled: Integers
    left_out: Flags  # [tree, sampled row]


@dataclass(frozen=True)
class OobGroup:
    label: str
    rows: int
    never: int
    expected: float | None


@dataclass(frozen=True, kw_only=True)
class OobScore:
    metric: str
    defined: float  # On the rows that have an OOB prediction and a target,
    rows: int  # which are this many.
    all_rows: float | None  # On all rows, with whatever the library put in for the others.


@dataclass(frozen=True, kw_only=True)
class OobComparison:
    """Our own OOB predictions, on the sampled rows where they are defined."""

    rows: int
    differ: int  # From the whole model's prediction: in class, or in value.
    first_rows: tuple[int, ...]  # The first of another class, or those furthest in value.
    mean_gap: float  # In value, or in the chance of a class.
    unlike_library: int | None


@dataclass(frozen=True, kw_only=True)
class OutOfBag:
    rows: int
    never: int
    first_rows: tuple[int, ...]
    expected: float | None
    expected_unweighted: float | None  # None unless weights drive the draws.
    trees_needed: int | None
    by_class: tuple[OobGroup, ...]
    by_weight: tuple[OobGroup, ...]
    library_score: float | None
    score: OobScore | None
    comparison: OobComparison | None

    def groups(self, most_classes: int | None = None) -> list[OobGroup]:
        """All the rows, each class and each weight, labelled as such."""
        return [
            OobGroup("all", self.rows, self.never, self.expected),
            *(replace(each, label=f"class {each.label}") for each in self.by_class[:most_classes]),
            *(replace(each, label=f"weight {each.label}") for each in self.by_weight),
        ]


def membership_of(inputs: AuditInputs, bags: Bags) -> BagMembership:
    never, sampled, trees = np.ones(bags.rows, np.bool_), inputs.sampled(bags.rows), inputs.model.tree_count
    left_out = np.empty((trees, len(sampled)), np.bool_)
    for tree, counts in enumerate(bags.counts()):
        inputs.progress("Drawing the bags again", tree, trees)
        never &= counts > 0
        left_out[tree] = counts[sampled] == 0
    return BagMembership(never, sampled, left_out)


def out_of_bag_scores(model: Ensemble, rows: Floats, left_out: Flags) -> Floats:
    """[row, output]: the mean over the trees that left the row out. Each row must have one."""
    nodes, sums = model.nodes, np.zeros((len(rows), model.scoring.outputs))
    for run, leaves in model.blocks(rows):
        for row in range(0, len(leaves), 256):
            part = slice(run.start + row, min(run.start + row + 256, run.stop))
            sums[part] = np.einsum("rtk,tr->rk", nodes.value[leaves[row : row + 256]], left_out[:, part])
    scores: Floats = sums / left_out.sum(axis=0)[:, None]
    return scores


def out_of_bag(
    inputs: AuditInputs, bags: Bags, membership: BagMembership, training: AuditDataset | None
) -> OutOfBag:
    """`training` is the data, if they are known to be the training rows."""
    trees, classes, weights = inputs.model.tree_count, inputs.model.scoring.classes, bags.weights
    weights = None if weights is None or (weights == weights[0]).all() else np.asarray(weights, np.float64)
    chances = _chances(bags, weights, trees)

    def groups(labels: list[str], places: Floats | Integers) -> tuple[OobGroup, ...]:
        members = ((label, places == place) for place, label in enumerate(labels))
        return tuple(
            OobGroup(label, int(own.sum()), int(membership.never[own].sum()), _total(chances, own))
            for label, own in members
            if own.any()
        )

    by_class: tuple[OobGroup, ...] = ()
    score = comparison = None
    if training is not None:
        defined = ~membership.never[membership.sampled]
        rows = membership.sampled[defined]
        if len(rows):
            ours = out_of_bag_scores(inputs.model, training.rows[rows], membership.left_out[:, defined])
            comparison = _compare(inputs.model, bags, training.rows[rows], rows, ours)
            score = _score(inputs.model.scoring, bags, training.target, membership.never, rows, ours)
        if classes is not None and training.target is not None:
            by_class = groups(list(map(str, classes)), training.target)
    return OutOfBag(
        rows=bags.rows,
        never=int(membership.never.sum()),
        first_rows=tuple(np.flatnonzero(membership.never)[:LISTED_ROWS].tolist()),
        expected=_total(chances),
        expected_unweighted=None if weights is None else _total(_chances(bags, None, trees)),
        trees_needed=_trees_needed(_chances(bags, weights, 1)),
        by_class=by_class,
        by_weight=() if weights is None else groups(*_weight_groups(weights)),
        library_score=None if bags.oob_score is None else float(bags.oob_score),
        score=score,
        comparison=comparison,
    )


def _chances(bags: Bags, weights: Floats | None, trees: int) -> Floats | None:
    """Each row's, of being in every bag. Weighted draws without replacement are beyond the lemma."""
    if bags.replacement:
        each = np.full(bags.rows, 1 / bags.rows) if weights is None else weights / weights.sum()
        return lemmas.chance_in_every_bag(each, draws=bags.draws, trees=trees)
    if weights is not None:
        return None
    return lemmas.chance_in_every_bag(np.full(bags.rows, bags.draws / bags.rows), draws=1, trees=trees)


def _total(chances: Floats | None, rows: Flags | slice = slice(None)) -> float | None:
    return None if chances is None else float(chances[rows].sum())


def _trees_needed(in_one_bag: Floats | None) -> int | None:
    if in_one_bag is None:
        return None
    chances, rows = np.unique(in_one_bag, return_counts=True)

    def is_enough(trees: int) -> bool:
        return bool(rows @ lemmas.chance_in_every_bag(chances, draws=1, trees=trees) <= TOLERATED)

    return needed if (needed := bisect_left(range(MOST_TREES), True, key=is_enough)) < MOST_TREES else None


def _weight_groups(weights: Floats) -> tuple[list[str], Integers]:
    tops = np.unique(weights)
    if len(tops) <= MOST_WEIGHT_GROUPS:
        return [f"{top:.4g}" for top in tops], tops.searchsorted(weights)
    tops = np.unique(np.quantile(weights, [0.25, 0.5, 0.75, 0.9, 0.99, 1], method="higher"))
    return [f"up to {top:.4g}" for top in tops], tops.searchsorted(weights)


def _compare(model: Ensemble, bags: Bags, table: Floats, rows: Integers, ours: Floats) -> OobComparison:
    full, scoring, unlike = model.scores(table), model.scoring, None
    gaps = np.abs(full - ours).max(axis=1)
    slack = 2 * model.rounding().max() + 1e-9 * np.abs(full).max()
    if scoring.classes is None:
        differing = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps > slack)]
    else:
        differing = np.flatnonzero(scoring.decide(full) != scoring.decide(ours))
    if bags.oob_outputs is not None:
        theirs = bags.oob_outputs[rows].reshape(ours.shape)
        unlike = int(np.count_nonzero(~(np.abs(theirs - ours) <= slack).all(axis=1)))
    return OobComparison(
        rows=len(rows),
        differ=len(differing),
        first_rows=tuple(rows[differing[:LISTED_ROWS]].tolist()),
        mean_gap=float(gaps.mean()),
        unlike_library=unlike,
    )


def _score(
    scoring: Scoring, bags: Bags, target: Floats | None, never: Flags, rows: Integers, ours: Floats
) -> OobScore | None:
    if target is None:
        return None
    all_rows = None
    if bags.oob_outputs is not None:
        # The library's own predictions cover every row, where ours may be a sample. `_compare` holds them to ours.
        theirs = np.nan_to_num(bags.oob_outputs).reshape(bags.rows, -1)
        all_rows = _metric(scoring, target, theirs)
        if len(rows) < np.count_nonzero(~never):
            rows, ours = np.flatnonzero(~never), theirs[~never]
    defined = _metric(scoring, target[rows], ours)
    if defined is None:
        return None
    metric = "R²" if scoring.classes is None else "accuracy"
    return OobScore(
        metric=metric, defined=defined, rows=int(np.isfinite(target[rows]).sum()), all_rows=all_rows
    )


def _metric(scoring: Scoring, target: Floats, scores: Floats) -> float | None:
    scores, target = scores[~np.isnan(target)], target[~np.isnan(target)]
    if scoring.classes is not None:
        return float(np.mean(scoring.decide(scores) == target)) if len(target) else None
    if len(target) < 2 or not (spread := target.var()):
        return None
    return float(1 - np.mean((scores[:, 0] - target) ** 2) / spread)
