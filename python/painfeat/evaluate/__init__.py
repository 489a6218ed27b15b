"""The pain literature's protocols, over scikit-learn. Every result is a tidy DataFrame."""

from .._util.exports import exports_of_stub as _exports_of_stub

__getattr__, __dir__, __all__ = _exports_of_stub(__name__, __file__)
