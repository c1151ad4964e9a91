"""Out-of-bag prediction. Which rows a bootstrap leaves out, and what the trees that never saw a row say of it."""
