"""A claim's picture and its table of outcomes, made by evaluating the spec's own terms."""

from fractions import Fraction
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from treelemma.document import Block, Figure, Numbers, Paragraph, TextTable
from treelemma.proofs_check.bounds.binomial import TailEvaluator
from treelemma.spec.language import REAL, Outcomes, Picture, arithmetic
from treelemma.spec.language.evaluation import SPEC, value_of
from treelemma.spec.language.notation import show
from treelemma.spec.language.values import Value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS = 240


def figure_of(picture: Picture) -> Figure:
    def draw(axes: "Axes") -> None:
        start, end = picture.span
        places = [start + Fraction((end - start) * step, POINTS) for step in range(POINTS + 1)]
        if picture.over.sort != REAL:
            places = sorted({Fraction(round(place)) for place in places})
        evaluator, fixed = TailEvaluator(), {name: value_of(value) for name, value in picture.at.items()}
        for position, (label, curve) in enumerate(picture.curves.items(), start=1):
            values = (evaluator.value_of(curve, {**fixed, picture.over: place}) for place in places)
            heights = [float(arithmetic.enclose(value).mid) for value in values]
            axes.plot(
                list(map(float, places)),
                heights,
                "-" if position == len(picture.curves) else "--",
                label=label,
            )
        axes.set(xlabel=picture.over.name, yscale="log" if picture.is_logarithmic else "linear")
        if picture.is_logarithmic:
            axes.yaxis.set_major_formatter("{x:.0e}")
            axes.minorticks_off()
        axes.legend()

    return Figure(draw, picture.caption, picture.caption)


def table_of(outcomes: Outcomes) -> list[Block]:
    rows = []
    for drawn in product(*(value_of(law).outcomes() for law in outcomes.draws.values())):
        values, chances = zip(*drawn, strict=True)
        at = dict(zip(outcomes.draws, values, strict=True))
        rows.append(
            [*(_cell(SPEC.value_of(each, at)) for each in outcomes.columns.values()), show(prod(chances))]
        )
    return [Paragraph(outcomes.caption), TextTable([*outcomes.columns, Numbers("chance")], rows)]


def _cell(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return show(value)
