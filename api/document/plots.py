"""Plots for the HTML reports."""

import warnings
from collections.abc import Callable
from io import StringIO
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A name with dollar signs is a name.
    "svg.fonttype": "none",  # The browser draws the text, so any script shows and can be copied.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def inline_svg(draw: Callable[[Axes], object], *, description: str, size: tuple[float, float]) -> Markup:
    """What `draw` puts on fresh axes, as an <svg> element. The same drawing always gives the same text."""
    # The salt keeps the ids of two plots on one page apart.
    with style.context(["default", {**STYLE, "svg.hashsalt": description}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure, text = Figure(figsize=size, layout="constrained"), StringIO()
        draw(figure.subplots())
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(
        text.getvalue().split("<svg", 1)[1]
    )
