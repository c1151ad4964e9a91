"""What runs: reference models, enumeration and numeric kernels."""
