"""Machine-checked claims about decision trees and forests."""

import lazy_loader

# The public names are listed once, in __init__.pyi; each loads on first use, so importing stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
