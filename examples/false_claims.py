from treelemma.claims import *

T = variable("T", TREE)

lemma(
    "leaves-at-most-twice-depth",
    "A tree has at most two leaves for each level, and one more.",
    then=leaves(T) <= 2 * depth(T) + 1,
)
