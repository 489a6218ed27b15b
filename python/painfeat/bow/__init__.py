"""The steps of time-series bag-of-words as plain functions, and distances between histograms.

`painfeat.BagOfWords` joins the steps in a scikit-learn transformer.
"""

from .._util.exports import exports_of_stub as _exports_of_stub

__getattr__, __dir__, __all__ = _exports_of_stub(__name__, __file__)
