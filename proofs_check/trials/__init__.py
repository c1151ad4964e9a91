"""Trying a statement on values. A trial can refute a claim, and never proves one."""
