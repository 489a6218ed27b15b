"""Pictures of signals, features and scores. They need the ``plot`` extra."""

from .._util.exports import exports_of_stub as _exports_of_stub

__getattr__, __dir__, __all__ = _exports_of_stub(__name__, __file__)
