"""The stump experiment, and two related biases."""

from numbers import Real

from treelemma.impl.errors import InputError
from treelemma.impl.options import MOST_SEED, whole
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics.lab import biases
from treelemma.impl.statistics.lab.outcome import Setting, outcome_at
from treelemma.impl.statistics.lab.stumps import MOST_REPETITIONS
from treelemma.jobs.lab.grid import NULL_CUTS, affordable
from treelemma.jobs.lab.report import LabReport

MOST_SAMPLES = MOST_CUTS = 100_000
MOST_WORK = 10**10
SIDE_REPETITIONS = 5_000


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
    setting = Setting(samples, float(effect), cuts, whole("levels", levels, 2, MOST_CUTS))
    repetitions, seed = (
        whole("repetitions", repetitions, 1, MOST_REPETITIONS),
        whole("seed", seed, 0, MOST_SEED),
    )
    if repetitions > (most := MOST_WORK // (samples + cuts + setting.levels)):
        raise InputError(
            f"{repetitions:,} repetitions of this size would take too long. Give at most {most:,}."
        )
    tell = progress or silent
    outcome = outcome_at(
        setting, repetitions=repetitions, seed=seed, tell=lambda *at: tell("Fitting stumps", *at)
    )
    side, counts = affordable(setting, min(repetitions, SIDE_REPETITIONS)), sorted({*NULL_CUTS, cuts})
    tell("Fitting stumps to noise", 0, 3)
    luck = biases.null_gains(counts, samples=samples, repetitions=side, seed=seed)
    tell("Leaving values out", 1, 3)
    missing = biases.missing_value_bias(samples=samples, cuts=cuts, repetitions=side, seed=seed)
    tell("Resampling", 2, 3)
    resampling = biases.resampling_bias(samples=samples, repetitions=side, seed=seed)
    return LabReport(
        **vars(outcome),
        setting=setting,
        seed=seed,
        side_repetitions=side,
        null_gain=dict(zip(counts, luck, strict=True)),
        missing_values=tuple(missing),
        resampling=tuple(resampling),
    )
