"""Pruning cannot undo a biased choice of feature."""

from treelemma.spec.definitions.trees import Cases
from treelemma.spec.sources import CART, GENERATED, REPROVED
from treelemma.spec.vocabulary import *

SETTING = (
    "A node's address is 0 at the root. "
    "The node with address a in the left subtree has 2a + 1, and in the right 2a + 2."
)

(i,) = naturals("i")
t, v, value, node, address = reals("t v value node address")
T, Left, Right = variables("T Left Right", TREE)
nodes, others = variables("nodes others", NUMBERS)
split = Split(i, t, Left, Right)


def within_child(place: Expression) -> Expression:
    return floor((place - 1) / 2)


def is_on_left(place: Expression) -> Expression:
    return Eq(place, 2 * within_child(place) + 1)


@fold(T, address, returns=INTEGER)
def feature_at(feature_at: Fold) -> Cases:
    """The feature of the split at an address, or −1 if there is none."""
    left, right = (feature_at(child, within_child(address)) for child in (Left, Right))
    return {Leaf(v): -1, split: If(Eq(address, 0), i, If(is_on_left(address), left, right))}


@fold(T, node, value, returns=TREE)
def collapsed(collapsed: Fold) -> Cases:
    """The tree with a leaf of this value in place of the split at a node's address."""
    left, right = (collapsed(child, within_child(node), value) for child in (Left, Right))
    beneath = If(is_on_left(node), Split(i, t, left, Right), Split(i, t, Left, right))
    return {Leaf(v): Leaf(v), split: If(Eq(node, 0), Leaf(value), beneath)}


@fold(nodes, T, value, returns=TREE)
def pruned(pruned: Fold) -> Cases:
    """The tree with each of these nodes collapsed."""
    return {NoNumbers(): T, Prepend(node, others): collapsed(pruned(others, T, value), node, value)}


def kept_or_removed(smaller: Expression) -> Expression:
    return Or(Eq(feature_at(smaller, address), feature_at(T, address)), Eq(feature_at(smaller, address), -1))


collapse_keeps_features = lemma(
    "collapse-keeps-features",
    "Collapsing one node keeps or removes each split, and never changes its feature.",
    then=kept_or_removed(collapsed(T, node, value)),
    proof=induction(
        T,
        {
            split: [
                therefore(
                    by=[
                        hypothesis(T=child, node=within_child(node), address=within_child(address))
                        for child in (Left, Right)
                    ]
                )
            ]
        },
    ),
    **GENERATED,
)

pruning_keeps_bias = lemma(
    "pruning-keeps-bias",
    "Pruning keeps or removes a split, and never changes its feature.",
    then=kept_or_removed(pruned(nodes, T, value)),
    proof=induction(
        nodes, {Prepend(node, others): [therefore(by=collapse_keeps_features(T=pruned(others, T, value)))]}
    ),
    sources=[CART],
    **REPROVED,
)
