"""Hypothesis strategies for samples, trees and forests."""

import math

import numpy as np
from hypothesis import strategies
from hypothesis.strategies import SearchStrategy

from treelemma.impl.arrays import NONE, Floats, Integers
from treelemma.impl.options import whole
from treelemma.impl.reference.tree import Tree
from treelemma.proofs_check.agreements import samples as awkward
from treelemma.proofs_check.conformance.samples import samples

__all__ = ["awkward_samples", "bootstraps", "forests", "samples", "trees"]

_HALVES = strategies.integers(-16, 32).map(lambda halves: halves / 2)  # These meet the values of `samples`.


def awkward_samples(*, classes: bool = False, max_rows: int = 8) -> SearchStrategy[tuple[Floats, Floats]]:
    """Pairs (X, y) with adjacent, tiny and huge floats, and gains that nearly tie. y may be constant."""
    most = whole("max_rows", max_rows, least=1)
    drawn = awkward.samples(awkward.CLASSES if classes else awkward.TARGETS, most=most)
    return drawn.map(lambda sample: (np.array(sample.X), np.array(sample.y)))


def bootstraps(rows: int) -> SearchStrategy[Integers]:
    """Count vectors: how often each row comes up in as many draws as there are rows."""
    size = whole("rows", rows, least=1)
    draws = strategies.lists(strategies.integers(0, size - 1), min_size=size, max_size=size)
    return draws.map(lambda drawn: np.bincount(drawn, minlength=size))


def trees(
    *,
    features: int = 3,
    max_depth: int = 4,
    thresholds: SearchStrategy[float] = _HALVES,
    values: SearchStrategy[float] = _HALVES,
) -> SearchStrategy[Tree]:
    """Trees of any shape, fitted to nothing, in which some point reaches every leaf."""
    whole("features", features, least=1)
    whole("max_depth", max_depth, least=0, most=12)
    return _trees(features, max_depth, thresholds, values)


def forests(*, members: SearchStrategy[Tree] | None = None, max_trees: int = 5) -> SearchStrategy[list[Tree]]:
    """Lists of one tree or more, from `members` or else from `trees()`."""
    most = whole("max_trees", max_trees, least=1)
    return strategies.lists(trees() if members is None else members, min_size=1, max_size=most)


@strategies.composite
def _trees(
    draw: strategies.DrawFn,
    features: int,
    max_depth: int,
    thresholds: SearchStrategy[float],
    values: SearchStrategy[float],
) -> Tree:
    records = []
    cells: list[tuple[int, dict[int, tuple[float, float]]]] = [(0, {})]
    for depth, cell in cells:  # The list grows as it is walked.
        if depth < max_depth and draw(strategies.integers(0, 3)):
            feature, threshold = draw(strategies.integers(0, features - 1)), draw(thresholds)
            low, high = cell.get(feature, (-math.inf, math.inf))
            if low < threshold < high:
                records.append((feature, float(threshold), len(cells), len(cells) + 1, math.nan))
                cells += [
                    (depth + 1, cell | {feature: side}) for side in ((low, threshold), (threshold, high))
                ]
                continue
        records.append((NONE, math.nan, NONE, NONE, draw(values)))
    return Tree(*map(np.array, zip(*records, strict=True)))
