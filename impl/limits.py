"""The limits on a sample that the models and the split tests share."""

MOST_CLASSES = 1_000
LARGEST_TARGET = 1e150  # Sums, residuals and gains, which are on the scale of its square, stay finite.
