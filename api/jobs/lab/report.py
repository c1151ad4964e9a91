"""The result of `lab`."""

import json
import os
from dataclasses import asdict, dataclass, fields
from typing import Any

from rich.console import RenderableType

from treelemma.document.page import templates
from treelemma.impl.progress import Progress
from treelemma.impl.statistics.intervals import Estimate
from treelemma.impl.statistics.lab.biases import SUBSAMPLE, MissingBias, ResamplingBias
from treelemma.impl.statistics.lab.outcome import Outcome, Scores, Setting
from treelemma.impl.statistics.lab.stumps import NAMES
from treelemma.jobs._sections import Section, in_terminal
from treelemma.jobs.lab.grid import grid_around
from treelemma.output_files import write_whole
from treelemma.report import Report

LABELS = dict(zip(NAMES, ("signal", "binary noise", "ordered noise", "many-cut noise"), strict=True))


def _share(estimate: Estimate) -> str:
    return f"{estimate.value:.1%} ({100 * estimate.lower:.1f}–{100 * estimate.upper:.1f})"


def _scores(scores: Scores) -> tuple[str, ...]:
    gains, accuracies = (
        (scores.training_gain, scores.holdout_gain),
        (scores.training_accuracy, scores.holdout_accuracy),
    )
    return *(f"{each:.4f}" for each in gains), *(f"{each:.1%}" for each in accuracies)


@dataclass(frozen=True, kw_only=True)
class LabReport(Outcome, Report):
    setting: Setting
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

    def __rich__(self) -> RenderableType:
        samples, effect, cuts, levels = self.setting
        wins = Section(
            f"The stump experiment: {samples:,} rows, effect {effect:g}, {self.repetitions:,} repetitions, "
            f"seed {self.seed}",
            ("feature", ">cuts", ">wins by best gain", ">by the conditional test"),
            [
                (label, f"{count:,}", _share(self.wins[name]), _share(self.fair_wins[name]))
                for (name, label), count in zip(LABELS.items(), (1, 1, levels - 1, cuts), strict=True)
            ],
            ["Only the signal is related to the label. In brackets are 95% intervals."],
        )
        scored = [
            (f"mean, when {LABELS[name]} wins", *_scores(each)) for name, each in self.mean_scores.items()
        ]
        if self.stump:
            scored.append((f"the first, on {LABELS[self.stump.feature]}", *_scores(self.stump.scores)))
        columns = "stump", ">training gain", ">holdout gain", ">training accuracy", ">holdout accuracy"
        luck = Section(
            "The mean best gain of pure noise",
            ("cuts", *(f">{count:,}" for count in self.null_gain)),
            [("gain", *(f"{each.value:.3g}" for each in self.null_gain.values()))],
        )
        return in_terminal(
            [wins, Section("The winner on fresh rows", columns, scored), luck, *self._biases()]
        )

    def _biases(self) -> list[Section]:
        size = f"{self.side_repetitions:,} repetitions on {self.setting.samples:,} rows"
        missing = Section(
            "Missing values attract splits",
            (">missing", ">wins by best gain", ">by the conditional test"),
            [
                (f"{each.missing:.0%}", _share(each.wins), _share(each.fair_wins))
                for each in self.missing_values
            ],
            [f"Four noise features, each scored where it is present; {size}. Fair is 25%."],
        )
        resampling = Section(
            "Bootstrapping biases importances, even with a fair test",
            (
                ">levels",
                ">splits, bootstrap",
                ">splits, subsample",
                ">impurity, bootstrap",
                ">impurity, subsample",
            ),
            [
                (
                    str(each.levels),
                    *(_share(credit.splits) for credit in (each.bootstrap, each.subsample)),
                    *(f"{credit.impurity.value:.3g}" for credit in (each.bootstrap, each.subsample)),
                )
                for each in self.resampling
            ],
            [
                f"Conditional-inference stumps on four nominal noise features; {size}.",
                f"On enough rows, a subsample ({SUBSAMPLE:.1%}, no repeats) shares the splits about fairly. "
                "Impurity stays biased.",
            ],
        )
        return [missing, resampling]

    def write_html(self, path: str | os.PathLike[str], *, progress: Progress | None = None) -> None:
        """Write one page that works offline. Its sliders move over a grid of settings, which is computed now."""
        outcome = Outcome(**{each.name: getattr(self, each.name) for each in fields(Outcome)})
        grid = grid_around(self.setting, outcome, self.seed, progress)
        # Six digits are more than the page shows, and halve its size.
        short = json.loads(json.dumps(grid), parse_float=lambda text: float(f"{float(text):.6g}"))
        page = templates().get_template("lab.html")
        write_whole(
            path,
            page.render(report=self, grid=short, stops=grid["stops"], labels=LABELS, biases=self._biases()),
        )
