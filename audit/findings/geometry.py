"""Features, and stretches of them, that the model does not resolve."""

from collections.abc import Iterator

from treelemma.audit import lemmas
from treelemma.audit.facts import Facts
from treelemma.audit.finding import Said, rule
from treelemma.audit.measures.geometry import MANY_VALUES
from treelemma.impl.wording import counted, listed, number, percent

WIDE = 0.5
VARIANCE = float(lemmas.risk_floor(mass=1, width=1))


@rule("starvation-floor")
def features_are_never_split(facts: Facts) -> Iterator[Said]:
    if unused := tuple(reach.name for reach in facts.reaches if not reach.splits):
        yield Said(
            "note",
            f"{counted(len(unused), 'feature is', 'features are')} never split on",
            f"No tree splits on {listed(unused)}. If the target were such a feature, uniform on [0, 1] and "
            f"independent of the rest, the risk would be at least its whole variance, {VARIANCE:.3g}.",
            "If one of them should matter, check that it varied in training, and that feature sampling lets it in.",
            unused,
        )


@rule("wide-cell-bound")
def cells_are_wide(facts: Facts) -> Iterator[Said]:
    found = [
        (gap, reach.name, each.model_floor)
        for reach, each in zip(facts.reaches, facts.geometry.features, strict=True)
        if (gap := each.widest_gap) and reach.thresholds and gap.width >= WIDE and gap.values >= MANY_VALUES
    ]
    if not found:
        return
    found.sort(key=lambda each: -each[0].width)
    gap, name, floor = found[0]
    ends = [
        f"{side} {number(end)}" for side, end in (("above", gap.low), ("up to", gap.high)) if end is not None
    ]
    names = tuple(each[1] for each in found)
    yield Said(
        "note",
        f"{counted(len(found), 'feature has', 'features have')} a cell that spans half the data or more",
        f"No tree tells apart the values of {name} {' and '.join(ends)}, which are "
        f"{percent(gap.width)} of its values in the data. If the features were independent and continuous, and the "
        f"target were the rank of {name}, no leaf values could bring the squared error under "
        f"{percent((floor or 0) / VARIANCE)} of the target's variance."
        + f" Such cells are also in {listed(names[1:])}."
        * (len(names) > 1),
        "If the target changes inside such a cell, allow more depth, more trees or smaller leaves.",
        names,
    )
