"""Fast feature extraction from physiological signals for automatic pain recognition.

This is research software, not a medical device.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from ._catalogue import Feature, describe, feature_names
from ._catch22 import catch22
from ._core import VERSION as _VERSION
from ._core import simd_level
from ._cvxeda import cvxeda
from ._eda import decompose, hcf, scr_peaks
from ._sympathetic import combined, dpheda, edasymp, mtvsymp, sympathetic, tvsymp
from ._units import UnitWarning

__version__ = _VERSION

__all__ = [
    "HCF",
    "BagOfWords",
    "Catch22",
    "Combined",
    "EDASymp",
    "Feature",
    "Sympathetic",
    "UnitWarning",
    "bow",
    "catch22",
    "combined",
    "cvxeda",
    "datasets",
    "decompose",
    "describe",
    "dpheda",
    "edasymp",
    "evaluate",
    "feature_names",
    "fnirs",
    "hcf",
    "io",
    "mtvsymp",
    "plot",
    "scr_peaks",
    "simd_level",
    "sympathetic",
    "tvsymp",
]

if TYPE_CHECKING:
    from . import bow, datasets, evaluate, fnirs, io, plot
    from ._bag_of_words import BagOfWords
    from ._sympathetic_transformers import Combined, EDASymp, Sympathetic
    from ._transformers import HCF, Catch22
else:
    # These load on first use, as importing scikit-learn takes a second.
    _LAZY_CLASSES = {
        "BagOfWords": "._bag_of_words",
        "HCF": "._transformers",
        "Catch22": "._transformers",
        **dict.fromkeys(["Combined", "EDASymp", "Sympathetic"], "._sympathetic_transformers"),
    }
    _LAZY_MODULES = {"bow", "datasets", "evaluate", "fnirs", "io", "plot"}

    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return _import_module(f".{name}", __name__)
        if name in _LAZY_CLASSES:
            return getattr(_import_module(_LAZY_CLASSES[name], __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
