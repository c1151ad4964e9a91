"""treelemma lab"""

from pathlib import Path
from typing import Annotated

import typer

from treelemma.commands._options import AsJson
from treelemma.commands._running import finish, progress_bar
from treelemma.output_files import check_outputs, write_whole


def run(
    samples: Annotated[int, typer.Option(help="Rows in each training sample, and in each holdout.")] = 160,
    effect: Annotated[float, typer.Option(help="The signal moves P(y = 1) to 1/2 ± effect/2.")] = 0.22,
    cuts: Annotated[int, typer.Option(help="Evenly spaced cuts on the uniform noise.")] = 120,
    levels: Annotated[int, typer.Option(help="Levels of the ordered noise.")] = 36,
    repetitions: Annotated[int, typer.Option(help="How many samples to draw.")] = 20_000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same figures.")] = 0,
    html: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also write a page with sliders that works offline.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the stump experiment: how often noise with many cuts beats a real signal."""
    with progress_bar() as progress:
        from treelemma.document.page import page
        from treelemma.jobs.lab import lab

        check_outputs(html)
        report = lab(
            samples=samples,
            effect=effect,
            cuts=cuts,
            levels=levels,
            repetitions=repetitions,
            seed=seed,
            progress=progress,
        )
        if html:
            write_whole(html, page(report.document(progress)))
    finish(report, as_json)
