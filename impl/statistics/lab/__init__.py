"""Seeded experiments on how splits are selected."""
