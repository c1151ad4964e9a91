"""How splits are selected, and how much of that is luck. All of it works on arrays.

`significance.split_tests` tests features, by `exact` where it can and by `permutations` elsewhere. `lab` simulates.
"""
