"""From recordings on disk to flagged windows and tables of features."""

from typing import TYPE_CHECKING

from .._extras import load_on_first_use as _load_on_first_use
from ._cut import Windows, event_locked, sliding
from ._quality import quality
from ._recording import Recording, Signal
from ._resample import resample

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

if TYPE_CHECKING:
    from ._extract import extract
    from ._read import read
    from ._store import read_features
    from ._studies import Study, load_biovid, load_painmonit
else:
    # These need pandas. Cutting and flagging work with NumPy alone.
    __getattr__, __dir__ = _load_on_first_use(
        __name__,
        {
            **dict.fromkeys(["Study", "load_biovid", "load_painmonit"], "._studies"),
            "extract": "._extract",
            "read": "._read",
            "read_features": "._store",
        },
    )
