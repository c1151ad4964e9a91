"""The figures behind the page's sliders."""

from dataclasses import asdict
from itertools import product
from typing import Any

from treelemma.impl.progress import Progress
from treelemma.impl.statistics.lab.biases import null_gains
from treelemma.impl.statistics.lab.outcome import Outcome, Setting, outcome_at

STOPS: dict[str, tuple[float, ...]] = {
    "samples": (40, 80, 160, 320, 640),
    "effect": (0.0, 0.1, 0.22, 0.3, 0.5),
    "cuts": (1, 4, 15, 40, 120),
    "levels": (2, 6, 12, 36),
}
NULL_CUTS = (1, 2, 4, 8, 15, 40, 120, 500)
GRID_REPETITIONS = 2_000


def affordable(setting: Setting, repetitions: int) -> int:
    """Fewer repetitions of a large setting, and never too few for an interval."""
    return max(min(repetitions, 3 * 10**6 // (setting.samples + setting.cuts + setting.levels)), 100)


def grid_around(chosen: Setting, outcome: Outcome, seed: int, progress: Progress | None) -> dict[str, Any]:
    """`cells` has an outcome for each combination of the `stops`, the last varying fastest."""
    stops: dict[str, list[Any]] = {
        name: sorted({*STOPS[name], value}) for name, value in chosen._asdict().items()
    }
    settings, cells = [Setting(*values) for values in product(*stops.values())], []
    for done, setting in enumerate(settings):
        if progress:
            progress("Filling the grid", done, len(settings))
        repetitions = affordable(setting, GRID_REPETITIONS)
        found = outcome if setting == chosen else outcome_at(setting, repetitions=repetitions, seed=seed)
        cells.append({name: value for name, value in asdict(found).items() if name != "mean_scores"})
    counts, curves = sorted({*NULL_CUTS, chosen.cuts}), []
    for samples in stops["samples"]:
        repetitions = affordable(chosen._replace(samples=samples), GRID_REPETITIONS)
        curves.append(
            [each.value for each in null_gains(counts, samples=samples, repetitions=repetitions, seed=seed)]
        )
    return {"stops": stops, "order": list(stops), "cells": cells, "null_cuts": counts, "null_gains": curves}
