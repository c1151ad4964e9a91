"""The laws, one area to a module. To add one, write a `Law` in any module here."""
