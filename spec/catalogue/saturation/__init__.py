"""Saturation. Why trees with constant leaves go flat beyond their last threshold, and what does or does not help."""
