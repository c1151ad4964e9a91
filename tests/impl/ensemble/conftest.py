"""These tests use the readers' real models, so that each is fitted once."""

from ..readers.conftest import case, data, named_case, one_thread

__all__ = ["case", "data", "named_case", "one_thread"]
