"""The experiments that measure the quantities of the empirical claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from treelemma.impl.arrays import Floats
from treelemma.impl.statistics import intervals, lab
from treelemma.impl.statistics.intervals import Estimate
from treelemma.spec.catalogue.selection import empirical as spec
from treelemma.spec.language import Term

SEED = 0
# The chance that one interval misses. By the union bound, a claim's is the sum over its quantities.
ERROR = 1e-5
HOLDOUT = 1_000  # Its size changes no mean, only the noise.

Measure = Callable[..., Sequence[Estimate]]  # From the number of repetitions to each quantity's estimate.


@dataclass(frozen=True, eq=False)
class Experiment:
    repetitions: int
    has_means: bool  # A chance has an exact interval; a mean has Student's.
    estimates: Callable[[int], dict[Term, Estimate]]  # From this many repetitions.

    def size(self, effort: int) -> int:
        return min(self.repetitions * effort, lab.MOST_REPETITIONS)


EXPERIMENT_OF: dict[Term, Experiment] = {}


def measures(
    *quantities: Term, repetitions: int, has_means: bool = False, **options: int
) -> Callable[[Measure], Measure]:
    def register(measure: Measure) -> Measure:
        @cache  # It runs once for each size, however many claims and neighbours ask.
        def estimates(size: int) -> dict[Term, Estimate]:
            return dict(zip(quantities, measure(size, **options), strict=True))

        EXPERIMENT_OF.update(dict.fromkeys(quantities, Experiment(repetitions, has_means, estimates)))
        return measure

    return register


def _setting(effect: Fraction | int) -> lab.StumpSetting:
    return lab.StumpSetting(spec.SAMPLES, float(effect), spec.CUTS, spec.LEVELS)


def _stumps(effect: Fraction | int, repetitions: int, samples: int = spec.SAMPLES) -> lab.StumpRuns:
    return lab.run_stumps(_setting(effect).features, samples=samples, repetitions=repetitions, seed=SEED)


def _wins(scores: Floats) -> list[Estimate]:
    return lab.win_shares(scores, error=ERROR)


def _means(draws: Floats) -> list[Estimate]:
    return [intervals.mean(column, error=ERROR) for column in draws.T]


def _forests(effect: Fraction, columns: list[int], repetitions: int) -> tuple[Floats, Floats]:
    return lab.run_forests(
        _setting(effect),
        columns,
        holdout=HOLDOUT,
        trees=spec.TREES,
        drawn_features=spec.DRAWN_FEATURES,
        repetitions=repetitions,
        seed=SEED,
    )


@measures(spec.null_wins_binary, spec.null_wins_ordered, spec.null_wins_many_cut, repetitions=20_000)
def null_wins(repetitions: int) -> list[Estimate]:
    return _wins(_stumps(0, repetitions).gains)[1:]


@measures(spec.wins_signal, spec.wins_noise, spec.wins_many_cut, repetitions=300_000)
def wins(repetitions: int) -> list[Estimate]:
    gains = _stumps(spec.EFFECT, repetitions).gains
    signal, _, _, many_cut = _wins(gains)
    noise = intervals.share(int((lab.first_best(gains) > 0).sum()), repetitions, error=ERROR)
    return [signal, noise, many_cut]


@measures(spec.wins_weak_signal, repetitions=20_000)
def weak_wins(repetitions: int) -> list[Estimate]:
    return _wins(_stumps(spec.WEAK_EFFECT, repetitions).gains)[:1]


@measures(spec.picks_binary, spec.picks_ordered, spec.picks_many_cut, repetitions=20_000)
def fair_picks(repetitions: int) -> list[Estimate]:
    return _wins(_stumps(spec.EFFECT, repetitions).statistics[:, 1:])


@measures(spec.null_gain_40, spec.null_wins_40, repetitions=150_000, has_means=True, samples=spec.FEW_SAMPLES)
@measures(
    spec.null_gain_2560, spec.null_wins_2560, repetitions=8_000, has_means=True, samples=spec.MANY_SAMPLES
)
def many_cut_luck(repetitions: int, samples: int) -> list[Estimate]:
    gains = _stumps(0, repetitions, samples).gains
    return [_means(gains)[-1], _wins(gains)[-1]]


@measures(
    *(spec.impurity_signal, spec.impurity_binary, spec.impurity_ordered, spec.impurity_many_cut),
    *(spec.permutation_signal, spec.permutation_binary, spec.permutation_ordered, spec.permutation_many_cut),
    repetitions=300,
    has_means=True,
)
def importances(repetitions: int) -> list[Estimate]:
    impurity, permutation = _forests(spec.EFFECT, [0, 1, 2, 3], repetitions)
    return _means(impurity) + _means(permutation)


@measures(spec.credit_alone, repetitions=50, has_means=True, copies=1)
@measures(spec.credit_first_copy, spec.credit_second_copy, repetitions=50, has_means=True, copies=2)
def signal_credit(repetitions: int, copies: int) -> list[Estimate]:
    return _means(_forests(spec.STRONG_EFFECT, [0] * copies + [1, 2, 3], repetitions)[1])[:copies]
