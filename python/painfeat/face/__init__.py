"""Pain from face video: texture descriptors, GOLD, bag-of-features and their fusion.

It is a reconstruction, checked on adults' expressions and never on infants or pain.
"""

from typing import TYPE_CHECKING

from .._extras import load_on_first_use as _load_on_first_use
from ._filters import learn_bsif
from ._gold import gold, tb
from ._texture import (
    bsif,
    contrast_table,
    dense_sift,
    enhance,
    lbp,
    lcp,
    lpq,
    ltp,
    morpho,
    riclbp,
    sift_points,
)
from ._video import Crops, iter_crops, read_crops

__all__ = [
    "BagOfFeatures",
    "Crops",
    "Descriptor",
    "FusionClassifier",
    "VideoScore",
    "bsif",
    "contrast_table",
    "dense_sift",
    "enhance",
    "gold",
    "iter_crops",
    "lbp",
    "lcp",
    "learn_bsif",
    "lpq",
    "ltp",
    "morpho",
    "read_crops",
    "riclbp",
    "sift_points",
    "tb",
]

if TYPE_CHECKING:
    from ._fusion import FusionClassifier, VideoScore
    from ._transformers import BagOfFeatures, Descriptor
else:
    __getattr__, __dir__ = _load_on_first_use(
        __name__,
        {
            **dict.fromkeys(["BagOfFeatures", "Descriptor"], "._transformers"),
            **dict.fromkeys(["FusionClassifier", "VideoScore"], "._fusion"),
        },
    )
