"""What an agreement between a reference model and the spec is, and how floats are held to the spec's fractions."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from hypothesis import strategies

from treelemma.impl.arrays import NONE
from treelemma.impl.reference.tree import Tree
from treelemma.proofs_check.agreements.samples import SmallSample, exactly
from treelemma.proofs_check.trials.falsify import falsify
from treelemma.spec.definitions.points import point_value
from treelemma.spec.definitions.trees import Leaf, predict
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.values import Built

Arguments: TypeAlias = Mapping[str, Any]
# Given whether to be thorough: what the family of small cases is, and every case in it.
SmallCases: TypeAlias = Callable[[bool], tuple[str, Iterable[Arguments]]]


# Where a model adds floats, it may err by this share of the largest term. Nothing else has any slack.
ROUNDING = 1e-13


class Differs(Exception):
    """The model and the spec part ways."""

    def __init__(self, what: str, spec: object, model: object) -> None:
        super().__init__(f"{what} is {spec} by the spec, but {model} in the model")


@dataclass(frozen=True)
class AgreementResult:
    id: str
    statement: str
    outcome: Literal["agrees", "differs"]
    scope: str
    witness: str | None


@dataclass(frozen=True)
class Agreement:
    id: str
    statement: str
    compare: Callable[..., None]  # Takes a case's entries by name, and raises Differs.
    cases: strategies.SearchStrategy[Arguments]
    examples: int
    small: SmallCases | None

    def check(self, *, thorough: bool) -> AgreementResult:
        family, small = self.small(thorough) if self.small else ("", ())
        tried = 0

        def attempt(case: Arguments) -> str | None:
            nonlocal tried
            tried += 1
            try:
                self.compare(**case)
            except Exception as error:  # A crash on valid input is a difference too.
                given = ", ".join(f"{name} = {value}" for name, value in sorted(case.items()))
                return f"With {given}: {error if isinstance(error, Differs) else repr(error)}."
            return None

        if witness := next(filter(None, map(attempt, small)), None):
            return AgreementResult(self.id, self.statement, "differs", f"case {tried} of {family}", witness)
        enumerated = tried
        witness = falsify(self.cases, attempt, examples=self.examples * (10 if thorough else 1))
        scope = f"{tried - enumerated:,} generated cases"
        if enumerated:
            scope += f", and all {enumerated:,} {family}"
        return AgreementResult(self.id, self.statement, "differs" if witness else "agrees", scope, witness)


def agreement(
    id: str,
    statement: str,
    *,
    examples: int = 60,
    small: SmallCases | None = None,
    **arguments: strategies.SearchStrategy[Any],
) -> Callable[[Callable[..., None]], Agreement]:
    """Make an agreement of a comparison, with a strategy for each of its arguments."""
    return lambda compare: Agreement(
        id, statement, compare, strategies.fixed_dictionaries(arguments), examples, small
    )


def same(what: str, spec: object, model: object) -> None:
    if spec != model:
        raise Differs(what, spec, model)


def close(what: str, spec: Fraction, model: float, scale: float) -> None:
    """With a scale of 0, the model must give the nearest float."""
    if not abs(float(spec) - model) <= ROUNDING * scale:
        raise Differs(what, float(spec), model)


def same_tree(spec: Built, model: Tree, *, values: Any = None, scale: float = 0, node: int = 0) -> None:
    """The same shape and leaves, and at each split the greatest float that the exact threshold sends left."""
    values = model.value if values is None else values
    same(f"whether node {node} is a leaf", spec.constructor == Leaf, model.left[node] == NONE)
    if spec.constructor == Leaf:
        close(f"the value of leaf {node}", spec.fields[0], values[node], scale)
        return
    feature, threshold, left, right = spec.fields
    same(f"the feature of node {node}", feature, model.feature[node])
    stored = float(model.threshold[node])
    if not stored <= threshold < math.nextafter(stored, math.inf):
        raise Differs(f"the threshold of node {node}", threshold, stored)
    same_tree(left, model, values=values, scale=scale, node=model.left[node])
    same_tree(right, model, values=values, scale=scale, node=model.right[node])


def probes(sample: SmallSample, trees: Iterable[Tree] = ()) -> list[list[float]]:
    """The training points, one point in each tail, and points on and just above each threshold."""
    points = [*sample.X, *([value] * len(sample.X[0]) for value in (-9.0, 9.0))]
    for tree in trees:
        for feature, threshold in zip(tree.feature.tolist(), tree.threshold.tolist(), strict=True):
            if feature != NONE:
                # A row that lies nearest the threshold is likely to reach its node.
                near = min(sample.X, key=lambda point: abs(point[feature] - threshold))
                sides = threshold, math.nextafter(threshold, math.inf)
                points += [[*near[:feature], side, *near[feature + 1 :]] for side in sides]
    return [list(point) for point in dict.fromkeys(map(tuple, points))]


def same_predictions(
    spec: Callable[[Sequence[Fraction]], Fraction], model: Any, points: list[list[float]], scale: float = 0
) -> None:
    for point, predicted in zip(points, model.predict(points), strict=True):
        close(f"the prediction at {point}", spec(exactly(point)), predicted, scale)


def tree_at(tree: Built, point: Sequence[Fraction]) -> Fraction:
    return Fraction(SPEC.apply(predict, tree, point_value(point)))
