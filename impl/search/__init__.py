"""Questions about all of an ensemble's inputs, decided by one search over boxes.

`cells` cuts each feature at the model's thresholds, `space` poses a sum of trees over a box of cells, and
`boxes` maximises it. `extremes`, `monotonicity` and `robustness` ask the questions.
"""
