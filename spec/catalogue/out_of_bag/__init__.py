"""Out-of-bag prediction. Rows and trees count from 0."""
