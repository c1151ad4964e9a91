"""The enumeration report as a web page."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from treelemma.document.page import templates
from treelemma.document.plots import inline_svg
from treelemma.impl.enumeration.analysis import Analysis
from treelemma.impl.enumeration.results import RowResult
from treelemma.jobs._sections import Section
from treelemma.jobs.enumerate.sample import Sample
from treelemma.jobs.enumerate.summary import headline, sections, shown, written

COLOURS = {"differ": "#c8552b", "agree": "#2b6cb0", "undefined": "#c5ccd3"}


def page(sample: Sample, analysis: Analysis, reproduction: str, *, all_outcomes: bool) -> str:
    rows, regression = analysis.rows, analysis.problem.voting == "mean"
    tables = list(sections(sample, analysis, outcomes=None if all_outcomes else 100))
    plots = {}
    if rows[0].agree is not None:
        plots[tables[0].heading] = inline_svg(partial(_shares, rows), description="Each row's three chances")
    if analysis.trees > 1:
        plots[tables[-1].heading] = inline_svg(
            partial(_trend, rows, regression), description=tables[-1].heading
        )
    cells = [
        [str(place), *map(written, (*row, target))]
        for place, (row, target) in enumerate(zip(sample.rows, sample.targets, strict=True))
    ]
    return (
        templates()
        .get_template("enumeration.html")
        .render(
            headline=headline(sample, analysis),
            sample=Section(
                "Sample", ["row", *(f">{shown(name)}" for name in (*sample.features, sample.target))], cells
            ),
            sections=tables,
            plots=plots,
            problem=analysis.problem,
            reproduction=reproduction,
        )
    )


def _height(value: Fraction | None) -> float:
    return float("nan") if value is None or value > 10**300 else float(value)


def _shares(rows: Sequence[RowResult], axes: Axes) -> None:
    places, below = range(len(rows)), [0.0] * len(rows)
    for name, colour in COLOURS.items():
        heights = [_height(getattr(row, name)) for row in rows]
        axes.bar(places, heights, bottom=below, color=colour, label=name, width=0.7)
        below = [base + height for base, height in zip(below, heights, strict=True)]
    axes.set(xlabel="row", ylabel="probability", xticks=places, ylim=(0, 1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), reverse=True)


def _trend(rows: Sequence[RowResult], regression: bool, axes: Axes) -> None:
    sizes = [step.trees for step in rows[0].by_trees]
    for row in rows:
        heights = [_height(step.squared_gap if regression else step.differ) for step in row.by_trees]
        look: dict[str, Any] = {"color": colormaps["tab10"](row.row % 10), "marker": "os^D"[row.row // 10]}
        axes.plot(sizes, heights, markersize=3.5, linewidth=1, label=f"row {row.row}", clip_on=False, **look)
    axes.set(xscale="log", xlabel="trees", ylabel="mean squared gap" if regression else "chance of differing")
    ticks = [size for size in sizes if size in (1, 2, 5, sizes[-1]) or 10 <= size < sizes[-1] / 1.5]
    axes.set_xticks(ticks, labels=[f"{size:,}" for size in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_ylim(bottom=0)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=-(-len(rows) // 12), fontsize="small")
