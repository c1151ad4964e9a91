"""Adapters, one library to a module. To add one, write a `Library` in any module here.

Scripts quote an adapter's functions, so these use only NumPy and the model. No module here imports its library
until it has one of its models in hand.
"""
