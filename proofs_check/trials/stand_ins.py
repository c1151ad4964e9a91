"""The reference implementation's code for the spec's operators, so that a statement can be tried on it."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from treelemma.impl.arrays import NONE
from treelemma.impl.reference.tree import Tree
from treelemma.spec.definitions import forests, trees
from treelemma.spec.definitions.fitted import classification_tree
from treelemma.spec.definitions.lists import entries, list_value
from treelemma.spec.definitions.points import coordinates_of, table_of
from treelemma.spec.language.evaluation import MOST_STEPS, Evaluator
from treelemma.spec.language.operators import Computed, Operator
from treelemma.spec.language.values import Built, Law, Value, is_exact


def _flat(tree: Built) -> tuple[list[int], list[Value], list[int], list[int]]:
    """Each node's feature, its threshold or value, and its children."""
    nodes, features, numbers, lefts, rights = [tree], [], [], [], []
    for node in nodes:
        is_leaf = node.constructor == trees.Leaf
        features.append(NONE if is_leaf else int(node.fields[0]))
        numbers.append(node.fields[0 if is_leaf else 1])
        lefts.append(NONE if is_leaf else len(nodes))
        rights.append(NONE if is_leaf else len(nodes) + 1)
        nodes += node.fields[2:]
    return features, numbers, lefts, rights


def _reference_tree(tree: Built, thresholds: Callable[[Value], float] = lambda _: 0.0) -> Tree:
    features, numbers, lefts, rights = _flat(tree)
    cuts = [
        0.0 if feature == NONE else thresholds(number)
        for feature, number in zip(features, numbers, strict=True)
    ]
    return Tree(
        np.array(features), np.array(cuts), np.array(lefts), np.array(rights), np.array(numbers, dtype=object)
    )


def _predict(tree: Built, point: Built) -> Value:
    features, numbers, _, _ = _flat(tree)
    if not is_exact(tree) or not is_exact(point) or max(features) > 100:
        return NotImplemented
    row = coordinates_of(point, max(*features, 0) + 1)
    # Ranks are exact as floats, and compare as the fractions do.
    rank = {number: float(place) for place, number in enumerate(sorted({*numbers, *row}))}
    return _reference_tree(tree, rank.__getitem__).predict([[rank[value] for value in row]])[0]


def _arrays(rows: Built, targets: Built) -> tuple[Any, Any] | None:
    """The sample for a classifier, unless floats would round it."""
    table, labels = table_of(rows), entries(targets)
    is_plain = all(value.denominator <= 2 and abs(value) < 2**20 for row in table for value in row)
    if not is_plain or any(label.denominator != 1 for label in labels):
        return None
    return np.array(table, dtype=float), np.array(labels, dtype=int)


def _classification_tree(rows: Built, targets: Built, depth: int, min_leaf: int) -> Value:
    from treelemma.impl.reference.cart import TreeClassifier

    if (sample := _arrays(rows, targets)) is None:
        return NotImplemented
    model = TreeClassifier(max_depth=int(depth), min_samples_leaf=max(int(min_leaf), 1)).fit(*sample)
    fitted = model.tree_

    def built(node: int) -> Built:
        if fitted.left[node] == NONE:
            return Built(trees.Leaf, (int(model.classes_[fitted.value[node]]),))
        cut = int(fitted.feature[node]), Fraction(fitted.threshold[node])
        return Built(trees.Split, (*cut, built(fitted.left[node]), built(fitted.right[node])))

    return built(0)


def tree_for(rows: Built) -> Built:
    """The reference CART tree for these rows, with alternating classes."""
    labels = list_value(place % 2 for place in range(len(entries(rows))))
    tree = _classification_tree(rows, labels, 3, 1) if rows.fields else NotImplemented
    return Built(trees.Leaf, (0,)) if tree is NotImplemented else tree


def _on_forest(read: Callable[[Any, Any, int], Value]) -> Callable[..., Value]:
    def stand_in(rows: Built, targets: Built, depth: int, bags: Built, row: int) -> Value:
        from treelemma.impl.reference.forest import ForestClassifier

        if (sample := _arrays(rows, targets)) is None:
            return NotImplemented
        counts = [forests.count_vector(vector) for vector in entries(bags)]
        return read(ForestClassifier(max_depth=int(depth)).fit(*sample, counts=counts), sample[0], int(row))

    return stand_in


def _bootstrap(size: int) -> Value:
    from treelemma.impl.enumeration import count_vectors

    if not 1 <= size <= forests.MOST_ROWS:
        return NotImplemented
    outcomes = [(list_value(counts), chance) for counts, chance in count_vectors(int(size))]
    return Law(len(outcomes), lambda: outcomes)


def _chance_of(comparison: str, voting: Any) -> Callable[..., Value]:
    def stand_in(rows: Built, targets: Built, depth: int, count: int, row: int) -> Value:
        from treelemma.impl.enumeration import oob_chances

        if (sample := _arrays(rows, targets)) is None or not 2 <= len(sample[1]) <= forests.MOST_ROWS:
            return NotImplemented
        chances = oob_chances(
            table_of(rows), sample[1].tolist(), trees=int(count), depth=int(depth), voting=voting
        )
        return getattr(chances[int(row)], comparison)

    return stand_in


STAND_INS: dict[Operator, Callable[..., Value]] = {
    trees.predict: _predict,
    trees.leaves: lambda tree: _reference_tree(tree).leaf_count,
    trees.depth: lambda tree: _reference_tree(tree).depth,
    classification_tree: _classification_tree,
    forests.Bootstrap: _bootstrap,
    forests.forest_vote: _on_forest(lambda forest, table, row: int(forest.predict(table)[row])),
    forests.oob_vote: _on_forest(
        lambda forest, _, row: list_value(forest.oob_prediction_[row : row + 1].compressed().tolist())
    ),
    **{operator: _chance_of(*kind) for kind, operator in forests.CHANCE_OF.items()},
}


class ReferenceEvaluator(Evaluator):
    """Evaluates with the reference implementation wherever it stands in. It may decline with NotImplemented."""

    def __init__(self, *, most_steps: int = MOST_STEPS) -> None:
        super().__init__(most_steps=most_steps)
        self.stood_in: set[Operator] = set()

    def apply(self, operator: Operator, *values: Value) -> Value:
        # A computed operator's turn comes once its requirement has been checked.
        value = NotImplemented if isinstance(operator, Computed) else self._stood_in(operator, values)
        return super().apply(operator, *values) if value is NotImplemented else value

    def compute(self, operator: Computed, *values: Value) -> Value:
        value = self._stood_in(operator, values)
        return super().compute(operator, *values) if value is NotImplemented else value

    def _stood_in(self, operator: Operator, values: tuple[Value, ...]) -> Value:
        value = STAND_INS[operator](*values) if operator in STAND_INS else NotImplemented
        if value is not NotImplemented:
            self.stood_in.add(operator)
        return value
