"""Features that the model ranks high for the wrong reason."""

from collections.abc import Iterator

from treelemma.audit.facts import Facts
from treelemma.audit.finding import Said, rule
from treelemma.audit.findings.saturation import is_in_order, is_named_like_time
from treelemma.audit.measures.selection import Merit
from treelemma.audit.measures.tails import Reach
from treelemma.impl.wording import counted, listed, number, percent

LEVEL = 0.05
LEAST_SHARE = 0.03  # Of the gain. Nobody reads much into less.
DETERMINES = 0.95


def _is_significant(merit: Merit) -> bool:
    return merit.adjusted_p_value is not None and merit.adjusted_p_value <= LEVEL


def _is_clock(reach: Reach) -> bool:
    """A target may well follow time, and the rules on flat forecasts speak for that."""
    return is_named_like_time(reach.name) and is_in_order(reach.row_order)


def _ranks_high(merit: Merit, merits: tuple[Merit, ...]) -> bool:
    """Above the average, or above a real feature that has far fewer splits to offer."""
    share = merit.importance or 0
    return share >= LEAST_SHARE and (
        share >= 1 / len(merits)
        or any(
            _is_significant(other)
            and (other.importance or 0) < share
            and 2 * (other.candidates or 0) < (merit.candidates or 0)
            for other in merits
        )
    )


@rule("importance-inherits-bias")
def features_rank_high_on_luck(facts: Facts) -> Iterator[Said]:
    selection = facts.selection
    merits, is_held_out = selection.features, selection.shuffled_on not in (None, "the data")
    ranked = sorted(zip(facts.reaches, merits, strict=True), key=lambda pair: -(pair[1].importance or 0))
    found = {
        reach.name: f"{reach.name} ranks {rank} of {len(merits)} with {percent(merit.importance or 0)} of the gain "
        f"({number(merit.candidates) if merit.candidates else 'many'} candidate splits, p = {merit.p_value:.2g})"
        for rank, (reach, merit) in enumerate(ranked, 1)
        if merit.p_value is not None
        and merit.p_value > LEVEL / 5
        and not _is_significant(merit)
        and (merit.missing_p_value is None or merit.missing_p_value > LEVEL)
        and not (is_held_out and merit.permutation and merit.permutation.lower > 0)
        and _ranks_high(merit, merits)
    }
    if not found:
        return
    its = "its" if len(found) == 1 else "each one's"
    if is_held_out:
        evidence = (
            f", and shuffling it does no clear harm on {selection.shuffled_rows:,} {selection.shuffled_on}."
        )
    else:
        evidence = ". It may still matter jointly with others: --new rows with the target would tell."
    remedy = "Rank features by permutation importance on held-out rows, and not by gain."
    remedy += " Refit without these, and compare."
    if selection.tested_rows < selection.labelled_rows:
        evidence = f" on {selection.tested_rows:,} of the {selection.labelled_rows:,} rows{evidence}"
        remedy = f"A weak effect may need more rows to show, so first raise --sample. {remedy}"
    yield Said(
        "risk",
        f"{listed(found)} may rank high on luck",
        f"{listed(found.values())}. Allowing for the number of features, {its} best split is no better than a "
        f"shuffled target gives{evidence}",
        remedy,
        tuple(found),
    )


@rule("noise-has-no-gain")
def features_nearly_determine_the_target(facts: Facts) -> Iterator[Said]:
    found = {
        reach.name: f"{reach.name} alone settles {percent(merit.explained)}"
        for reach, merit in zip(facts.reaches, facts.selection.features, strict=True)
        if merit.explained is not None and merit.explained >= DETERMINES and not _is_clock(reach)
    }
    if found:
        yield Said(
            "risk",
            f"Possible leak: the target is nearly determined by {listed(found)}",
            f"{listed(found.values())} of the target's variance, on {counted(facts.selection.tested_rows, 'row')}.",
            "Check that it is known at the time of prediction, and is not derived from the target.",
            tuple(found),
        )


@rule("selection-bias")
def features_track_row_order(facts: Facts) -> Iterator[Said]:
    for reach, merit in zip(facts.reaches, facts.selection.features, strict=True):
        if reach.splits and is_in_order(reach.row_order):
            is_time, share = _is_clock(reach), merit.importance
            yield Said(
                "note" if is_time or (share is not None and share < LEAST_SHARE) else "risk",
                f"Possible leak: {reach.name} tracks the order of the rows",
                f"Its rank correlation with the row's number is {reach.row_order:.3f} in size, and the model splits "
                f"on it {counted(reach.splits, 'time')}{f', for {percent(share)} of the gain' if share else ''}.",
                "Validate on later rows: a random holdout or an OOB score lets the model see the future."
                if is_time
                else "If it is an identifier or a time, drop it or validate on later rows. If the table is only sorted "
                "by it, all is well.",
                (reach.name,),
            )
