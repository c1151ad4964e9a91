"""The stump experiment, and two related biases."""

import json
from dataclasses import asdict, dataclass
from itertools import product
from numbers import Real
from typing import Any

from treelemma.document import Document, Note, Numbers, Paragraph, Section, Table, Text, Widget, cite
from treelemma.impl.errors import InputError
from treelemma.impl.options import MOST_SEED, whole
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.lab import (
    MOST_REPETITIONS,
    NAMES,
    SUBSAMPLE,
    MissingBias,
    ResamplingBias,
    StumpScores,
    StumpSetting,
    StumpSummary,
    missing_value_bias,
    null_gains,
    resampling_bias,
    summarise_stumps,
)
from treelemma.impl.wording import counted
from treelemma.report import Report

MOST_SAMPLES = MOST_CUTS = 100_000
MOST_WORK = 10**10
SIDE_REPETITIONS = 5_000
SLIDER_STOPS: dict[str, tuple[float, ...]] = {
    "samples": (40, 80, 160, 320, 640),
    "effect": (0.0, 0.1, 0.22, 0.3, 0.5),
    "cuts": (1, 4, 15, 40, 120),
    "levels": (2, 6, 12, 36),
}
NULL_CUTS = (1, 2, 4, 8, 15, 40, 120, 500)
GRID_REPETITIONS = 2_000
LABELS = dict(zip(NAMES, ("signal", "binary noise", "ordered noise", "many-cut noise"), strict=True))


@dataclass(frozen=True, kw_only=True)
class LabReport(StumpSummary, Report):
    setting: StumpSetting
    seed: int
    side_repetitions: int  # Of each of the three experiments below.
    null_gain: dict[int, Estimate]  # By the number of cuts.
    missing_values: tuple[MissingBias, ...]
    resampling: tuple[ResamplingBias, ...]

    def json_fields(self) -> dict[str, Any]:
        plain: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        for key in ("wins", "fair_wins"):
            plain[key] = {name: {"share": each.pop("value"), **each} for name, each in plain[key].items()}
        plain["null_gain"] = [{"cuts": cuts, **asdict(gain)} for cuts, gain in self.null_gain.items()]
        del plain["setting"]
        return {**self.setting._asdict(), **plain}

    def document(self, progress: Progress = silent) -> Document:
        """`progress` follows the grid behind the sliders, which is computed only when a page is drawn."""
        samples, effect, cuts, levels = self.setting
        wins = Table(
            ["feature", *map(Numbers, ["cuts", "wins by best gain", "by the conditional test"])],
            [
                (label, f"{count:,}", _share(self.wins[name]), _share(self.fair_wins[name]))
                for (name, label), count in zip(LABELS.items(), (1, 1, levels - 1, cuts), strict=True)
            ],
        )
        luck = Table(
            ["cuts", *(Numbers(f"{count:,}") for count in self.null_gain)],
            [("gain", *(f"{each.value:.3g}" for each in self.null_gain.values()))],
        )
        without_sliders = [
            Section("Who wins the stump", [wins, Note("In brackets are 95% intervals.")]),
            Section("The mean best gain of pure noise", [luck]),
        ]
        claims: Text = [
            "A tree picks the feature whose best cut gains most, so a feature with many cuts gets many tries (",
            cite("selection-bias"),
            "). More rows shrink the gains of noise (",
            cite("fake-gains-shrink"),
            "). The conditional test picks the feature by its p-value before any cut is tried, which is about fair (",
            cite("conditional-inference-fair"),
            ").",
        ]
        return Document(
            title="The stump lab",
            question="How often does a stump, a tree of one split, choose pure noise over a real signal?",
            answer=self._answer(),
            about=[
                (
                    "Data",
                    "Simulated. The label is a fair coin. One binary signal moves its chance to ½ ± effect/2, "
                    "and three features are pure noise.",
                ),
                (
                    "This run",
                    f"{samples:,} rows, effect {effect:g}, {counted(self.repetitions, 'repetition')}, "
                    f"seed {self.seed}",
                ),
            ],
            body=[
                Paragraph(claims),
                Widget("lab.html", lambda: self._slider_values(progress), without_sliders),
                self._on_holdout(),
                *self._biases(),
            ],
        )

    def _answer(self) -> str:
        def noise(wins: dict[str, Estimate]) -> str:
            return f"{sum(wins[name].value for name in NAMES[1:]):.1%}"

        answer = (
            f"Chosen by the best gain, noise won {noise(self.wins)} of the stumps in this run, and the signal "
            f"{self.wins['signal'].value:.1%}. Chosen by the conditional test, noise won {noise(self.fair_wins)}."
        )
        return answer if self.setting.effect else f"{answer} With effect 0, the signal is noise too."

    def _on_holdout(self) -> Section:
        rows = [
            (f"mean, when {LABELS[name]} wins", *_scores(each)) for name, each in self.mean_scores.items()
        ]
        if self.stump:
            rows.append((f"the first, on {LABELS[self.stump.feature]}", *_scores(self.stump.scores)))
        columns = "training gain", "holdout gain", "training accuracy", "holdout accuracy"
        return Section("This run's winners on fresh rows", [Table(["stump", *map(Numbers, columns)], rows)])

    def _biases(self) -> list[Section]:
        size = f"{self.side_repetitions:,} repetitions on {self.setting.samples:,} rows"
        missing = Table(
            list(map(Numbers, ["missing", "wins by best gain", "by the conditional test"])),
            [
                (f"{each.missing:.0%}", _share(each.wins), _share(each.fair_wins))
                for each in self.missing_values
            ],
        )
        columns = (
            "levels",
            "splits, bootstrap",
            "splits, subsample",
            "impurity, bootstrap",
            "impurity, subsample",
        )
        resampling = Table(
            list(map(Numbers, columns)),
            [
                (
                    str(each.levels),
                    *(_share(scheme.splits) for scheme in (each.bootstrap, each.subsample)),
                    *(f"{scheme.impurity.value:.3g}" for scheme in (each.bootstrap, each.subsample)),
                )
                for each in self.resampling
            ],
        )
        on_missing = f"Four noise features, each scored where it is present; {size}. Fair is 25%."
        on_resampling = (
            f"Conditional-inference stumps on four nominal noise features; {size}. On enough rows, a subsample "
            f"({SUBSAMPLE:.1%}, no repeats) shares the splits about fairly. Impurity importance stays biased."
        )
        return [
            Section("Missing values attract splits", [missing, Note(on_missing)]),
            Section(
                "Bootstrapping biases importances, even with a fair test", [resampling, Note(on_resampling)]
            ),
        ]

    def _slider_values(self, progress: Progress) -> dict[str, Any]:
        """The grid's `cells` sum up each combination of its `stops`, the last varying fastest."""
        chosen, seed = self.setting, self.seed
        stops: dict[str, list[Any]] = {
            name: sorted({*SLIDER_STOPS[name], value}) for name, value in chosen._asdict().items()
        }
        settings, cells = [StumpSetting(*values) for values in product(*stops.values())], []
        for done, setting in enumerate(settings):
            progress("Filling the grid", done, len(settings))
            repetitions = _affordable(setting, GRID_REPETITIONS)
            found = asdict(
                self if setting == chosen else summarise_stumps(setting, repetitions=repetitions, seed=seed)
            )
            cells.append({name: found[name] for name in ("repetitions", "wins", "fair_wins", "stump")})
        counts, curves = list(self.null_gain), []
        for samples in stops["samples"]:
            repetitions = _affordable(chosen._replace(samples=samples), GRID_REPETITIONS)
            gains = null_gains(counts, samples=samples, repetitions=repetitions, seed=seed)
            curves.append([each.value for each in gains])
        grid = {
            "stops": stops,
            "order": list(stops),
            "cells": cells,
            "null_cuts": counts,
            "null_gains": curves,
        }
        # Six digits are more than the page shows, and halve its size.
        short = json.loads(json.dumps(grid), parse_float=lambda text: float(f"{float(text):.6g}"))
        return {"grid": short, "stops": stops, "chosen": chosen, "seed": seed, "labels": LABELS}


def lab(
    *,
    samples: int = 160,
    effect: float = 0.22,
    cuts: int = 120,
    levels: int = 36,
    repetitions: int = 20_000,
    seed: int = 0,
    progress: Progress | None = None,
) -> LabReport:
    """How often each of one signal and three noise features wins a stump.

    Args:
        samples: Rows in each training sample, and in each holdout.
        effect: The binary signal moves P(y = 1) to 1/2 ± effect/2.
        cuts: Evenly spaced cuts on the uniform noise.
        levels: Levels of the ordered noise.
        repetitions: How many samples to draw.
        seed: The same seed gives the same figures.
        progress: Called with what is being done, how much is done, and how much there is.
    """
    if not isinstance(effect, Real) or not 0 <= effect <= 1:
        raise InputError(f"effect is {effect!r}. Give a number from 0 to 1, such as 0.22.")
    samples, cuts = whole("samples", samples, 2, MOST_SAMPLES), whole("cuts", cuts, 1, MOST_CUTS)
    setting = StumpSetting(samples, float(effect), cuts, whole("levels", levels, 2, MOST_CUTS))
    repetitions, seed = (
        whole("repetitions", repetitions, 1, MOST_REPETITIONS),
        whole("seed", seed, 0, MOST_SEED),
    )
    if repetitions > (most := MOST_WORK // (samples + cuts + setting.levels)):
        raise InputError(
            f"{repetitions:,} repetitions of this size would take too long. Give at most {most:,}."
        )
    progress = progress or silent
    summary = summarise_stumps(setting, repetitions=repetitions, seed=seed, progress=progress)
    side, counts = _affordable(setting, min(repetitions, SIDE_REPETITIONS)), sorted({*NULL_CUTS, cuts})
    progress("Fitting stumps to noise", 0, 3)
    luck = null_gains(counts, samples=samples, repetitions=side, seed=seed)
    progress("Leaving values out", 1, 3)
    missing = missing_value_bias(samples=samples, cuts=cuts, repetitions=side, seed=seed)
    progress("Resampling", 2, 3)
    resampling = resampling_bias(samples=samples, repetitions=side, seed=seed)
    return LabReport(
        **vars(summary),
        setting=setting,
        seed=seed,
        side_repetitions=side,
        null_gain=dict(zip(counts, luck, strict=True)),
        missing_values=tuple(missing),
        resampling=tuple(resampling),
    )


def _affordable(setting: StumpSetting, repetitions: int) -> int:
    """Fewer repetitions of a large setting, and never too few for an interval."""
    return max(min(repetitions, 3 * 10**6 // (setting.samples + setting.cuts + setting.levels)), 100)


def _share(estimate: Estimate) -> str:
    return f"{estimate.value:.1%} ({100 * estimate.lower:.1f}–{100 * estimate.upper:.1f})"


def _scores(scores: StumpScores) -> tuple[str, ...]:
    gains = f"{scores.training_gain:.4f}", f"{scores.holdout_gain:.4f}"
    return *gains, f"{scores.training_accuracy:.1%}", f"{scores.holdout_accuracy:.1%}"
