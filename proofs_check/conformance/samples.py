"""The cases on which laws are tried: samples that every library takes, and how to shrink one that fails."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from random import Random
from typing import Any, NamedTuple, TypeVar

import numpy as np
from hypothesis import strategies

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.options import whole
from treelemma.proofs_check.trials.falsify import falsify

LEVELS = 15
# Each maps the levels 0 to 14: to whole numbers, around zero, into the unit interval, and to tenths, which no
# float holds exactly. (offset, divisor)
SCALES = ((1, 1), (-7, 1), (1, 16), (1, 10))


def samples(
    *, classes: int | None = None, max_rows: int = 32, min_features: int = 1, max_features: int = 3
) -> strategies.SearchStrategy[tuple[Floats, Integers]]:
    """Pairs (X, y) of 2 rows or more, rich in ties. y is never constant.

    Targets are whole numbers from 1 to 9, which suit every loss. With `classes` they are 0, 1, …: at most that
    many, with none skipped.
    """
    whole("max_rows", max_rows, least=2)
    whole("max_features", max_features, least=whole("min_features", min_features, least=1))
    if classes is not None:
        whole("classes", classes, least=2)
    return _samples(classes, max_rows, min_features, max_features)


@strategies.composite
def _samples(
    draw: strategies.DrawFn, classes: int | None, max_rows: int, min_features: int, max_features: int
) -> tuple[Floats, Integers]:
    width = draw(strategies.integers(min_features, max_features))
    targets = 9 if classes is None else draw(strategies.integers(2, classes))
    offset, divisor = draw(strategies.sampled_from(SCALES))
    # Rows are drawn at full width, so that the width can shrink by itself.
    row = strategies.tuples(
        *[strategies.integers(0, LEVELS - 1)] * max_features, strategies.integers(0, targets - 1)
    )
    # Hypothesis keeps a list short, and shrinks one of fixed length badly. So short ones are joined.
    rows = draw(strategies.lists(row, min_size=2, max_size=max_rows))
    for _ in range(draw(strategies.integers(0, 4))):
        rows += draw(strategies.lists(row, min_size=1, max_size=max_rows))
    table = np.array(rows[:max_rows])
    # It also repeats itself, which leaves trees little to split. So most samples are scrambled.
    if seed := draw(strategies.integers(0, 2**16)):
        table += np.reshape(Random(seed).choices(range(LEVELS * targets), k=table.size), table.shape)
    y = table[:, -1] % targets
    if len(set(y)) == 1:
        y[-1] = (y[-1] + 1) % targets
    X = (table[:, :width] % LEVELS + offset) / divisor
    return X, y + 1 if classes is None else np.unique(y, return_inverse=True)[1]


Failure = TypeVar("Failure")

SHARED_SAMPLES = 200
MOST_SHRINKS = 250  # Counted in cases, since a limit in seconds would make the witness depend on the machine.


class CaseRow(NamedTuple):
    x: tuple[float, ...]
    y: int
    copies: int = 1  # More than one makes room for a large minimum leaf.
    weight: int = 1  # Only for the law that fits with weights.


@dataclass(frozen=True)
class LawCase:
    rows: tuple[CaseRow, ...]
    choices: Mapping[str, Any] = field(default_factory=dict)  # Settings, and the check's own options.

    def column(self, name: str) -> Any:
        return np.repeat([getattr(row, name) for row in self.rows], [row.copies for row in self.rows], axis=0)


@cache
def shared_samples(classes: int | None, width: int | None) -> list[tuple[Floats, Integers]]:
    """The samples that all the laws share, since drawing one takes as long as fitting it. The same each time."""
    drawn: list[tuple[Floats, Integers]] = []
    falsify(
        samples(classes=classes, min_features=width or 1, max_features=width or 3),
        drawn.append,
        examples=SHARED_SAMPLES,
    )
    # Hypothesis follows a sample with mutants of it, so samples of a shape already met go to the back.
    seen: Counter[tuple[int, ...]] = Counter()
    ranks = []
    for X, _ in drawn:
        seen[X.shape] += 1
        ranks.append(seen[X.shape] - 2 * (len(X) >= 16))
    ordered = [drawn[place] for place in np.argsort(ranks, kind="stable")]
    # Large samples grow deep trees, and tiny ones make bounds tight. Every fourth is cut short, if y still varies.
    for place in range(3, len(ordered), 4):
        X, y = (part[: 3 + place % 3] for part in ordered[place])
        if len(set(y)) > 1:
            ordered[place] = X, y if classes is None else np.unique(y, return_inverse=True)[1]
    return ordered


def shrink(
    case: LawCase,
    failure: Failure,
    attempt: Callable[[LawCase], Failure | None],
    *,
    grid: Mapping[str, Sequence[Any]],
    classes: bool,
    fixed_width: bool,
) -> Failure:
    """The failure of a case near which no simpler one fails, or of the simplest found within the budget."""
    tried = {repr(case)}
    while True:
        for simpler in _simpler(case, grid, fixed_width):
            if classes:
                labels = sorted({row.y for row in simpler.rows})
                if len(labels) < 2:
                    continue
                simpler = replace(simpler, rows=tuple(r._replace(y=labels.index(r.y)) for r in simpler.rows))
            if len(tried) > MOST_SHRINKS:
                return failure
            if (key := repr(simpler)) not in tried:
                tried.add(key)
                if (found := attempt(simpler)) is not None:
                    case, failure = simpler, found
                    break
        else:
            return failure


def _simpler(case: LawCase, grid: Mapping[str, Sequence[Any]], fixed_width: bool) -> Iterator[LawCase]:
    rows, width = case.rows, len(case.rows[0].x)

    def each(change: Callable[[CaseRow], CaseRow]) -> LawCase:
        return replace(case, rows=tuple(map(change, rows)))

    for name, value in case.choices.items():
        for earlier in grid[name][: grid[name].index(value)]:
            yield replace(case, choices={**case.choices, name: earlier})
    for j in range(width if width > 1 and not fixed_width else 0):
        yield each(lambda row: row._replace(x=row.x[:j] + row.x[j + 1 :]))  # noqa: B023
    size = len(rows) // 2
    while size:
        for start in range(0, len(rows), size):
            if len(rest := rows[:start] + rows[start + size :]) > 1:
                yield replace(case, rows=rest)
        size //= 2
    yield each(lambda row: row._replace(x=tuple(1.0 if math.isnan(x) else x for x in row.x)))
    columns = zip(*(row.x for row in rows), strict=True)
    ranks = [{x: rank + 1.0 for rank, x in enumerate(np.unique(own).tolist())} for own in columns]
    # NaN sorts last and equals no key, so it stays.
    yield each(lambda row: row._replace(x=tuple(own.get(x, x) for own, x in zip(ranks, row.x, strict=True))))
    targets = sorted({row.y for row in rows})
    yield each(lambda row: row._replace(y=targets.index(row.y) + min(targets[0], 1)))
    yield each(lambda row: row._replace(weight=1))
    yield each(lambda row: row._replace(copies=(row.copies + 1) // 2))
    for place, row in enumerate(rows):
        for plainer in (row._replace(weight=1), row._replace(copies=(row.copies + 1) // 2)):
            yield replace(case, rows=(*rows[:place], plainer, *rows[place + 1 :]))
