"""Leaves that a sample leaves empty or short."""

from collections.abc import Iterator

from treelemma.audit.facts import Facts
from treelemma.audit.finding import Said, rule
from treelemma.audit.measures.leaves import RISK, Filling
from treelemma.impl.wording import counted, listed, percent

CONFIDENCE = f"{float(1 - RISK):.0%}"


def _rows(filling: Filling) -> str:
    exact = f" ({filling.by_exact_tail:,} by the exact binomial tail)" if filling.by_exact_tail else ""
    return f"{filling.by_lemma:,} independent rows{exact}"


@rule("size-transfers")
def sample_leaves_leaves_short(facts: Facts) -> Iterator[Said]:
    for name, sample in ("new rows", facts.on_new), ("data", facts.on_data):
        if sample and sample.short:
            under = f", and {sample.short:,} with under {facts.case.fill}" * (facts.case.fill > 1)
            is_held_out = facts.is_new_held_out and sample is facts.on_new
            yield Said(
                "note",
                f"The {name} leave {percent(sample.short / facts.construction.count)} of the leaves "
                + ("short" if under else "empty"),
                f"{counted(sample.rows, 'row')} leave {sample.empty:,} of {facts.construction.count:,} leaves "
                f"empty{under}."
                + " A size that was met in construction does not carry over to other rows."
                * is_held_out,
                "This matters if you estimate, calibrate or report anything leaf by leaf. Then use more rows or "
                "larger leaves, and decide what an empty leaf predicts.",
            )


@rule("at-least-r")
def rows_that_would_fill_the_leaves(facts: Facts) -> Iterator[Said]:
    sample, each = facts.on_new or facts.on_data, counted(facts.case.fill, "row")
    if sample is None:
        return
    if sample.assured:
        message = (
            f"{_rows(sample.assured)} give every leaf {each} or more, with {CONFIDENCE} confidence. This allows for "
            f"the masses being estimated: if the new rows are independent draws, each is at least "
            f"{sample.assured.least_mass:.2g}."
        )
        remedy = "Use that many, from the same source as the new rows, to estimate anything leaf by leaf."
    else:
        sample = facts.on_data or sample
        if facts.is_new_held_out:
            flaw = "the new rows miss some leaves, whose masses may be as small as you like"
        else:
            flaw = "the data may have placed the splits, and are then no independent sample of the leaves"
        message = (
            f"If each leaf's mass were its share of the {'data' if facts.on_data else 'new rows'} (at least "
            f"{sample.if_masses_known.least_mass:.2g}{', leaving out the empty ones' * bool(sample.empty)}), "
            f"{_rows(sample.if_masses_known)} would give each {each} or more with chance {CONFIDENCE}. That is a "
            f"planning figure and no guarantee: {flaw}."
        )
        remedy = "For a guarantee, give --new rows that played no part in the fit and reach every leaf."
    yield Said("note", "How many rows would fill every leaf", message, remedy)


@rule("never-drawn")
def categories_are_unseen(facts: Facts) -> Iterator[Said]:
    fates = {
        "missing": "as a missing value",
        "next": "as the next label that it knows",
        "other": "as in no split's set",
    }
    for name, sample in ("data", facts.case.data), ("new rows", facts.case.new):
        for feature in facts.case.model.features:
            if sample and feature.categories and (labels := sample.unseen.get(feature.name)):
                source = "the data do not have" if feature.categories.lookup else "training did not see"
                yield Said(
                    "risk",
                    f"{feature.name} has {counted(len(labels), 'unseen category', 'unseen categories')} in the {name}",
                    f"{feature.name} holds {listed(map(repr, labels))}, which {source}. "
                    f"{facts.case.model.library} silently treats such a label {fates[feature.categories.unseen]}.",
                    "Check the spelling. If the category is real, refit with rows that have it.",
                    (feature.name,),
                )
