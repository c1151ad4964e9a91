"""Axis-aligned binary trees with constant leaves, and weighted sums of them."""

from treelemma.spec.definitions.lists import NUMBERS, NoNumbers, Prepend, joined
from treelemma.spec.definitions.points import POINT, ROWS, Moved, goes_left, left_rows, right_rows, size
from treelemma.spec.language.notation import write_as
from treelemma.spec.language.operators import Fold, fold, inductive
from treelemma.spec.language.sorts import NATURAL, REAL, TRUTH, Sort
from treelemma.spec.language.syntax import And, Eq, If, Implies, Max, Min, Or, naturals, reals, variables
from treelemma.spec.language.terms import Expression, variable

TREE, ENSEMBLE = Sort("tree"), Sort("ensemble")

i, j = naturals("i j")
t, v, u, w, low, high, weight = reals("t v u w low high weight")
T, Left, Right, First = variables("T Left Right First", TREE)
F, Rest = variables("F Rest", ENSEMBLE)
x, rows = variable("x", POINT), variable("rows", ROWS)

# A leaf holds a value v. A split compares feature i with a threshold t.
Leaf, Split = inductive(TREE, Leaf=(v,), Split=(i, t, Left, Right))

# Forests and boosted models alike. A base score is a tree that is one leaf.
NoTrees, AddTree = inductive(ENSEMBLE, NoTrees=(), AddTree=(weight, First, Rest))
write_as(NoTrees, lambda: ["∅"])
write_as(
    AddTree,
    lambda factor, tree, rest: ["⟨", factor, ", ", tree, "⟩", *([] if rest is NoTrees() else [" ⊕ ", rest])],
)

Cases = dict[Expression, Expression]


@fold(T, x, returns=REAL)
def predict(predict: Fold) -> Cases:
    """The value in the leaf that x reaches."""
    return {
        Leaf(v): v,
        Split(i, t, Left, Right): If(goes_left(x, i, t), predict(Left, x), predict(Right, x)),
    }


@fold(F, x, returns=REAL)
def output(output: Fold) -> Cases:
    """The weighted sum of the trees' predictions at x."""
    return {NoTrees(): 0, AddTree(weight, First, Rest): weight * predict(First, x) + output(Rest, x)}


@fold(T, returns=NATURAL)
def leaves(leaves: Fold) -> Cases:
    """How many leaves the tree has."""
    return {Leaf(v): 1, Split(i, t, Left, Right): leaves(Left) + leaves(Right)}


@fold(T, returns=NATURAL)
def depth(depth: Fold) -> Cases:
    """The most splits on any path from the root to a leaf."""
    return {Leaf(v): 0, Split(i, t, Left, Right): 1 + Max(depth(Left), depth(Right))}


@fold(T, rows, returns=NATURAL)
def smallest_leaf(smallest_leaf: Fold) -> Cases:
    """The fewest of the rows that reach any one leaf."""
    return {
        Leaf(v): size(rows),
        Split(i, t, Left, Right): Min(
            smallest_leaf(Left, left_rows(rows, i, t)), smallest_leaf(Right, right_rows(rows, i, t))
        ),
    }


@fold(T, j, u, w, returns=TRUTH)
def no_cut_in(no_cut_in: Fold) -> Cases:
    """No threshold of the tree on feature j lies in [u, w)."""
    return {
        Leaf(v): True,
        Split(i, t, Left, Right): And(
            Implies(Eq(i, j), Or(t < u, t >= w)), no_cut_in(Left, j, u, w), no_cut_in(Right, j, u, w)
        ),
    }


@fold(T, j, low, high, returns=TRUTH)
def cuts_within(cuts_within: Fold) -> Cases:
    """Every threshold of the tree on feature j lies in [low, high]."""
    return {
        Leaf(v): True,
        Split(i, t, Left, Right): And(
            Implies(Eq(i, j), And(low <= t, t <= high)),
            cuts_within(Left, j, low, high),
            cuts_within(Right, j, low, high),
        ),
    }


@fold(F, j, low, high, returns=TRUTH)
def all_cuts_within(all_cuts_within: Fold) -> Cases:
    """Every threshold on feature j, in every tree, lies in [low, high]."""
    return {
        NoTrees(): True,
        AddTree(weight, First, Rest): And(
            cuts_within(First, j, low, high), all_cuts_within(Rest, j, low, high)
        ),
    }


@fold(T, j, returns=NUMBERS)
def cuts(cuts: Fold) -> Cases:
    """The tree's thresholds on feature j, with repeats."""
    beneath = joined(cuts(Left, j), cuts(Right, j))
    return {Leaf(v): NoNumbers(), Split(i, t, Left, Right): If(Eq(i, j), Prepend(t, beneath), beneath)}


@fold(F, j, returns=NUMBERS)
def all_cuts(all_cuts: Fold) -> Cases:
    """The thresholds on feature j in all the trees, with repeats."""
    return {NoTrees(): NoNumbers(), AddTree(weight, First, Rest): joined(cuts(First, j), all_cuts(Rest, j))}


def along(model: Expression, base: Expression, feature: Expression, value: Expression) -> Expression:
    """What a tree or an ensemble gives when one feature of a point is set to a value."""
    return (predict if model.sort == TREE else output)(model, Moved(base, feature, value))


def stump(threshold: Expression, left: Expression, right: Expression) -> Expression:
    """One split, of feature 0."""
    return Split(0, threshold, Leaf(left), Leaf(right))


@fold(T, rows, returns=NUMBERS)
def leaf_sizes(leaf_sizes: Fold) -> Cases:
    """How many of the rows reach each leaf, from left to right."""
    left, right = leaf_sizes(Left, left_rows(rows, i, t)), leaf_sizes(Right, right_rows(rows, i, t))
    return {Leaf(v): Prepend(size(rows), NoNumbers()), Split(i, t, Left, Right): joined(left, right)}
