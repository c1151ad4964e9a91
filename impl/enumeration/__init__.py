"""Exact laws of bagged trees: one tree's by walking every count vector, a forest's by convolution."""

from treelemma.impl.enumeration.analysis import oob_chances
from treelemma.impl.enumeration.bags import count_vectors

__all__ = ["count_vectors", "oob_chances"]
