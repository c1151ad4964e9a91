"""The laws, one area to a module. To add one, decorate its check with a `ConformanceLaw` in any module here."""
