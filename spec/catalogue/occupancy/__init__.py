"""Leaves and occupancy.

Where points are drawn, the partition is fixed before them. Each point is known by the number of its cell,
“cells” is the law of that number, and “sample” lists the n numbers.
"""
