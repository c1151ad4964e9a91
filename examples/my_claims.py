from treelemma.claims import *

T = variable("T", TREE)

lemma(
    "leaves-outnumber-depth",
    "A tree has more leaves than it has levels.",
    then=leaves(T) >= depth(T) + 1,
)

rows = variable("rows", ROWS)
m, n = naturals("m n")

lemma(
    "min-leaf-caps-depth",
    "If each leaf holds at least m of n rows, the depth is below n/m.",
    given=[m >= 1, Eq(n, size(rows)), smallest_leaf(T, rows) >= m],
    then=depth(T) < n / m,
)
