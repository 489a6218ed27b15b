# The public names. __init__.py reads this file, and imports each on first use.
from .._signal.optical import Recording as Recording
from ._blocks import average_blocks as average_blocks, cut_blocks as cut_blocks
from ._chain import haemoglobin as haemoglobin, preprocess as preprocess
from ._read import read as read
from ._steps import (
    correct_motion as correct_motion,
    low_pass as low_pass,
    remove_baseline_pca as remove_baseline_pca,
    zscore as zscore,
)
