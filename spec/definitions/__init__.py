"""The objects that the claims speak of."""
