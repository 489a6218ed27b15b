"""From recordings on disk to flagged windows and tables of features."""

from ._cut import Windows, event_locked, sliding
from ._extract import extract
from ._quality import quality
from ._read import read
from ._recording import Recording, Signal
from ._resample import resample
from ._store import read_features
from ._studies import Study, load_biovid, load_painmonit

__all__ = [
    "Recording",
    "Signal",
    "Study",
    "Windows",
    "event_locked",
    "extract",
    "load_biovid",
    "load_painmonit",
    "quality",
    "read",
    "read_features",
    "resample",
    "sliding",
]
