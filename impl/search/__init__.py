"""Questions about all of an ensemble's inputs, decided by one branch and bound over boxes of cells.

`cells` cuts each feature at the model's thresholds, and `objectives` turns a question into sums of trees. A
`traversal` of the trees poses such a sum over a box as a `subproblem`, and `branch_and_bound` maximises it.
`extremes`, `monotonicity` and `robustness` ask the questions.
"""
