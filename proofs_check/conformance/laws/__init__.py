"""The laws, one area to a module. To add one, write a `Law` in any module here.

A judge's body may use only NumPy, as `np`, and other such functions: see the package above.
"""
