"""Fitted models of any tree library, read into one type with one routing rule.

`reading.read_model` gives an `ensemble.Ensemble`. Each module of `readers` knows one library.
"""
