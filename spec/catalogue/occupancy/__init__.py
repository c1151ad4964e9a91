"""Leaves and occupancy. How many leaves a tree can have, and how many points each of them gets."""

FIXED_PARTITION = (
    "Where points are drawn, the partition is fixed before them, and each point is known by the number of its cell. "
    "In a formula, “cells” is the law of that number, and “sample” lists the n numbers."
)
