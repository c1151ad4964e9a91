"""One module for each library. Each declares a READER, and imports its library only if it must."""
