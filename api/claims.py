"""All that a file of claims needs: the language, the definitions, and the catalogue's claims by id."""

from treelemma.claim_files import known
from treelemma.spec.catalogue.foundations.comparison import pointwise
from treelemma.spec.definitions.laws import Binomial, Draws, Uniform, mass
from treelemma.spec.definitions.lists import NUMBERS, NoNumbers, Prepend, count, entry, length, numbers, total
from treelemma.spec.definitions.points import POINT, ROWS, Moved, coordinate, point, rows_of, size
from treelemma.spec.definitions.trees import (
    ENSEMBLE,
    TREE,
    AddTree,
    Leaf,
    NoTrees,
    Split,
    cuts,
    depth,
    leaves,
    output,
    predict,
    smallest_leaf,
    stump,
)
from treelemma.spec.language import *
from treelemma.spec.language.notation import reserve_names
from treelemma.spec.language.operators import Operator

__all__ = [
    "ENSEMBLE", "INTEGER", "NATURAL", "NUMBERS", "POINT", "REAL", "ROWS", "TREE", "TRUTH", "Abs", "AddTree",
    "And", "Binomial", "Chance", "Claim", "Draws", "Eq", "Equivalent", "Every", "Exists", "Expect",
    "ForAll", "Ge", "Gt", "If", "Implies", "Integral", "Lambda", "Le", "Leaf",
    "LocallyBounded", "Lt", "Max", "Min", "Moved", "Ne", "Neighbour", "NoNumbers", "NoTrees", "Not",
    "Or", "Prepend", "Product", "Rational", "Some",
    "Source", "Split", "Sum", "TendsTo", "Uniform", "axiom", "ceiling", "coordinate", "count", "cuts",
    "define", "depth", "entry", "example", "exp", "factorial", "fallacy", "floor", "fold", "function",
    "have", "hypothesis", "identity", "indicator", "induction", "known", "law_of", "leaves", "lemma",
    "length", "log", "mass", "naturals", "numbers", "output", "point", "pointwise", "predict", "reals",
    "rows_of", "size", "smallest_leaf", "sqrt", "stump", "therefore", "total", "variable", "variables",
    "witness",
]  # fmt: skip

reserve_names(each for each in list(globals().values()) if isinstance(each, Operator))
