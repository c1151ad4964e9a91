"""Saturation. Finitely many axis-aligned trees with constant leaves, as one feature moves and the rest stay."""
