"""The language in which claims are written: sorted terms, with folds and expectations."""

from treelemma.spec.language.claims import (
    Claim,
    Neighbour,
    Outcomes,
    Picture,
    Source,
    axiom,
    empirical,
    example,
    fallacy,
    lemma,
)
from treelemma.spec.language.operators import Fold, computed, define, fold
from treelemma.spec.language.proofs import have, hypothesis, identity, induction, therefore, witness
from treelemma.spec.language.sorts import INTEGER, NATURAL, OUTCOME, REAL, TRUTH, law_of
from treelemma.spec.language.syntax import *
from treelemma.spec.language.terms import Expression, Term, substituted, variable

__all__ = [
    "INTEGER", "NATURAL", "OUTCOME", "REAL", "TRUTH", "Abs", "And", "Chance", "Claim", "Eq", "Equivalent",
    "Every", "Exists", "Expect", "Expression", "Fold", "ForAll", "Ge", "Gt", "If", "Implies", "Integral", "Lambda",
    "Le", "LocallyBounded", "Lt", "Max", "Min", "Ne", "Neighbour", "Not", "Or", "Outcomes", "Picture", "Product",
    "Rational", "Some", "Source", "Sum", "TendsTo", "Term", "axiom", "ceiling", "computed", "define", "empirical",
    "example", "exp", "factorial", "fallacy", "floor", "fold", "function", "have", "hypothesis", "identity",
    "indicator", "induction", "law_of", "lemma", "log", "naturals", "reals", "sqrt", "substituted", "therefore",
    "variable", "variables", "witness",
]  # fmt: skip
