# The public names. __init__.py reads this file, and imports each on first use.
from ._filters import learn_bsif as learn_bsif
from ._fusion import FusionClassifier as FusionClassifier, VideoScore as VideoScore
from ._gold import gold as gold, tb as tb
from ._protocol import Evaluation as Evaluation, evaluate as evaluate
from ._texture import (
    bsif as bsif,
    contrast_table as contrast_table,
    dense_sift as dense_sift,
    enhance as enhance,
    lbp as lbp,
    lcp as lcp,
    lpq as lpq,
    ltp as ltp,
    morpho as morpho,
    riclbp as riclbp,
    sift_points as sift_points,
)
from ._transformers import BagOfFeatures as BagOfFeatures, Descriptor as Descriptor
from ._video import Crops as Crops, iter_crops as iter_crops, read_crops as read_crops
