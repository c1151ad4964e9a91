"""treelemma verify"""

from pathlib import Path
from typing import Annotated

import typer

from treelemma.commands._running import Keywords, calls
from treelemma.impl.errors import InputError

Words = list[str] | None


@calls("verify", reads_model=True, reads_tables=True)
def run(
    model: Annotated[Path, typer.Argument(help="A model file of XGBoost, LightGBM or CatBoost, or skops.")],
    query: Annotated[str, typer.Argument(help="max, min, increasing, decreasing or robust.")],
    feature: Annotated[
        Words, typer.Argument(metavar="[FEATURE]", help="For increasing and decreasing.", show_default=False)
    ] = None,
    within: Annotated[
        Words,
        typer.Option(
            metavar="NAME=LO:HI",
            help="A range (an end may be empty), a value, or categories A,B. May be repeated.",
        ),
    ] = None,
    missing: Annotated[bool, typer.Option("--missing", help="Also let any feature be missing.")] = False,
    output: Annotated[
        str | None,
        typer.Option("--class", "--output", metavar="WHICH", help="The class or output to ask about."),
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Ask about the score before the link.")] = False,
    data: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="The rows for robust; or the labels that CatBoost hashed."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COL", help="A column of the table to leave out.")
    ] = None,
    scales: Annotated[
        Words,
        typer.Option(
            "--scale", metavar="NAME=SIZE", help="The change that counts as 1; 0 holds it. May be repeated."
        ),
    ] = None,
    standardize: Annotated[
        bool, typer.Option("--standardize", help="Scale by the table's standard deviations, not by 1.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(help="For robust: the decision is whether the prediction is above this.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="The time limit of the whole search.")] = 60,
) -> Keywords:
    """Prove a fitted model's extremes, monotonicity or robustness."""
    from treelemma.jobs.verify import QUERIES

    # One --within may be followed by several ranges, which arrive as further words.
    words = feature or []
    names = [word for word in words if not within or "=" not in word]
    if len(names) > 1:
        raise InputError(f"Several features are named: {', '.join(names)}. Ask about one at a time.")
    if not names and query in QUERIES and QUERIES[query].takes_feature:
        names = words[:1]  # Its name has "=" in it.
    ranges = [*(within or ()), *(word for word in words if word not in names)]
    return {
        "feature": names[0] if names else None,
        "within": _by_name("--within", "NAME=LO:HI", ranges),
        "scales": _by_name("--scale", "NAME=SIZE", scales or []),
    }


def _by_name(option: str, form: str, entries: list[str]) -> dict[str, str] | None:
    found: dict[str, str] = {}
    for entry in entries:
        name, _, value = entry.rpartition("=")
        if not name or name in found:
            raise InputError(f"{option} has {entry!r}. Write {form}, once for each feature.")
        found[name] = value
    return found or None
