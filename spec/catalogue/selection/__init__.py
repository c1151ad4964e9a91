"""Split selection. What gain measures, and why a feature with many cuts wins by luck."""
