"""From an fNIRS recording to blocks that are ready for `painfeat.BagOfWords`.

Reading SNIRF and Hitachi files, and the step to haemoglobin, need the ``fnirs`` extra (MNE).
The other steps work on plain arrays.
"""

from .._util.exports import exports_of_stub as _exports_of_stub

__getattr__, __dir__, __all__ = _exports_of_stub(__name__, __file__)
