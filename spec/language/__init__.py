"""The language in which claims are written: SymPy expressions with sorts, folds and expectations."""

from treelemma.spec.language.binders import Chance, Every, Exists, Expect, ForAll, Some, TendsTo, indicator
from treelemma.spec.language.claims import (
    Claim,
    Neighbour,
    Picture,
    Source,
    axiom,
    empirical,
    example,
    fallacy,
    lemma,
)
from treelemma.spec.language.guarded import Abs, And, Eq, Equivalent, Implies, Integral, Not, Or, Product, Sum
from treelemma.spec.language.operators import Fold, computed, define, fold
from treelemma.spec.language.proofs import have, hypothesis, identity, induction, therefore, witness
from treelemma.spec.language.sorts import INTEGER, NATURAL, OUTCOME, REAL, TRUTH, law_of
from treelemma.spec.language.terms import Expression, If, function, naturals, reals, variable, variables

__all__ = [
    "INTEGER", "NATURAL", "OUTCOME", "REAL", "TRUTH", "Abs", "And", "Chance", "Claim", "Eq", "Equivalent",
    "Every", "Exists", "Expect", "Expression", "Fold", "ForAll", "If", "Implies", "Integral", "Neighbour",
    "Not", "Or", "Picture", "Product", "Some", "Source", "Sum", "TendsTo", "axiom", "computed", "define",
    "empirical", "example", "fallacy", "fold", "function", "have", "hypothesis", "identity", "indicator",
    "induction", "law_of", "lemma", "naturals", "reals", "therefore", "variable", "variables", "witness",
]  # fmt: skip
