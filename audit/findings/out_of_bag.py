"""Out-of-bag (OOB) predictions exist only for rows that some tree left out."""

import math
from collections.abc import Iterator

from treelemma.audit.finding import Diagnostic, rule
from treelemma.audit.measurements import Measurements
from treelemma.audit.measures.bags import OutOfBag
from treelemma.impl.wording import counted, listed, number, percent, rows


def _is_due_to_weights(oob: OutOfBag) -> bool:
    return oob.expected_unweighted is not None and (oob.expected or 0) > 2 * oob.expected_unweighted


def _is_library_score(oob: OutOfBag, score: float | None) -> bool:
    theirs = oob.library_score
    return score is not None and theirs is not None and math.isclose(score, theirs, abs_tol=1e-7)


def _never(measured: Measurements, oob: OutOfBag) -> str:
    text = f"{oob.never:,} of {oob.rows:,} training rows are in every tree's bag ({rows(oob.first_rows, oob.never)})"
    if oob.expected is not None:
        trees = counted(measured.inputs.model.tree_count, "tree")
        text += f"; with {trees} the lemma expects {number(oob.expected, 3)}"
    text += "."
    if _is_due_to_weights(oob):
        heaviest = oob.by_weight[-1]
        text += (
            f" The weights are the cause: they drive the draws, and with equal weights it would expect "
            f"{oob.expected_unweighted:.2g}. Of {counted(heaviest.rows, 'row')} of weight {heaviest.label}, "
            f"{heaviest.never:,} are never OOB."
        )
    if lost := [group.label for group in oob.by_class if group.never == group.rows]:
        text += f" No row of class {listed(lost)} is ever OOB, so OOB figures say nothing about it."
    return text


def _remedy(oob: OutOfBag) -> str:
    if _is_due_to_weights(oob):
        needed = f" With these weights it would take {oob.trees_needed:,} trees." if oob.trees_needed else ""
        return f"Score the model by cross-validation or on a holdout, or fit it without weights.{needed}"
    return f"{f'Grow {oob.trees_needed:,} trees or more, or use' if oob.trees_needed else 'Use'} cross-validation."


@rule("never-out-of-bag")
def rows_are_never_out_of_bag(measured: Measurements) -> Iterator[Diagnostic]:
    oob = measured.oob
    if oob is None or not oob.never:
        return
    score, message, recomputed = oob.score, _never(measured, oob), ""
    if score:
        defined = oob.rows - oob.never
        some = f"{score.rows:,} of " if score.rows < defined else ""
        recomputed = (
            f" On {some}the {defined:,} rows where it is defined, OOB {score.metric} is {score.defined:.3f}."
        )
    classes = measured.inputs.model.scoring.classes
    has_one_class = classes is not None and len(classes) == 1  # Then every prediction is right.
    if oob.library_score is None or has_one_class or (score and _is_library_score(oob, score.defined)):
        headline = f"{counted(oob.never, 'row has', 'rows have')} no out-of-bag prediction"
        remedy = f"If you need one for every row: {_remedy(oob)}"
        yield Diagnostic("note", headline, message + recomputed, remedy)
        return
    message += (
        f" They have no OOB prediction, yet the library scores them, and reports {oob.library_score:.3f}."
    )
    if score and _is_library_score(oob, score.all_rows):
        message += recomputed
    yield Diagnostic("fault", "The out-of-bag score is wrong", message, _remedy(oob))


@rule("never-out-of-bag")
def score_is_not_reproduced(measured: Measurements) -> Iterator[Diagnostic]:
    oob = measured.oob
    if oob and oob.comparison and oob.comparison.unlike_library:
        yield Diagnostic(
            "risk",
            "The library's out-of-bag predictions are not those of these rows",
            f"They differ from ours on {oob.comparison.unlike_library:,} of {oob.comparison.rows:,} rows.",
            "Check that the data are the training rows to the last digit. If they are, fit the model afresh.",
        )
    if oob is None or (score := oob.score) is None or oob.library_score is None:
        return
    if not _is_library_score(oob, score.all_rows) and not _is_library_score(oob, score.defined):
        yield Diagnostic(
            "note",
            "The library's out-of-bag score is not for this target and metric",
            f"It reports {oob.library_score:.3f}; with this target, OOB {score.metric} is {score.defined:.3f}.",
            "Check that the target is the one that the model was fitted to, and which metric it was scored by.",
        )


@rule("oob-differs")
def predictions_differ(measured: Measurements) -> Iterator[Diagnostic]:
    if measured.oob and (seen := measured.oob.comparison) and seen.differ:
        if measured.inputs.model.scoring.classes is None:
            furthest = rows(seen.first_rows[:3], min(seen.differ, 3))
            how = f"by {number(seen.mean_gap, 3)} on average, and most in {furthest}"
        else:
            how = f"in class: {rows(seen.first_rows, seen.differ)}"
        yield Diagnostic(
            "note",
            f"Out-of-bag and full predictions differ on {percent(seen.differ / seen.rows)} of the rows",
            f"On {seen.differ:,} of {seen.rows:,} rows they differ {how}. More trees need not close the gap.",
            "Use OOB predictions to estimate error, and not to say what the model predicts for a training row.",
        )


@rule("bootstrap-count-law")
def bags_are_lost(measured: Measurements) -> Iterator[Diagnostic]:
    if measured.why_no_bags:
        remedy = "Until then, trust no out-of-bag figure of this model."
        yield Diagnostic("risk", "The bags cannot be recovered", measured.why_no_bags, remedy)
