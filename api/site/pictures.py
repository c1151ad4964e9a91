"""Draws a claim's picture by evaluating the spec's own expressions."""

from fractions import Fraction

from markupsafe import Markup
from matplotlib.axes import Axes

from treelemma.document.plots import inline_svg
from treelemma.proofs_check.bounds.binomial import TailEvaluator
from treelemma.spec.language import REAL, Picture, arithmetic
from treelemma.spec.language.evaluation import value_of

POINTS = 240


def picture_of(picture: Picture) -> Markup:
    start, end = picture.span
    places = [start + Fraction((end - start) * step, POINTS) for step in range(POINTS + 1)]
    if picture.over.sort != REAL:
        places = sorted({Fraction(round(place)) for place in places})
    evaluator, fixed = TailEvaluator(), {name: value_of(value) for name, value in picture.at.items()}

    def draw(axes: Axes) -> None:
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

    return inline_svg(draw, description=picture.caption)
