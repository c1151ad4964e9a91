"""The encodings that model files use."""
