"""The experiments that measure the quantities of the empirical claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from treelemma.impl.arrays import Floats
from treelemma.impl.statistics import intervals, lab
from treelemma.impl.statistics.intervals import Estimate
from treelemma.spec.catalogue.selection import empirical as spec
from treelemma.spec.language import Term

SEED = 0
# The chance that one interval misses. By the union bound, a claim's is the sum over its quantities.
ERROR = 1e-5
HOLDOUT = 1_000  # Its size changes no mean, only the noise.

Measure = Callable[[int], Sequence[Estimate]]  # From the number of repetitions to each quantity's estimate.


@dataclass(frozen=True, eq=False)
class Experiment:
    quantities: tuple[Term, ...]
    repetitions: int
    has_means: bool  # A chance has an exact interval; a mean has Student's.
    measure: Measure
    _found: dict[int, dict[Term, Estimate]] = field(default_factory=dict)

    def size(self, effort: int) -> int:
        return min(self.repetitions * effort, lab.MOST_REPETITIONS)

    def estimates(self, effort: int) -> dict[Term, Estimate]:
        """Run once for each effort, however many claims and neighbours ask."""
        if effort not in self._found:
            self._found[effort] = dict(zip(self.quantities, self.measure(self.size(effort)), strict=True))
        return self._found[effort]


EXPERIMENT_OF: dict[Term, Experiment] = {}


def measures(*quantities: Term, repetitions: int, has_means: bool = False) -> Callable[[Measure], Measure]:
    def register(measure: Measure) -> Measure:
        EXPERIMENT_OF.update(
            dict.fromkeys(quantities, Experiment(quantities, repetitions, has_means, measure))
        )
        return measure

    return register


def _features(effect: Fraction | int) -> list[lab.SimulatedFeature]:
    return lab.four_features(effect=float(effect), levels=spec.LEVELS, cuts=spec.CUTS)


def _stumps(effect: Fraction | int, repetitions: int, samples: int = spec.SAMPLES) -> lab.StumpRuns:
    return lab.run_stumps(_features(effect), samples=samples, repetitions=repetitions, seed=SEED)


def _wins(stumps: lab.StumpRuns) -> list[Estimate]:
    return lab.shares_of(stumps.winners, 4, error=ERROR)


def _means(draws: Floats) -> list[Estimate]:
    return [intervals.mean(column, error=ERROR) for column in draws.T]


def _forests(effect: Fraction, columns: list[int], repetitions: int) -> tuple[Floats, Floats]:
    return lab.run_forests(
        _features(effect),
        columns,
        samples=spec.SAMPLES,
        holdout=HOLDOUT,
        trees=spec.TREES,
        drawn_features=spec.DRAWN_FEATURES,
        repetitions=repetitions,
        seed=SEED,
    )


@measures(spec.null_wins_binary, spec.null_wins_ordered, spec.null_wins_many_cut, repetitions=20_000)
def null_wins(repetitions: int) -> list[Estimate]:
    return _wins(_stumps(0, repetitions))[1:]


@measures(spec.wins_signal, spec.wins_noise, spec.wins_many_cut, repetitions=300_000)
def wins(repetitions: int) -> list[Estimate]:
    stumps = _stumps(spec.EFFECT, repetitions)
    signal, _, _, many_cut = _wins(stumps)
    return [signal, intervals.share(int((stumps.winners > 0).sum()), repetitions, error=ERROR), many_cut]


@measures(spec.wins_weak_signal, repetitions=20_000)
def weak_wins(repetitions: int) -> list[Estimate]:
    return _wins(_stumps(spec.WEAK_EFFECT, repetitions))[:1]


def _many_cut_luck(samples: int, repetitions: int) -> list[Estimate]:
    stumps = _stumps(0, repetitions, samples)
    return [_means(stumps.gains)[-1], _wins(stumps)[-1]]


@measures(spec.null_gain_40, spec.null_wins_40, repetitions=150_000, has_means=True)
def luck_on_few_rows(repetitions: int) -> list[Estimate]:
    return _many_cut_luck(spec.FEW_SAMPLES, repetitions)


@measures(spec.null_gain_2560, spec.null_wins_2560, repetitions=8_000, has_means=True)
def luck_on_many_rows(repetitions: int) -> list[Estimate]:
    return _many_cut_luck(spec.MANY_SAMPLES, repetitions)


@measures(
    *(spec.impurity_signal, spec.impurity_binary, spec.impurity_ordered, spec.impurity_many_cut),
    *(spec.permutation_signal, spec.permutation_binary, spec.permutation_ordered, spec.permutation_many_cut),
    repetitions=300,
    has_means=True,
)
def importances(repetitions: int) -> list[Estimate]:
    impurity, permutation = _forests(spec.EFFECT, [0, 1, 2, 3], repetitions)
    return _means(impurity) + _means(permutation)


@measures(spec.credit_alone, repetitions=50, has_means=True)
def credit_alone(repetitions: int) -> list[Estimate]:
    return _means(_forests(spec.STRONG_EFFECT, [0, 1, 2, 3], repetitions)[1])[:1]


@measures(spec.credit_first_copy, spec.credit_second_copy, repetitions=50, has_means=True)
def credit_shared(repetitions: int) -> list[Estimate]:
    return _means(_forests(spec.STRONG_EFFECT, [0, 0, 1, 2, 3], repetitions)[1])[:2]


@measures(spec.picks_binary, spec.picks_ordered, spec.picks_many_cut, repetitions=20_000)
def fair_picks(repetitions: int) -> list[Estimate]:
    return lab.shares_of(lab.first_best(_stumps(spec.EFFECT, repetitions).statistics[:, 1:]), 3, error=ERROR)
