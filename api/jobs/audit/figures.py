"""An audit's figures. Nothing is computed for one until it is drawn."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from treelemma.audit.finding import AuditFinding
from treelemma.audit.inputs import AuditInputs
from treelemma.audit.measurements import FeatureRecord, Measurements
from treelemma.audit.measures.bags import OobGroup
from treelemma.audit.measures.tails import LISTED_ROWS
from treelemma.document import Figure, Panels
from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.curves import ordinary_thresholds, partial_dependence
from treelemma.impl.wording import clipped, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The rules that these figures show.
OUT_OF_BAG, IMPORTANCE = "rows-are-never-out-of-bag", "features-rank-high-on-luck"
WIDTH = 4.7  # In inches. A card's margins leave less room on a phone.
BLUE, PALE, RED, GREY, SHADE = "#1558a6", "#7fb0e0", "#b3401f", "#8b949e", "#f6e7c8"
BACKGROUND_ROWS, POINTS, MOST_STEPS, MOST_CURVES, MOST_PANELS, MOST_BARS = 200, 400, 2_000, 10, 6, 15


def by_rule(measured: Measurements, serious: Sequence[AuditFinding], target: str) -> dict[str, list[Figure]]:
    """The large figures, by the id of the rule that each bears on."""
    inputs, oob, figures = measured.inputs, measured.oob, {}
    if flat := next((each for each in serious if each.claim == "saturation"), None):
        name = flat.features[0]
        feature = next(each for each in measured.features if each.name == name)
        draw = partial(_dependence, measured, feature, target)
        caption = f"The line is the {_curve(inputs)}."
        figures[flat.id] = [Figure(draw, f"The model along {name}, with its flat tails", caption, (WIDTH, 3))]
    if oob and oob.never:
        bags = inputs.model.bags
        if oob.score and not oob.by_class and bags and bags.oob_outputs is not None:
            draw = partial(_library_predictions, inputs, bags.oob_outputs, oob.first_rows, target)
            figures[OUT_OF_BAG] = [Figure(draw, "The library's out-of-bag predictions", size=(WIDTH, 3))]
        elif len(groups := oob.groups(MOST_CURVES)) > 1:
            draw, height = partial(_never_out_of_bag, groups), 1.3 + 0.3 * len(groups)
            figures[OUT_OF_BAG] = [Figure(draw, "Rows that are never out of bag", size=(WIDTH, height))]
    if measured.features[0].importance is not None:
        lucky = {name for each in serious if each.id == IMPORTANCE for name in each.features}
        draw, height = partial(_importance, measured, lucky), 1.2 + 0.27 * len(measured.features[:MOST_BARS])
        figures[IMPORTANCE] = [Figure(draw, "Each feature's importance", size=(WIDTH, height))]
    return figures


def panels(measured: Measurements) -> Panels:
    """The model along each of the features of most gain."""
    inputs = measured.inputs
    figures = [
        Figure(partial(_dependence, measured, each, None), f"The model along {each.name}", size=(3.2, 2.3))
        for each in measured.ranking
        if each.tails
    ]
    caption = f"Each line is the {_curve(inputs)}. The flat tails are shaded."
    if inputs.datasets:
        caption += " Grey ticks are data, and red ones new rows."
    return Panels(figures[:MOST_PANELS], caption)


def _curve(inputs: AuditInputs) -> str:
    link = inputs.model.scoring.link.name
    scale = "" if link == "identity" else f", before the {link} link"
    if inputs.datasets:
        return f"exact partial dependence over {counted(len(_background(inputs)), 'row')}{scale}"
    return f"exact step function through a row in the middle of the thresholds{scale}"


def _background(inputs: AuditInputs) -> Floats:
    """Rows to average over. Without any, one row in the middle of each feature's thresholds."""
    if dataset := inputs.data or inputs.new:
        return inputs.some_of(dataset.rows, BACKGROUND_ROWS)
    thresholds = (ordinary_thresholds(inputs.model, place) for place in range(len(inputs.model.features)))
    return np.array([[own[len(own) // 2] if len(own) else 0.0 for own in thresholds]])


def _legend(axes: "Axes", columns: int, **options: Any) -> None:
    axes.figure.legend(loc="outside upper center", ncols=columns, **options)


def _dependence(measured: Measurements, feature: FeatureRecord, target: str | None, axes: "Axes") -> None:
    """With a target's name, the plot is a large one: it has a legend, and shows a regression's targets."""
    inputs, place, (lower, upper) = measured.inputs, measured.features.index(feature), feature.tails
    scoring, span = inputs.model.scoring, [lower.edge, upper.edge]
    with_targets = target is not None and scoring.classes is None and scoring.link.name == "identity"
    for name, dataset in inputs.datasets.items():
        colour, height = (GREY, 0.02) if name == "data" else (RED, 0.06)
        rows = inputs.sampled(len(dataset), POINTS)
        x = inputs.column(dataset.rows[rows], place)
        rows, x = rows[np.abs(x) < 1e38], x[np.abs(x) < 1e38]
        span += [*x]
        if with_targets and dataset.target is not None:
            axes.plot(x, dataset.target[rows], ".", color=colour, ms=3, label=name)
        else:
            rug = axes.get_xaxis_transform()
            axes.plot(
                x, np.full(len(x), height), "|", color=colour, ms=5, alpha=0.6, transform=rug, label=name
            )
    width = max(span) - min(span)
    margin = width / 12 if width > 1e-6 * abs(span[0]) else abs(span[0]) / 2 or 1.0
    low, high = min(span) - margin, max(span) + margin
    steps = partial_dependence(inputs.model, place, _background(inputs))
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
    axes.axvspan(low, lower.edge, color=SHADE, lw=0, zorder=0, label="flat tails")
    axes.axvspan(upper.edge, high, color=SHADE, lw=0, zorder=0)
    axes.set(xlim=(low, high), xlabel=clipped(feature.name))
    axes.margins(y=0.12)
    if target is not None:
        axes.set_ylabel(clipped(target) if with_targets else "score")
        _legend(axes, 2, markerscale=2)
    elif scoring.outputs > 2:
        axes.legend(handles=axes.lines[-len(values.T[:MOST_CURVES]) :], fontsize=8)


def _importance(measured: Measurements, lucky: set[str], axes: "Axes") -> None:
    shown = measured.ranking[:MOST_BARS]
    axes.barh(range(len(shown)), [each.importance or 0 for each in shown], color=PALE, label="share of gain")
    if (total := sum(abs(each.permutation.value) for each in measured.features if each.permutation)) > 0:
        shares = {k: each.permutation.times(1 / total) for k, each in enumerate(shown) if each.permutation}
        axes.errorbar(
            [share.value for share in shares.values()],
            list(shares),
            xerr=[share.upper - share.value for share in shares.values()],
            fmt="o",
            color=BLUE,
            ms=4,
            label="share of permutation importance, with its 95% interval",
        )
    axes.axvline(0, color=GREY, lw=0.8)
    axes.set_yticks(range(len(shown)), [clipped(each.name) for each in shown])
    for label, each in zip(axes.get_yticklabels(), shown, strict=True):
        if each.name in lucky:
            label.set(color=RED, fontweight="bold")
    axes.invert_yaxis()
    _legend(axes, 1)


def _library_predictions(
    inputs: AuditInputs, predictions: Floats, never: Sequence[int], target: str, axes: "Axes"
) -> None:
    """A regression's targets and OOB predictions: on some rows, and on the first that have no true one."""
    assert inputs.data is not None
    assert inputs.data.target is not None
    values, some, first = inputs.data.target, inputs.sampled(len(predictions), POINTS), list(never)
    axes.plot(values[some], predictions[some], ".", color=GREY, ms=4, label="training rows")
    label = f"never out of bag (the first {LISTED_ROWS} at most)"
    axes.plot(values[first], predictions[first], "o", color=RED, ms=5, label=label)
    axes.set(xlabel=clipped(target), ylabel="the library's OOB prediction")
    _legend(axes, 1)


def _never_out_of_bag(groups: list[OobGroup], axes: "Axes") -> None:
    places = range(len(groups))
    axes.barh(places, [100 * each.never / each.rows for each in groups], color=PALE, label="never out of bag")
    expected = [np.nan if each.expected is None else 100 * each.expected / each.rows for each in groups]
    axes.plot(expected, places, "|", color=RED, ms=14, mew=3, label="expected by the lemma")
    axes.set_yticks(places, [clipped(each.label) for each in groups])
    axes.set_xlabel("% of the training rows")
    axes.invert_yaxis()
    _legend(axes, 2)
