"""Gradient boosting on squared error, with or without histogram binning."""

from collections.abc import Sequence
from fractions import Fraction

from treelemma.spec.definitions.cart import Growth, Row, Rows, grow, mean_target, midpoints, squared_error
from treelemma.spec.definitions.points import point_value
from treelemma.spec.definitions.trees import AddTree, Leaf, NoTrees, output
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.values import Built


def output_at(ensemble: Built, features: Sequence[Fraction]) -> Fraction:
    return Fraction(SPEC.apply(output, ensemble, point_value(features)))


def bin_edges(rows: Rows, feature: int, bins: int) -> list[Fraction]:
    """For k = 1, …, bins − 1, the least midpoint that has at least k/bins of the rows below it, if one has."""
    edges = set()
    for k in range(1, bins):
        enough = [
            edge
            for edge in midpoints(rows, feature)
            if sum(row.features[feature] < edge for row in rows) >= Fraction(k * len(rows), bins)
        ]
        edges.update(enough[:1])
    return sorted(edges)


def boost(
    rows: Rows, *, rounds: int, rate: Fraction, depth: int | None, min_leaf: int = 1, bins: int | None = None
) -> Built:
    """Start from the mean. Each round adds, at this rate, a CART tree grown on what is left of the targets.

    The newest tree comes first. With bins, every node's candidates are the whole sample's bin edges.
    """

    def thresholds(here: Rows, feature: int) -> list[Fraction]:
        return midpoints(here, feature) if bins is None else bin_edges(rows, feature, bins)

    growth = Growth(squared_error, depth, min_leaf, thresholds)
    ensemble = Built(AddTree, (1, Built(Leaf, (mean_target(rows),)), Built(NoTrees, ())))
    for _ in range(rounds):
        residuals = [Row(row.features, row.target - output_at(ensemble, row.features)) for row in rows]
        ensemble = Built(AddTree, (rate, grow(residuals, growth).labelled(mean_target), ensemble))
    return ensemble
