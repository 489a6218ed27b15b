"""From recordings on disk to flagged windows and tables of features."""

from .._util.exports import exports_of_stub as _exports_of_stub

__getattr__, __dir__, __all__ = _exports_of_stub(__name__, __file__)
