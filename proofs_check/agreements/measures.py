"""Partial dependence and integrated risk."""

from fractions import Fraction

from hypothesis import strategies

from treelemma.impl.arrays import NONE
from treelemma.impl.reference import measures
from treelemma.impl.reference.boosting import BoostingRegressor
from treelemma.impl.reference.cart import TreeRegressor
from treelemma.impl.reference.tree import Tree
from treelemma.proofs_check.agreements.agreement import agreement
from treelemma.proofs_check.agreements.boosting import Schedule, schedules
from treelemma.proofs_check.agreements.comparison import close, same
from treelemma.proofs_check.agreements.samples import PLAIN, TENTHS, Sample, exactly, samples
from treelemma.spec.definitions import measures as spec
from treelemma.spec.definitions.trees import Leaf, Split
from treelemma.spec.language.values import Built


def as_spec(tree: Tree, node: int = 0) -> Built:
    if tree.left[node] == NONE:
        return Built(Leaf, (Fraction(tree.value[node]),))
    children = as_spec(tree, tree.left[node]), as_spec(tree, tree.right[node])
    return Built(Split, (int(tree.feature[node]), Fraction(tree.threshold[node]), *children))


@agreement(
    "partial-dependence",
    "partial_dependence of a boosted model is the spec's mean over the rows.",
    sample=samples(features=PLAIN, least=3, most=6),
    schedule=schedules(None),
    feature=strategies.integers(0, 1),
    examples=40,
)
def dependence(sample: Sample, schedule: Schedule, feature: int) -> None:
    feature, values = feature % len(sample.X[0]), [-1.0, 0.25, 0.5, 2.5, 9.0]
    model, ensemble = schedule.fit(BoostingRegressor(), sample), schedule.learn(sample.rows)
    curve = measures.partial_dependence(model, sample.X, feature=feature, values=values)
    for value, height in zip(values, curve, strict=True):
        expected = spec.partial_dependence(ensemble, list(map(exactly, sample.X)), feature, Fraction(value))
        close(f"the partial dependence at {value}", expected, height, sample.scale)


@agreement(
    "integrated-risk",
    "integrated_risk and partition_risk equal the spec's integrals over the unit cube, as fractions.",
    sample=samples(features=[TENTHS, (0.5, -1.0, 0.25, 0.875, 3.0)], least=2),
)
def risk(sample: Sample) -> None:
    tree = TreeRegressor().fit(*sample).tree_
    same("the integrated risk", spec.integrated_risk(as_spec(tree)), measures.integrated_risk(tree))
    same("the partition's risk", spec.partition_risk(as_spec(tree)), measures.partition_risk(tree))
