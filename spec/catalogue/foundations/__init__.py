"""Foundations. General facts about numbers, means and limits, on which the other topics build."""
