from treelemma.claims import *

T, rows = variable("T", TREE), variable("rows", ROWS)
m, n = naturals("m n")

more_leaves = lemma("more-leaves-than-levels", then=leaves(T) > depth(T))

lemma(
    "min-leaf-caps-depth",
    "If each leaf holds at least m of n rows, the depth is below n/m.",
    given=[m >= 1, Eq(n, size(rows)), smallest_leaf(T, rows) >= m],
    then=depth(T) < n / m,
    by=[known("leaves-by-size"), more_leaves],
)
