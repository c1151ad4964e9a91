"""How splits are selected, and how much of that is luck. All of it works on arrays.

`significance.split_tests` tests features, `candidates.candidates_of` counts their splits, `association` is the
conditional test, and `importance` holds the importances. `lab` runs the experiments.
"""
