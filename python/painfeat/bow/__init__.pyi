# The public names. __init__.py reads this file, and imports each on first use.
from ._codebook import fit_codebook as fit_codebook, nearest_words as nearest_words
from ._distances import Distance as Distance, Kernel as Kernel, distances as distances
from ._segments import descriptors as descriptors, histograms as histograms
