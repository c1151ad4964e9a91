"""Reference models. Every float is read as the exact rational that it is."""
