"""Trying a statement on values. A trial can refute a claim, and proves one only if it has no variables."""
