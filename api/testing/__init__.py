"""The checks as pytest suites. Only this package needs pytest."""

import lazy_loader

# A suite of laws need not load the catalogue, nor a suite of claims scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
