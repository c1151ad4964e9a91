"""Grows the tree of every count vector, and tallies what each tree says at each point.

Vectors with the same support (the rows drawn at least once) have the same candidate cuts, the same
thresholds and the same pure nodes. So they go down the tree together: at each node the group is scored side
by side, sorted by winning cut, and each part goes on. Everything but the scores is found once for a group.
A subsample is alone in its group; `merging` shares its work instead.

The code is plain Python that Numba can compile. Sets of rows and of points are bit masks.
"""
