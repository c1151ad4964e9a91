"""Comparisons of each reference model with the spec. To add one, write it in any module here."""
