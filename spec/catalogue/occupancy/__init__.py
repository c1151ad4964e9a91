"""Leaves and occupancy.

A partition is fixed before n points are drawn. Each point is known by the number of its cell, `cells` is
the law of that number, and `sample` lists the n numbers.
"""
