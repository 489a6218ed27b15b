"""Fast feature extraction from physiological signals for automatic pain recognition.

This is research software, not a medical device.
"""

from typing import TYPE_CHECKING

from ._beats import pulses, r_peaks, transit_times
from ._catalogue import Feature, describe, feature_names
from ._catch22 import catch22
from ._core import VERSION as _VERSION
from ._core import simd_level
from ._cvxeda import cvxeda
from ._eda import decompose, hcf, scr_peaks
from ._emg import emg
from ._extras import load_on_first_use as _load_on_first_use
from ._hrv import hrv, hrv_from_intervals
from ._stream import ResponseStream, Stream
from ._sympathetic import combined, dpheda, edasymp, mtvsymp, sympathetic, tvsymp
from ._warnings import ShortWindowWarning, UnitWarning

__version__ = _VERSION

__all__ = [
    "EMG",
    "HCF",
    "HRV",
    "BagOfWords",
    "Catch22",
    "Combined",
    "EDASymp",
    "Feature",
    "ResponseStream",
    "ShortWindowWarning",
    "Stream",
    "Sympathetic",
    "UnitWarning",
    "autonomic",
    "bow",
    "catch22",
    "combined",
    "cvxeda",
    "datasets",
    "decompose",
    "describe",
    "dpheda",
    "edasymp",
    "emg",
    "evaluate",
    "face",
    "feature_names",
    "fnirs",
    "hcf",
    "hrv",
    "hrv_from_intervals",
    "io",
    "learned",
    "mtvsymp",
    "plot",
    "pulses",
    "r_peaks",
    "scr_peaks",
    "simd_level",
    "sympathetic",
    "transit_times",
    "tvsymp",
]

if TYPE_CHECKING:
    from . import bow, datasets, evaluate, face, fnirs, io, learned, plot
    from ._autonomic import autonomic
    from ._bag_of_words import BagOfWords
    from ._body_transformers import EMG, HRV
    from ._sympathetic_transformers import Combined, EDASymp, Sympathetic
    from ._transformers import HCF, Catch22
else:
    # These load on first use, as importing scikit-learn takes a second.
    __getattr__, __dir__ = _load_on_first_use(
        __name__,
        {
            **dict.fromkeys(
                ["bow", "datasets", "evaluate", "face", "fnirs", "io", "learned", "plot"]
            ),
            **dict.fromkeys(["HCF", "Catch22"], "._transformers"),
            **dict.fromkeys(["Combined", "EDASymp", "Sympathetic"], "._sympathetic_transformers"),
            **dict.fromkeys(["EMG", "HRV"], "._body_transformers"),
            "BagOfWords": "._bag_of_words",
            "autonomic": "._autonomic",
        },
    )
