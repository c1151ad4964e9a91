"""Adapters, one library to a module. To add one, write a `Library` in any module here.

A reader's body may use only NumPy, as `np`, and other such functions: see the package above.
"""
