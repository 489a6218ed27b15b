"""From an fNIRS recording to blocks that are ready for `painfeat.BagOfWords`.

Reading SNIRF and Hitachi files, and the step to haemoglobin, need the ``fnirs`` extra (MNE).
The other steps work on plain arrays.
"""

from ._blocks import average_blocks, cut_blocks
from ._chain import haemoglobin, preprocess
from ._read import read
from ._recording import Recording
from ._steps import correct_motion, low_pass, remove_baseline_pca, zscore

__all__ = [
    "Recording",
    "average_blocks",
    "correct_motion",
    "cut_blocks",
    "haemoglobin",
    "low_pass",
    "preprocess",
    "read",
    "remove_baseline_pca",
    "zscore",
]
