"""Features that the model ranks high for the wrong reason."""

from collections.abc import Iterator

from treelemma.audit.finding import Diagnostic, rule
from treelemma.audit.findings.saturation import is_in_order, is_named_like_time
from treelemma.audit.measurements import FeatureRecord, Measurements
from treelemma.impl.wording import counted, listed, number, percent

LEVEL = 0.05
LEAST_SHARE = 0.03  # Of the gain. Nobody reads much into less.
DETERMINES = 0.95


def _is_significant(each: FeatureRecord) -> bool:
    return each.adjusted_p_value is not None and each.adjusted_p_value <= LEVEL


def _is_time(feature: FeatureRecord) -> bool:
    """A target may well follow time, and the rules on flat forecasts speak for that."""
    return is_named_like_time(feature.name) and is_in_order(feature.row_order)


def _ranks_high(each: FeatureRecord, features: tuple[FeatureRecord, ...]) -> bool:
    """Above the average, or above a real feature that has far fewer splits to offer."""
    share = each.importance or 0
    outranked = (other for other in features if _is_significant(other) and (other.importance or 0) < share)
    has_fewer = (2 * (other.candidates or 0) < (each.candidates or 0) for other in outranked)
    return share >= LEAST_SHARE and (share >= 1 / len(features) or any(has_fewer))


@rule("importance-inherits-bias")
def features_rank_high_on_luck(measured: Measurements) -> Iterator[Diagnostic]:
    selection, features = measured.selection, measured.features
    is_held_out = selection.shuffled_on not in (None, "the data")
    ranked = sorted(features, key=lambda each: -(each.importance or 0))
    found = {
        each.name: f"{each.name} ranks {rank} of {len(features)} with {percent(each.importance or 0)} of the "
        f"gain ({number(each.candidates) if each.candidates else 'many'} candidate splits, p = {each.p_value:.2g})"
        for rank, each in enumerate(ranked, 1)
        if each.p_value is not None
        and each.p_value > LEVEL / 5
        and not _is_significant(each)
        and (each.missing_p_value is None or each.missing_p_value > LEVEL)
        and not (is_held_out and each.permutation and each.permutation.lower > 0)
        and _ranks_high(each, features)
    }
    if not found:
        return
    its = "its" if len(found) == 1 else "each one's"
    if is_held_out:
        evidence = (
            f", and shuffling it does no clear harm on {selection.shuffled_rows:,} {selection.shuffled_on}."
        )
    else:
        evidence = ". It may still matter jointly with others: new rows with the target would tell."
    remedy = "Rank features by permutation importance on held-out rows, and not by gain."
    remedy += " Refit without these, and compare."
    if selection.tested_rows < selection.labelled_rows:
        evidence = f" on {selection.tested_rows:,} of the {selection.labelled_rows:,} rows{evidence}"
        remedy = f"A weak effect may need more rows to show, so first raise the option `sample`. {remedy}"
    yield Diagnostic(
        "risk",
        f"{listed(found)} may rank high on luck",
        f"{listed(found.values())}. Allowing for the number of features, {its} best split is no better than a "
        f"shuffled target gives{evidence}",
        remedy,
        tuple(found),
    )


@rule("noise-has-no-gain")
def features_nearly_determine_the_target(measured: Measurements) -> Iterator[Diagnostic]:
    found = {
        each.name: f"{each.name} alone settles {percent(each.explained)}"
        for each in measured.features
        if each.explained is not None and each.explained >= DETERMINES and not _is_time(each)
    }
    if found:
        yield Diagnostic(
            "risk",
            f"Possible leak: the target is nearly determined by {listed(found)}",
            f"{listed(found.values())} of the target's variance, on {counted(measured.selection.tested_rows, 'row')}.",
            "Check that it is known at the time of prediction, and is not derived from the target.",
            tuple(found),
        )


@rule("selection-bias")
def features_track_row_order(measured: Measurements) -> Iterator[Diagnostic]:
    for each in measured.features:
        if each.splits and is_in_order(each.row_order):
            is_time, share = _is_time(each), each.importance
            yield Diagnostic(
                "note" if is_time or (share is not None and share < LEAST_SHARE) else "risk",
                f"Possible leak: {each.name} tracks the order of the rows",
                f"Its rank correlation with the row's number is {each.row_order:.3f} in size, and the model splits "
                f"on it {counted(each.splits, 'time')}{f', for {percent(share)} of the gain' if share else ''}.",
                "Validate on later rows: a random holdout or an OOB score lets the model see the future."
                if is_time
                else "If it is an identifier or a time, drop it or validate on later rows. If the table is only sorted "
                "by it, all is well.",
                (each.name,),
            )
