"""An audit's plots. Each function draws on the axes that it is given."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treelemma.audit.case import Case, Sample
from treelemma.audit.facts import Facts
from treelemma.audit.measures import curves
from treelemma.audit.measures.bags import OutOfBag
from treelemma.audit.measures.cuts import ordinary_thresholds
from treelemma.audit.measures.tails import LISTED_ROWS
from treelemma.impl.arrays import Floats
from treelemma.impl.wording import clipped

BLUE, PALE, RED, GREY, SHADE = "#1558a6", "#7fb0e0", "#b3401f", "#8b949e", "#f6e7c8"
BACKGROUND_ROWS, POINTS, MOST_STEPS, MOST_CURVES = 200, 400, 2_000, 10
ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 4, "fontsize": 9}


def background(case: Case) -> Floats:
    """Rows to average over. Without any, one row in the middle of each feature's thresholds."""
    if sample := case.data or case.new:
        return sample.rows[case.chosen(len(sample), BACKGROUND_ROWS)]
    thresholds = (ordinary_thresholds(case.model, place) for place in range(len(case.model.features)))
    return np.array([[own[len(own) // 2] if len(own) else 0.0 for own in thresholds]])


def dependence(axes: Axes, facts: Facts, feature: int, *, target: str | None = None) -> None:
    """With a target's name, the plot is a large one: it has a legend, and shows a regression's targets."""
    case, (lower, upper), scoring = facts.case, facts.reaches[feature].tails, facts.case.model.scoring
    steps, span = curves.partial_dependence(case.model, feature, background(case)), [lower.edge, upper.edge]
    with_targets = target is not None and scoring.classes is None and scoring.link.name == "identity"
    for sample, colour, name, height in (case.data, GREY, "data", 0.02), (case.new, RED, "new rows", 0.06):
        if sample is not None:
            x, y = _points(case, sample, feature)
            span += [*x]
            if with_targets and y is not None:
                axes.plot(x, y, ".", color=colour, ms=3, label=name)
            else:
                rug = axes.get_xaxis_transform()
                axes.plot(
                    x, np.full(len(x), height), "|", color=colour, ms=5, alpha=0.6, transform=rug, label=name
                )
    margin = (
        (max(span) - min(span)) / 12
        if max(span) - min(span) > 1e-6 * abs(span[0])
        else abs(span[0]) / 2 or 1.0
    )
    low, high = min(span) - margin, max(span) + margin
    # Past some thousands, steps are finer than the page's pixels.
    cuts = steps.cuts[(low < steps.cuts) & (steps.cuts < high)]
    x = np.array([low, *cuts, high]) if len(cuts) <= MOST_STEPS else np.linspace(low, high, MOST_STEPS)
    values = steps(x)
    if scoring.outputs == 1 or (scoring.classes is not None and scoring.outputs == 2):
        axes.step(x, values[:, -1], color=BLUE, lw=1.8, label="the model's mean")
    else:
        names = range(scoring.outputs) if scoring.classes is None else scoring.classes
        for output, line in list(zip(names, values.T, strict=True))[:MOST_CURVES]:
            axes.step(x, line, label=clipped(str(output)))
    axes.axvspan(low, lower.edge, color=SHADE, lw=0, zorder=0, label="flat: the data end here")
    axes.axvspan(upper.edge, high, color=SHADE, lw=0, zorder=0)
    axes.set(xlim=(low, high), xlabel=clipped(facts.reaches[feature].name))
    axes.margins(y=0.12)
    if target is not None:
        axes.set_ylabel(clipped(target) if with_targets else "score")
        axes.legend(**ABOVE, markerscale=2)
    elif scoring.outputs > 2:
        axes.legend(fontsize=7)


def _points(case: Case, sample: Sample, feature: int) -> tuple[Floats, Floats | None]:
    rows = case.chosen(len(sample), POINTS)
    x = case.column(sample.rows[rows], feature)
    shown = np.abs(x) < 1e38
    return x[shown], None if sample.target is None else sample.target[rows][shown]


def importance(axes: Axes, facts: Facts, shown: list[int], suspects: set[str]) -> None:
    merits, names = [facts.selection.features[k] for k in shown], [facts.reaches[k].name for k in shown]
    places, rises = (
        range(len(shown)),
        [each.permutation for each in facts.selection.features if each.permutation],
    )
    axes.barh(places, [each.importance or 0 for each in merits], color=PALE, label="share of gain")
    if (total := sum(abs(rise.value) for rise in rises)) > 0:
        marked = [
            (place, each.permutation.times(1 / total))
            for place, each in enumerate(merits)
            if each.permutation
        ]
        axes.errorbar(
            [share.value for _, share in marked],
            [place for place, _ in marked],
            xerr=[share.upper - share.value for _, share in marked],
            fmt="o",
            color=BLUE,
            ms=4,
            label="share of permutation importance, with its 95% interval",
        )
    axes.axvline(0, color=GREY, lw=0.8)
    axes.set_yticks(places, list(map(clipped, names)))
    for label, name in zip(axes.get_yticklabels(), names, strict=True):
        if name in suspects:
            label.set(color=RED, fontweight="bold")
    axes.invert_yaxis()
    axes.legend(**ABOVE)


def library_predictions(facts: Facts) -> list[tuple[Floats, Floats]] | None:
    """A regression's targets and OOB predictions: on some rows that have one, and on the first that have none."""
    case, bags, oob = facts.case, facts.case.model.bags, facts.oob
    if not (bags and oob and oob.score and case.data) or bags.oob_outputs is None or oob.by_class:
        return None
    assert case.data.target is not None
    groups = case.chosen(bags.rows, POINTS), list(oob.first_rows)
    return [(case.data.target[rows], bags.oob_outputs[rows]) for rows in groups]


def predicted_out_of_bag(axes: Axes, points: list[tuple[Floats, Floats]], target: str) -> None:
    axes.plot(*points[0], ".", color=GREY, ms=4, label="training rows")
    axes.plot(*points[1], "o", color=RED, ms=5, label=f"never out of bag (the first {LISTED_ROWS} at most)")
    axes.set(xlabel=clipped(target), ylabel="the library's OOB prediction")
    axes.legend(**ABOVE)


def never_out_of_bag(axes: Axes, oob: OutOfBag) -> None:
    groups = {f"class {clipped(each.label)}": each for each in oob.by_class[:MOST_CURVES]}
    groups |= {f"weight {each.label}": each for each in oob.by_weight}
    counts = [
        (oob.never, oob.expected, oob.rows),
        *((one.never, one.expected, one.rows) for one in groups.values()),
    ]
    places = range(len(counts))
    axes.barh(places, [100 * never / rows for never, _, rows in counts], color=PALE, label="never out of bag")
    expected = [np.nan if mean is None else 100 * mean / rows for _, mean, rows in counts]
    axes.plot(expected, places, "|", color=RED, ms=14, mew=3, label="expected by the lemma")
    axes.set_yticks(places, ["all rows", *groups])
    axes.set_xlabel("% of the training rows")
    axes.invert_yaxis()
    axes.legend(**ABOVE)
