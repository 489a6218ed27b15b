"""Pain from face video: texture descriptors, GOLD, bag-of-features and their fusion.

It is a reconstruction, checked on adults' expressions and never on infants or pain.
"""

from .._util.exports import exports_of_stub as _exports_of_stub

__getattr__, __dir__, __all__ = _exports_of_stub(__name__, __file__)
