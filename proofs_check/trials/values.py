"""Values to try: short complete lists of small ones, and Hypothesis strategies for larger ones."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

from hypothesis import strategies
from hypothesis.strategies import SearchStrategy

from treelemma.spec.definitions.lists import NUMBERS, total
from treelemma.spec.definitions.points import POINT, coordinate, point, point_value
from treelemma.spec.definitions.trees import TREE, Leaf, Split
from treelemma.spec.language import Eq, Lambda, Max, Ne, Rational, Term, floor, indicator, variable
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.operators import CONSTRUCTORS
from treelemma.spec.language.sorts import INTEGER, NATURAL, REAL, TRUTH, Sort
from treelemma.spec.language.values import Built, Function, Law, Value

LEVELS = 4
_HALF = Fraction(1, 2)
_NUMBERS: dict[Sort, list[Value]] = {
    NATURAL: [0, 1, 2, 3, 4, 5, 6],
    INTEGER: [0, 1, -1, 2, -2, 3, -3],
    REAL: [0, 1, _HALF, 2, -1, Fraction(1, 10), 3],
}
_HOW_MANY = (2, 3, 5, 7)


@cache
def small_values(sort: Sort, level: int) -> tuple[Value, ...]:
    """Simplest first. Each level holds the one before."""
    if sort.is_number:
        return tuple(_NUMBERS[sort][: _HOW_MANY[level]])
    if sort == TRUTH:
        return False, True
    if sort == POINT:
        return tuple(point_value([value]) for value in small_values(REAL, level))
    if sort.outcome is not None:
        return _laws(sort.outcome)[: _HOW_MANY[level]]
    return _structures(sort, level + 1)


def describe(symbol: Term, level: int) -> str:
    if symbol.sort.result or symbol.sort.outcome:
        kind = "functions" if symbol.sort.result else "laws"
        return f"among {len(candidates_for(symbol, level))} simple {kind}"
    values = candidates_for(symbol, level)
    if isinstance(values[0], Built):
        return f"among {len(values)} small {'lists' if 'list' in symbol.sort.name else f'{symbol.sort}s'}"
    return "in {" + ", ".join(map(str, sorted(values))) + "}"


def candidates_for(symbol: Term, level: int) -> Sequence[Value]:
    if symbol.sort.result:
        return _functions(symbol)[: _HOW_MANY[level]]
    return small_values(symbol.sort.with_outcome(REAL), level)


@cache
def _structures(sort: Sort, height: int) -> tuple[Value, ...]:
    """All of this height or less, with numbers 0 and 1 and feature 0; past a few hundred, those of the last height."""
    built: list[Value] = []
    for constructor in CONSTRUCTORS.get(sort, ()):
        if height or sort not in constructor.parameters:
            parts = [
                _structures(sort, height - 1)
                if part == sort
                else (0,)
                if part == NATURAL
                else small_values(part, 0)
                for part in constructor.parameters
            ]
            if height > 1 and math.prod(map(len, parts)) > 500:
                return _structures(sort, height - 1)
            built += [Built(constructor, fields) for fields in product(*parts)]
    return tuple(dict.fromkeys([*(_structures(sort, height - 1) if height else ()), *built]))


@cache
def _laws(outcome: Sort) -> tuple[Law, ...]:
    values = small_values(outcome, LEVELS - 1)
    if not values:
        return ()
    weightings = [
        {0: 1, 1: 1},
        {0: 1},
        {1: 1, 4: 1},
        {0: 9, 1: 1},
        {0: 1, 1: 2, 3: 1},
        {0: 1, 1: 4},
        {3: 1, 4: 2},
    ]

    def law(weights: dict[int, int]) -> Law:
        whole = sum(weights.values())
        outcomes = [
            (values[place % len(values)], Fraction(weight, whole)) for place, weight in weights.items()
        ]
        return Law(len(outcomes), lambda: outcomes)

    return tuple(map(law, weightings))


@cache
def _functions(symbol: Term) -> tuple[Function, ...]:
    sorts = [sort.with_outcome(REAL) for sort in symbol.sort.parameters]
    arguments = tuple(variable(f"x{place + 1}", sort) for place, sort in enumerate(sorts))
    readings: dict[Sort, Any] = {
        POINT: lambda each: coordinate(each, 0),
        NUMBERS: total,
        **dict.fromkeys(_NUMBERS, lambda each: each),
    }
    measures = [readings[each.sort](each) for each in arguments if each.sort in readings] or [Rational(0)]
    whole = sum(measures[1:], measures[0])
    numbers: list[Any] = [
        whole,
        1,
        2 - whole,
        whole**2,
        0,
        indicator(whole > 1),
        2 * measures[0] - measures[-1] / 2,
    ]
    bodies: list[Any] = {
        REAL: numbers,
        INTEGER: list(map(floor, numbers)),
        NATURAL: [Max(floor(body), 0) for body in numbers],
        TRUTH: [whole > 0, True, False, whole < 1, whole > 1, Eq(whole, 1), Ne(whole, 0)],
        POINT: list(map(point, numbers)),
    }.get((symbol.sort.result or REAL).with_outcome(REAL), [])
    return tuple(SPEC.value_of(Lambda(arguments, body)) for body in bodies)


def strategy_for(symbol: Term) -> SearchStrategy[Value]:
    if symbol.sort.result:
        return strategies.sampled_from(_functions(symbol)) if _functions(symbol) else strategies.nothing()
    usual = _of_sort(symbol.sort.with_outcome(REAL), 3)
    if symbol.sort != TREE:
        return usual
    grown = strategies.builds(
        _grown, usual, strategies.integers(1, 8), strategies.booleans(), strategies.integers(0, 5)
    )
    return usual | grown


def _grown(base: Built, levels: int, is_full: bool, feature: int) -> Built:
    """A large tree from few choices: the base under a chain of splits, or all over a full tree."""
    for level in range(min(levels, 5) if is_full else levels):
        base = Built(Split, (feature, level, base, base if is_full else Built(Leaf, (level + 1,))))
    return base


@cache
def _of_sort(sort: Sort, height: int) -> SearchStrategy[Value]:
    if sort == NATURAL:
        return strategies.integers(0, 6) | strategies.integers(0, 60)
    if sort == INTEGER:
        return strategies.integers(-60, 60)
    if sort == REAL:
        sixtieths = strategies.integers(0, 60).map(lambda count: Fraction(count, 60))
        return (
            strategies.integers(-2, 4)
            | sixtieths
            | strategies.integers(-400, 400).map(lambda count: Fraction(count, 8))
        )
    if sort == POINT:
        return strategies.lists(_field(REAL), min_size=1, max_size=2).map(point_value)
    if sort not in CONSTRUCTORS:
        values = small_values(sort, LEVELS - 1)
        return strategies.sampled_from(values) if values else strategies.nothing()

    def build(constructor: Any) -> SearchStrategy[Value]:
        parts = (
            _of_sort(sort, height - 1) if part == sort else _field(part) for part in constructor.parameters
        )
        return strategies.tuples(*parts).map(lambda fields: Built(constructor, fields))

    # Lists may be longer than trees are deep, and recursive constructors are the likelier.
    branching = max(constructor.parameters.count(sort) for constructor in CONSTRUCTORS[sort])
    can_recur = height > (0 if branching > 1 else -3)
    ways = [
        each
        for each in CONSTRUCTORS[sort]
        for _ in range(1 if sort not in each.parameters else 3 * can_recur)
    ]
    return strategies.one_of(list(map(build, ways)))


def _field(sort: Sort) -> SearchStrategy[Value]:
    """Inside structures, few features and values, so that points and thresholds meet."""
    if sort == REAL:
        return strategies.integers(-2, 6).map(lambda halves: Fraction(halves, 2))
    return strategies.integers(0, 1) if sort == NATURAL else _of_sort(sort, 2)
