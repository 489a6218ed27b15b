"""Fast feature extraction from physiological signals for automatic pain recognition.

This is research software, not a medical device.
"""

from ._core import VERSION as _VERSION
from ._util.exports import exports_of_stub as _exports_of_stub

__getattr__, __dir__, __all__ = _exports_of_stub(__name__, __file__)
__version__ = _VERSION
