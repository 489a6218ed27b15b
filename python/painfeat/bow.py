"""The steps of time-series bag-of-words as plain functions, and distances between histograms.

`painfeat.BagOfWords` joins the steps in a scikit-learn transformer.
"""

from ._codebook import fit_codebook, nearest_words
from ._histogram_distances import Distance, Kernel, distances
from ._segments import descriptors, histograms

__all__ = [
    "Distance",
    "Kernel",
    "descriptors",
    "distances",
    "fit_codebook",
    "histograms",
    "nearest_words",
]
