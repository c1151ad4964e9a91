"""The language in which claims are written: SymPy expressions with sorts, folds and expectations."""
