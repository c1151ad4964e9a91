"""Permutation importance, on rows that the predicting trees did not see if there are any."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from treelemma.audit.case import Case, Sample
from treelemma.audit.measures.bags import Draws, out_of_bag_scores
from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.shuffling import REPEATS, permutation_importance

LEAST_ROWS, MOST_ROWS, SHUFFLED_IN_ALL = 20, 1_000, 20_000

Rows = Literal["out-of-bag rows", "new rows", "the data"]


@dataclass(frozen=True, eq=False)
class Holdout:
    kind: Rows
    sample: Sample
    rows: Integers


def holdout_of(case: Case, draws: Draws | None, *, is_new_held_out: bool) -> Holdout | None:
    """New rows may have drifted, so they come after out-of-bag ones."""
    options = []
    if draws is not None and case.data is not None and case.data.target is not None:
        rows = draws.chosen[~draws.never[draws.chosen] & ~np.isnan(case.data.target[draws.chosen])]
        options.append(Holdout("out-of-bag rows", case.data, rows[case.chosen(len(rows), MOST_ROWS)]))
    if case.new is not None and is_new_held_out:
        options.append(Holdout("new rows", case.new, case.labelled(case.new, MOST_ROWS)))
    for sample in filter(None, (case.data, case.new)):
        options.append(Holdout("the data", sample, case.labelled(sample, MOST_ROWS)))
    return next((option for option in options if len(option.rows) >= LEAST_ROWS), None)


def shuffle(case: Case, holdout: Holdout, draws: Draws | None, features: list[int]) -> list[Estimate]:
    assert holdout.sample.target is not None
    table, target = holdout.sample.rows[holdout.rows], holdout.sample.target[holdout.rows]
    repeats, done = min(max(SHUFFLED_IN_ALL // (len(table) * len(features)), 1), REPEATS), 0
    # An interval squares the losses again, and must stay finite.
    unit = max(float(np.abs(target).max()), 1) ** 2
    left_out = None
    if draws is not None and holdout.kind == "out-of-bag rows":
        left_out = draws.left_out[:, draws.chosen.searchsorted(holdout.rows)]

    def losses(rows: Floats) -> Floats:
        nonlocal done
        case.progress("Shuffling each feature", done, repeats * len(features))
        done += 1
        scores = case.scores(rows) if left_out is None else out_of_bag_scores(case.model, rows, left_out)
        return _squared_errors(case.model.scoring, scores, target) / unit

    groups = [[place] for place in features]
    rises = permutation_importance(losses, table, groups=groups, repeats=repeats, seed=case.seed)
    return [rise.times(unit) for rise in rises]


def _squared_errors(scoring: Scoring, scores: Floats, target: Floats) -> Floats:
    predicted = scoring.link(scores)
    if scoring.classes is not None and scoring.outputs > 1:
        return np.asarray(((predicted - (target[:, None] == np.arange(scoring.outputs))) ** 2).sum(axis=1))
    return (predicted[:, 0] - target) ** 2 * (1 if scoring.classes is None else 2)
