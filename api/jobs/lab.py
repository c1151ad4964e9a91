"""The stump experiment, and two related biases."""

import json
from dataclasses import asdict, dataclass
from itertools import product
from numbers import Real
from typing import Any

from treelemma.document import Document, Note, Numbers, Paragraph, Section, Text, TextTable, Widget, cite
from treelemma.impl.errors import InputError
from treelemma.impl.options import MOST_SEED, whole
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics import lab as simulation
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.lab import NAMES, StumpScores, StumpSetting, StumpSummary, summarise_stumps
from treelemma.impl.wording import counted
from treelemma.report import Report

MOST_SAMPLES = MOST_CUTS = 100_000
MOST_WORK = 10**10
SIDE_REPETITIONS = 5_000
SLIDER_STOPS: dict[str, tuple[Any, ...]] = {
    "samples": (40, 80, 160, 320, 640),
    "effect": (0.0, 0.1, 0.22, 0.3, 0.5),
    "cuts": (1, 4, 15, 40, 120),
    "levels": (2, 6, 12, 36),
}
NULL_CUTS = (1, 2, 4, 8, 15, 40, 120, 500)
GRID_REPETITIONS = 2_000
LABELS = dict(zip(NAMES, ("signal", "binary noise", "ordered noise", "many-cut noise"), strict=True))
NO_STUMP = "No cut gained anything in any sample."
WIN_COLUMNS = Numbers("wins by best gain"), Numbers("by the conditional test")


@dataclass(frozen=True, kw_only=True)
class LabReport(StumpSummary, Report):
    setting: StumpSetting
    seed: int
    side_repetitions: int  # Of each of the three experiments below.
    null_gain: dict[int, Estimate]  # By the number of cuts.
    missing_values: tuple[simulation.MissingBias, ...]
    resampling: tuple[simulation.ResamplingBias, ...]

    def json_fields(self) -> dict[str, Any]:
        plain: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        for key in ("wins", "fair_wins"):
            plain[key] = {name: {"share": each.pop("value"), **each} for name, each in plain[key].items()}
        plain["null_gain"] = [{"cuts": cuts, **asdict(gain)} for cuts, gain in self.null_gain.items()]
        del plain["setting"]
        return {**self.setting._asdict(), **plain}

    def document(self, progress: Progress = silent) -> Document:
        """`progress` follows the grid behind the sliders, which is computed only when a page is drawn."""
        wins = TextTable(["feature", Numbers("cuts"), *WIN_COLUMNS], _win_rows(self, self.setting))
        cuts, gains = zip(*_luck_rows(self.null_gain), strict=True)
        luck = TextTable(["cuts", *map(Numbers, cuts)], [("gain", *gains)])
        without_sliders = [
            Section("Who wins the stump", [wins, Note("In brackets are 95% intervals.")]),
            Section("The mean best gain of pure noise", [luck]),
        ]
        claims: Text = [
            "A tree picks the feature whose best cut gains most, so a feature with many cuts gets many tries (",
            cite("selection-bias"),
            "). More rows shrink the gains of noise (",
            cite("fake-gains-shrink"),
            "). The conditional test, which picks the feature before any cut is tried, is about fair in simulation (",
            cite("conditional-inference-fair"),
            ").",
        ]
        data = (
            "Simulated. The label is a fair coin. One binary signal moves its chance to ½ ± effect/2, "
            "and three features are pure noise."
        )
        size = f"{self.setting.samples:,} rows, effect {self.setting.effect:g}"
        run = f"{size}, {counted(self.repetitions, 'repetition')}, seed {self.seed}"
        sliders = Widget("lab.html", lambda: self._slider_values(progress), without_sliders)
        return Document(
            title="The stump lab",
            question="How often does a stump, a tree of one split, choose pure noise over a real signal?",
            answer=self._answer(),
            about=[("Data", data), ("This run", run)],
            body=[Paragraph(claims), sliders, *self._on_holdout(), *self._biases()],
        )

    def _answer(self) -> str:
        if not self.stump:
            return NO_STUMP
        noise, fair = (sum(wins[name].value for name in NAMES[1:]) for wins in (self.wins, self.fair_wins))
        answer = (
            f"Chosen by the best gain, noise won {noise:.1%} of the repetitions in this run, and the signal "
            f"{self.wins['signal'].value:.1%}. Chosen by the conditional test, noise won {fair:.1%}."
        )
        return answer if self.setting.effect else f"{answer} With effect 0, the signal is noise too."

    def _on_holdout(self) -> list[Section]:
        if not self.stump:
            return []
        scores = {f"mean, when {LABELS[name]} wins": each for name, each in self.mean_scores.items()}
        scores[f"the first, on {LABELS[self.stump.feature]}"] = self.stump.scores
        rows = [(label, *_gains(each), *_accuracies(each)) for label, each in scores.items()]
        columns = map(Numbers, ["training gain", "holdout gain", "training accuracy", "holdout accuracy"])
        return [Section("This run's winners on fresh rows", [TextTable(["stump", *columns], rows)])]

    def _biases(self) -> list[Section]:
        size = f"{self.side_repetitions:,} repetitions on {self.setting.samples:,} rows"
        rows = [
            (f"{each.missing:.0%}", _share(each.wins), _share(each.fair_wins)) for each in self.missing_values
        ]
        missing = TextTable([Numbers("missing"), *WIN_COLUMNS], rows)
        columns = map(", ".join, product(["splits", "impurity"], ["bootstrap", "subsample"]))
        resampling = TextTable(
            [Numbers("levels"), *map(Numbers, columns)],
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
            f"Conditional-inference stumps on four nominal noise features; {size}. On enough rows, a "
            f"subsample ({simulation.SUBSAMPLE:.1%}, no repeats) shares the splits about fairly. "
            "Impurity importance stays biased."
        )
        return [
            Section("Missing values attract splits, on enough rows", [missing, Note(on_missing)]),
            Section("Bootstrapping biases even a fair test's importances", [resampling, Note(on_resampling)]),
        ]

    def _slider_values(self, progress: Progress) -> dict[str, Any]:
        """A cell for each combination of the stops, the last varying fastest. All is text, rounded only here."""
        chosen, seed = self.setting, self.seed
        stops = {name: sorted({*SLIDER_STOPS[name], value}) for name, value in chosen._asdict().items()}
        settings, cells = [StumpSetting(*values) for values in product(*stops.values())], []
        for done, setting in enumerate(settings):
            progress("Filling the grid", done, len(settings))
            repetitions = _affordable(setting, GRID_REPETITIONS)
            found = (
                self if setting == chosen else summarise_stumps(setting, repetitions=repetitions, seed=seed)
            )
            cells.append(_slider_cell(found, setting))
        luck = {chosen.samples: _luck_rows(self.null_gain)}
        for samples in set(stops["samples"]) - {chosen.samples}:
            repetitions = _affordable(chosen._replace(samples=samples), GRID_REPETITIONS)
            gains = simulation.null_gains(
                list(self.null_gain), samples=samples, repetitions=repetitions, seed=seed
            )
            luck[samples] = _luck_rows(gains)
        return {"cells": cells, "luck": luck, "stops": stops, "chosen": chosen, "seed": seed}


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
    repetitions = whole("repetitions", repetitions, 1, simulation.MOST_REPETITIONS)
    seed = whole("seed", seed, 0, MOST_SEED)
    if repetitions > (most := MOST_WORK // (samples + cuts + setting.levels)):
        raise InputError(
            f"{repetitions:,} repetitions of this size would take too long. Give at most {most:,}."
        )
    progress = progress or silent
    summary = summarise_stumps(setting, repetitions=repetitions, seed=seed, progress=progress)
    side, counts = _affordable(setting, min(repetitions, SIDE_REPETITIONS)), sorted({*NULL_CUTS, cuts})
    progress("Fitting stumps to noise", 0, 3)
    luck = simulation.null_gains(counts, samples=samples, repetitions=side, seed=seed)
    progress("Leaving values out", 1, 3)
    missing = simulation.missing_value_bias(samples=samples, cuts=cuts, repetitions=side, seed=seed)
    progress("Resampling", 2, 3)
    resampling = simulation.resampling_bias(samples=samples, repetitions=side, seed=seed)
    return LabReport(
        **vars(summary),
        setting=setting,
        seed=seed,
        side_repetitions=side,
        null_gain=luck,
        missing_values=tuple(missing),
        resampling=tuple(resampling),
    )


def _affordable(setting: StumpSetting, repetitions: int) -> int:
    """Fewer repetitions of a large setting, and never too few for an interval."""
    return max(min(repetitions, 3 * 10**6 // (setting.samples + setting.cuts + setting.levels)), 100)


def _share(estimate: Estimate) -> str:
    return f"{estimate.value:.1%} ({100 * estimate.lower:.1f}–{100 * estimate.upper:.1f})"


def _gains(scores: StumpScores) -> tuple[str, str]:
    return f"{scores.training_gain:.4f}", f"{scores.holdout_gain:.4f}"


def _accuracies(scores: StumpScores) -> tuple[str, str]:
    return f"{scores.training_accuracy:.1%}", f"{scores.holdout_accuracy:.1%}"


def _win_rows(found: StumpSummary, setting: StumpSetting) -> list[tuple[str, ...]]:
    return [
        (LABELS[name], f"{feature.levels - 1:,}", _share(found.wins[name]), _share(found.fair_wins[name]))
        for name, feature in zip(NAMES, setting.features, strict=True)
    ]


def _luck_rows(gains: dict[int, Estimate]) -> list[tuple[str, str]]:
    return [(f"{cuts:,}", f"{gain.value:.3g}") for cuts, gain in gains.items()]


def _slider_cell(found: StumpSummary, setting: StumpSetting) -> dict[str, Any]:
    cell = {"repetitions": counted(found.repetitions, "repetition"), "wins": _win_rows(found, setting)}
    if not (stump := found.stump):
        return {**cell, "rule": NO_STUMP, "stump": []}
    level = stump.last_left_level
    cut = f"{(level + 1) / (setting.cuts + 1):.5g}" if stump.feature == "many_cut_noise" else level
    ranked = sorted(stump.gains.items(), key=lambda pair: -pair[1])
    gains = ", ".join(f"{LABELS[name]} {gain:.4f}" for name, gain in ranked)
    sides = (["{}, {}".format(*side) for side in part] for part in (stump.training, stump.holdout))
    parts = zip(("training", "holdout"), sides, _gains(stump.scores), _accuracies(stump.scores), strict=True)
    rule = f"This one splits on {LABELS[stump.feature]} ≤ {cut}. The best gains were: {gains}."
    return {**cell, "rule": rule, "stump": [(name, *counts, *scores) for name, counts, *scores in parts]}
