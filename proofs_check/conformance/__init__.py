"""Laws that a tree library's estimators must keep, each tied to a claim.

A law (in laws/) is a plain function over a fitted model, and an adapter (in adapters/) supplies the plain
functions that read one library's models. They use NumPy and the model alone, so a violation's script can
quote them as they stand.
"""
