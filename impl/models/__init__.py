"""Reference models, all on one tree grower. Every float is read as the exact rational that it is."""
