"""Cells that are too wide to resolve a feature, and leaves that a table leaves empty or short."""

from collections.abc import Iterator

from treelemma.audit.finding import Diagnostic, rule
from treelemma.audit.lemmas import UNIFORM_VARIANCE
from treelemma.audit.measurements import Measurements
from treelemma.audit.measures.geometry import MANY_VALUES
from treelemma.audit.measures.leaves import RISK, RequiredRows
from treelemma.impl.wording import counted, listed, number, percent

WIDE = 0.5
CONFIDENCE = f"{float(1 - RISK):.0%}"


@rule("starvation-floor", "follows")
def features_are_never_split(measured: Measurements) -> Iterator[Diagnostic]:
    if not (unused := tuple(feature.name for feature in measured.features if not feature.splits)):
        return
    is_linear = not measured.inputs.has_constant_leaves
    if is_linear:
        effect = "A linear leaf may still use such a feature."
    else:
        effect = (
            "If the target were such a feature, uniform on [0, 1] and independent of the rest, the mean squared "
            f"error would be at least its whole variance, {UNIFORM_VARIANCE:.3g}."
        )
    yield Diagnostic(
        "note",
        f"{counted(len(unused), 'feature is', 'features are')} never split on",
        f"No tree splits on {listed(unused)}. {effect}",
        "If one of them should matter, check that it varied in training, and that feature sampling lets it in.",
        unused,
        breaks_hypothesis=is_linear,
    )


@rule("wide-cell-bound", "follows")
def cells_are_wide(measured: Measurements) -> Iterator[Diagnostic]:
    found = [
        (gap, each.name, each.model_floor)
        for each in measured.features
        if (gap := each.widest_gap) and each.thresholds and gap.width >= WIDE and gap.values >= MANY_VALUES
    ]
    if not found:
        return
    found.sort(key=lambda each: -each[0].width)
    gap, name, floor = found[0]
    ends = [
        f"{side} {number(end)}" for side, end in (("above", gap.low), ("up to", gap.high)) if end is not None
    ]
    names = tuple(each[1] for each in found)
    yield Diagnostic(
        "note",
        f"{counted(len(found), 'feature has', 'features have')} a cell that spans half the data or more",
        f"No tree tells apart the values of {name} {' and '.join(ends)}, which are "
        f"{percent(gap.width)} of its values in the data. If the features were independent and continuous, and the "
        f"target were the rank of {name}, no leaf values could bring the squared error under "
        f"{percent((floor or 0) / UNIFORM_VARIANCE)} of the target's variance."
        + (f" Such cells are also in {listed(names[1:])}." if len(names) > 1 else ""),
        "If the target changes inside such a cell, allow more depth, more trees or smaller leaves.",
        names,
    )


def _rows(required: RequiredRows) -> str:
    exact = f" ({required.by_exact_tail:,} by the exact binomial tail)" if required.by_exact_tail else ""
    return f"{required.by_lemma:,} independent rows{exact}"


@rule("size-transfers", is_fallacy=True)
def sample_leaves_leaves_short(measured: Measurements) -> Iterator[Diagnostic]:
    fill, leaves = measured.inputs.fill, measured.leaves
    for name, counts in ("new rows", leaves.new), ("data", leaves.data):
        if counts and counts.short:
            rows = counted(counts.rows, "row leaves", "rows leave")
            message = f"{rows} {counts.empty:,} of {leaves.count:,} leaves empty"
            message += f", and {counts.short:,} with under {fill}." if fill > 1 else "."
            if measured.is_new_held_out and counts is leaves.new:
                message += " A size that was met in construction does not carry over to other rows."
            share = percent(counts.short / leaves.count)
            yield Diagnostic(
                "note",
                f"The {name} leave {share} of the leaves {'short' if fill > 1 else 'empty'}",
                message,
                "This matters if you estimate, calibrate or report anything leaf by leaf. Then use more rows or "
                "larger leaves, and decide what an empty leaf predicts.",
            )


@rule("at-least-r", "follows")
def rows_that_would_fill_the_leaves(measured: Measurements) -> Iterator[Diagnostic]:
    leaves, each = measured.leaves, counted(measured.inputs.fill, "row")
    if not (counts := leaves.new or leaves.data):
        return
    if counts.assured:
        message = (
            f"{_rows(counts.assured)} give every leaf {each} or more, with {CONFIDENCE} confidence. This allows for "
            f"the masses being estimated: if the new rows are independent draws, each is at least "
            f"{counts.assured.least_mass:.2g}."
        )
        remedy = "Use that many, from the same source as the new rows, to estimate anything leaf by leaf."
    else:
        counts = leaves.data or counts
        if measured.is_new_held_out:
            flaw = "the new rows miss some leaves, whose masses may be as small as you like"
        else:
            flaw = "the data may have placed the splits, and are then no independent sample of the leaves"
        message = (
            f"If each leaf's mass were its share of the {'data' if leaves.data else 'new rows'} (at least "
            f"{counts.if_masses_known.least_mass:.2g}{', leaving out the empty ones' if counts.empty else ''}), "
            f"{_rows(counts.if_masses_known)} would give each {each} or more with chance {CONFIDENCE}. That is a "
            f"planning figure and no guarantee: {flaw}."
        )
        remedy = "For a guarantee, give new rows that played no part in the fit and reach every leaf."
    yield Diagnostic("note", "How many rows would fill every leaf", message, remedy)


@rule("never-drawn")
def categories_are_unseen(measured: Measurements) -> Iterator[Diagnostic]:
    fates = {
        "missing": "as a missing value",
        "next": "as the next label that it knows",
        "other": "as in no split's set",
    }
    for name, dataset in measured.inputs.datasets.items():
        for feature in measured.inputs.model.features:
            if feature.categories and (labels := dataset.unseen.get(feature.name)):
                source = "the data do not have" if feature.categories.lookup else "training did not see"
                yield Diagnostic(
                    "risk",
                    f"{feature.name} has {counted(len(labels), 'unseen category', 'unseen categories')} in the {name}",
                    f"{feature.name} holds {listed(map(repr, labels))}, which {source}. "
                    f"{measured.inputs.model.library} silently treats such a label {fates[feature.categories.unseen]}.",
                    "Check the spelling. If the category is real, refit with rows that have it.",
                    (feature.name,),
                )
