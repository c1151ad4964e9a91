"""Laws that a tree library's estimators must keep, each tied to a claim.

A law (in laws/) checks a `Trial`: one estimator on one small sample. An adapter (in adapters/, or the user's)
says what can be known of a library beyond `fit` and `predict`. The runner tries a law on many cases, shrinks
the first that fails, and writes it out as a script.
"""
