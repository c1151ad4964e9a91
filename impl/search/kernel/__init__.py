"""The steps of the search as machine code. Importing them loads Numba. Nothing here checks an index.

Numba's cache watches one file at a time, so no step calls a function of another file.
"""
