"""What is true: definitions, claims and their proof steps. Exact, slow, obvious."""
