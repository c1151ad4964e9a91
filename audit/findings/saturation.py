"""A model is flat beyond its last threshold, whatever the target does there."""

import re
from collections.abc import Iterator

import numpy as np

from treelemma.audit.finding import Diagnostic, rule
from treelemma.audit.measurements import Measurements
from treelemma.audit.measures.tails import FeatureProfile, Tail
from treelemma.impl.ensemble.curves import SENTINEL
from treelemma.impl.ensemble.features import Feature
from treelemma.impl.wording import counted, listed, number, percent, rows

IN_ORDER = 0.95  # A rank correlation with the row's number.
# Of n + 1 rows from one source, the last is past the others on a given side with chance 1/(n + 1).
MANY_OUTSIDE = 0.2
# Without the data's range to go by, a tail must be one step of many, and hold too many rows for chance.
MANY_THRESHOLDS, MANY_ROWS = 10, 10
TIME_WORDS = {"t", "time", "date", "datetime", "timestamp", "year", "epoch", "period"}
TREND_REMEDIES = (
    "Fit a linear trend first, and the trees to what is left (trend-plus-trees); or predict the change from the "
    "last value, and add the changes up (cumulative-difference); or refit as new rows come in. More trees or depth "
    "will not help, nor will a logarithm of the target (transformed-target-flat)."
)


def is_named_like_time(name: str) -> bool:
    return any(word.lower() in TIME_WORDS for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)[-1:])


def is_in_order(correlation: float | None) -> bool:
    return correlation is not None and correlation >= IN_ORDER


def _tail_of_all_new_rows(feature: FeatureProfile, new_rows: int) -> Tail | None:
    """The tail that holds all the new values, if the feature is like time and most new rows have a value."""
    tail = next((tail for tail in feature.tails if tail.rows and tail.rows == feature.new_rows), None)
    if tail is None or 2 * (tail.rows or 0) <= new_rows:
        return None
    named, ordered = is_named_like_time(feature.name), is_in_order(feature.row_order)
    moves_on = named or is_in_order(feature.new_row_order)
    if tail.outside is None:
        return tail if moves_on else None
    return tail if (tail.outside and (moves_on or ordered)) or (named and ordered) else None


def _from(tail: Tail) -> str:
    return f"from {number(tail.edge)} {'up' if tail.side == 'above' else 'down'}"


def _constancy(feature: Feature, tail: Tail) -> str:
    ends = feature.missing_range
    but = ", but for the number that it reads as missing" if ends and tail.holds(np.array(ends)).any() else ""
    return f"the model is constant in it {_from(tail)}{but}."


@rule("saturation", "follows", leads=True)
def forecast_is_flat(measured: Measurements) -> Iterator[Diagnostic]:
    new_rows = len(measured.inputs.new or ())
    for feature, own in zip(measured.features, measured.inputs.model.features, strict=True):
        if tail := _tail_of_all_new_rows(feature, new_rows):
            name, behaves = feature.name, is_in_order(feature.row_order) or is_in_order(feature.new_row_order)
            message = (
                f"{name} {'behaves' if behaves else 'is named'} like time, and {_constancy(own, tail)} "
                f"Every new row {'' if tail.rows == new_rows else 'that has a value '}lies there "
                f"({tail.rows:,} of {new_rows:,}), so no trend in {name} reaches a prediction."
            )
            if means := measured.new_means:
                message += (
                    f" On {counted(means.rows, 'new row')} the model predicts {number(means.predicted, 4)} on "
                    f"average, and the target averages {number(means.observed, 4)}."
                )
            yield Diagnostic("risk", f"The forecast is flat in {name}", message, TREND_REMEDIES, (name,))


@rule("saturation", "follows")
def forecast_will_go_flat(measured: Measurements) -> Iterator[Diagnostic]:
    for feature, own in zip(measured.features, measured.inputs.model.features, strict=True):
        may_be_in_order = feature.row_order is None or is_in_order(feature.row_order)
        if (
            feature.tails
            and is_named_like_time(feature.name)
            and may_be_in_order
            and feature.new_rows is None
        ):
            yield Diagnostic(
                "note" if feature.row_order is None else "risk",
                f"Predictions will stop following {feature.name}",
                f"{feature.name} looks like time, and {_constancy(own, feature.tails[1])}",
                f"If the target has a trend: {TREND_REMEDIES[0].lower()}{TREND_REMEDIES[1:]}",
                (feature.name,),
            )


@rule("saturation", "follows")
def new_rows_in_flat_tails(measured: Measurements) -> Iterator[Diagnostic]:
    many: list[tuple[int, str, str]] = []
    few: list[tuple[int, str, str]] = []
    new_rows = len(measured.inputs.new or ())
    for feature in measured.features:
        for tail in () if _tail_of_all_new_rows(feature, new_rows) else feature.tails:
            if tail.outside is None:
                count = tail.rows or 0
                is_many = count == new_rows >= MANY_ROWS and feature.thresholds >= MANY_THRESHOLDS
            else:
                count, is_many = tail.outside, tail.outside >= MANY_OUTSIDE * new_rows
            if is_many or tail.outside:
                text = f"{feature.name} {_from(tail)} ({percent(count / new_rows)}: {rows(tail.first_rows, count)})"
                (many if is_many else few).append((-count, feature.name, text))
    for found, is_many in (many, True), (few, False):
        if found:
            _, names, texts = zip(*sorted(found), strict=True)
            yield Diagnostic(
                "risk" if is_many else "note",
                f"{'Many' if is_many and new_rows >= MANY_ROWS else 'Some'} new rows lie where the model is flat",
                f"New rows {'' if measured.inputs.data is None else 'past the range of the data '}lie in flat tails: "
                f"{listed(texts[:3], len(texts))}. Each is predicted as if it were at the tail's edge.",
                "Treat those predictions as extrapolation: a flat tail marks the end of the data, not of the effect. "
                "Refit on rows that cover the range.",
                tuple(dict.fromkeys(names)),
            )


@rule("linear-leaf-unbounded", "follows")
def leaves_are_linear(measured: Measurements) -> Iterator[Diagnostic]:
    if not measured.inputs.has_constant_leaves:
        yield Diagnostic(
            "risk",
            "The leaves are linear, so the model need not have flat tails",
            "The saturation lemma assumes constant leaves, and does not apply. An outer leaf carries its slope "
            "without limit, so no flat values, step functions or error floors are given for any of the "
            f"{counted(len(measured.features), 'feature')}.",
            "Check the predictions at the most extreme inputs that you expect, or clip the inputs.",
        )


@rule("flat-at-last-threshold", is_fallacy=True)
def thresholds_are_rounded(measured: Measurements) -> Iterator[Diagnostic]:
    nodes = measured.inputs.model.nodes
    ordinary = np.abs(nodes.threshold) < SENTINEL
    right = int(np.count_nonzero(nodes.stated_threshold[ordinary] > nodes.threshold[ordinary]))
    if 0 < right < (splits := np.count_nonzero(ordinary)):
        yield Diagnostic(
            "note",
            "The thresholds that the library shows are not quite its boundaries",
            f"A value equal to a split's own threshold goes right at {right:,} of {splits:,} splits, and left at "
            "the others, because the library rounds inputs before it compares them.",
            "Use flat_below and flat_above, which allow for it. Round likewise if you export the trees as rules.",
        )
