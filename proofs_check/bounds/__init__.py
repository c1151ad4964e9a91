"""A claim's numbers, enclosed to any precision."""
