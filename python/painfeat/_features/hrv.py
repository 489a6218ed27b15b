"""Heart-rate variability."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_floats
from .._engine.metadata import Metadata
from .._engine.views import STOP, Samples
from .._signal.corrections import Correction, for_core, note_matches
from .._util.docstrings import COMMON, documented
from .._util.parameters import as_names, finite, flag
from .._util.types import Floats, Names, NanPolicy
from .beats import r_peaks
from .feature_set import SetDefinition, Settings, keyword_fields
from .processor import MAINS


@keyword_fields
class VariabilitySettings(Settings):
    strict: bool = True


@keyword_fields
class HrvSettings(VariabilitySettings):
    mains: float = MAINS

    @staticmethod
    def _for_input(settings: dict[str, Any], stated: tuple[Metadata, ...]) -> dict[str, Any]:
        if any(signal.kind == HRV.stand_in_kind for signal in stated):
            raise ValueError(
                "hrv is for an ECG, but the signal is a pulse wave: ppg gives the same columns"
            )
        return settings


HRV = SetDefinition("hrv", HrvSettings)


@documented(COMMON, r_peaks)
def hrv(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    strict: bool = HrvSettings.strict,
    mains: float = HrvSettings.mains,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract heart rate and its variability from an ECG.

    ``hr`` counts every beat, and the variability leaves ectopic beats out.
    A window whose beats are not alike, such as noise or a flat line, gives a row of NaN. So does
    a column that the window is too short for; ``describe("hrv")`` defines each.

    Parameters
    ----------
    strict : bool
        Whether ``hf``, ``lf`` and ``lf_hf`` are NaN under 1, 2 and 5 minutes. If not, they are
        given from 25 s on, with one `ShortWindowWarning`.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> ecg = np.exp(-(((np.arange(2500) % 200 - 100) / 3) ** 2))  # a spike every 0.8 s
    >>> pf.hrv([ecg, 0 * ecg], fs=250, features=["hr", "rr_rmssd", "lf"]).tolist()
    [[75.0, 0.0, nan], [nan, nan, nan]]
    """
    return HRV.extract(**locals())


@documented(hrv)
def hrv_from_intervals(
    end_times: ArrayLike,
    intervals: ArrayLike,
    *,
    span: tuple[float, float] | None = None,
    features: Names | None = None,
    strict: bool = HrvSettings.strict,
) -> Floats:
    """Extract the features of `hrv` from beat intervals, such as a wristband reports.

    An interval that does not start where the last one ended follows a gap. No difference is taken
    across a gap, and its missing beats count as rejected.

    Parameters
    ----------
    end_times : array-like of shape (beats,)
        The time of each interval's second beat, in seconds, ascending.
    intervals : array-like of shape (beats,)
        Their lengths, in seconds.
    span : (float, float), optional
        A window's start and end in seconds. Only the intervals within it are used, and the beats
        that are lacking at its ends count as rejected.

    Returns
    -------
    ndarray of shape (n_features,)

    Examples
    --------
    >>> import painfeat as pf
    >>> pf.hrv_from_intervals([1, 1.75, 9, 10], [0.75, 0.75, 1, 1], features="rr_rmssd").tolist()
    [0.0]
    """
    names = HRV.names if features is None else as_names("features", features)
    spans = None if span is None else [(finite("span", span[0]), finite("span", span[1]))]
    rows, _ = interval_rows(*checked_intervals(end_times, intervals), spans, names, strict)
    row: Floats = rows[0]
    return row


def interval_rows(
    end_times: Floats,
    intervals: Floats,
    spans: list[tuple[float, float]] | None,
    names: list[str],
    strict: bool,
    n_jobs: int = 1,
    corrections: Sequence[Correction] = (),
) -> tuple[Floats, NDArray[np.object_]]:
    """Give the row of checked intervals in each span, or one row of all, and the qualities."""
    stated, strict = for_core(corrections), flag("strict", strict)
    rows, qualities, matched = _core.hrv_from_intervals(
        end_times, intervals, stated, spans, names, strict, n_jobs, STOP.get()
    )
    note_matches(corrections, matched)
    return rows, qualities


def checked_intervals(end_times: ArrayLike, intervals: ArrayLike) -> tuple[Floats, Floats]:
    """Refuse what cannot be beats in seconds."""
    ends, lengths = as_floats(end_times), as_floats(intervals)
    if ends.ndim != 1 or ends.shape != lengths.shape:
        raise ValueError(
            f"expected two equally long rows, got shapes {ends.shape} and {lengths.shape}"
        )
    _core.check_intervals(ends, lengths)
    return ends, lengths
