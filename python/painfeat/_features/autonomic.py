"""The 27 autonomic features: nine measures in a baseline, in a state, and their difference."""

import json
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from .. import _core
from .._core import STANDARD_UNITS, kind_of, standard_spelling
from .._engine.views import STOP
from .._signal.corrections import Correction, for_core, note_matches
from .._signal.recording import Recording, Signal, axes_among
from .._util.parameters import finite, one_of
from .._util.types import Floats, Names, NanPolicy
from .._util.warnings import warn
from .beats import TRANSIT_LIMITS
from .feature_set import FeatureSet, SetDefinition, Settings, keyword_fields
from .processor import MAINS, Flagging, acceleration_of, samples_of, sensor_of

KINDS = ("ecg", "eda", "ppg", "temp")

_OF_THE_HEART = ["hr", "lf", "hf", "lf_hf"]

#: A start and an end in seconds.
Period = tuple[float, float]


@keyword_fields
class AutonomicSettings(Settings):
    strict: bool = False
    invert: bool | None = None
    mains: float = MAINS
    transit_limits: tuple[float, float] = TRANSIT_LIMITS


AUTONOMIC = SetDefinition("autonomic", AutonomicSettings)
#: The seconds that a baseline and a state must last.
LEAST_SECONDS = AUTONOMIC.min_seconds


def autonomic(
    recording: Recording | Mapping[str, Signal],
    *,
    baseline: Period,
    state: Period,
    features: Names | None = None,
    strict: bool = AutonomicSettings.strict,
    invert: bool | None = AutonomicSettings.invert,
    mains: float = AutonomicSettings.mains,
    transit_limits: tuple[float, float] = AutonomicSettings.transit_limits,
    nan_policy: NanPolicy = "raise",
) -> Floats:
    """Extract nine autonomic measures in a baseline and in a state, and their differences.

    A signal that is absent, and an ECG or PPG whose beats are not alike, gives NaN for its
    measures, as does a pulse that keeps time with a Recording's acceleration. Without an ECG, the
    heart's measures come from the pulse, and a warning says so. ``describe("autonomic")`` defines
    them.

    Parameters
    ----------
    recording : Recording, or dict of Signal
        Any of ECG, EDA, PPG and skin temperature on one clock, found by their kind. If it has two
        of a kind, choose: ``{"ecg": recording["II"], "ppg": recording["PLETH"]}``.
    baseline, state : (float, float)
        Each window's start and end, in seconds. The published ones last 30 s.
    features : list of str, optional
        The columns to give, in this order. The default is ``feature_names("autonomic")``.
        ``b_scr_count``, ``e_scr_count`` and ``d_scr_count`` can be named too.
    strict : bool
        Whether ``hf``, ``lf`` and ``lf_hf`` are NaN under 1, 2 and 5 minutes. The set is defined
        on 30 s, so by default they are given from 25 s on, with one `ShortWindowWarning`.
    invert : bool, optional
        Whether the PPG's pulses point downwards. By default the whole signal tells.
    mains : float
        The frequency of the power line's hum in the ECG, in Hz.
    transit_limits : (float, float)
        The shortest and the longest usual time from an R peak to its pulse's foot, in ms.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity within a window raises a ``ValueError``, or makes that signal's
        measures NaN.

    Returns
    -------
    ndarray of shape (n_features,)

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> warming = {"temp": pf.io.Signal(np.repeat([33, 34.5], 240), fs=4)}
    >>> names = ["b_skt", "e_skt", "d_skt", "d_hr"]
    >>> pf.autonomic(warming, baseline=(0, 30), state=(60, 90), features=names).tolist()
    [33.0, 34.5, 1.5, nan]
    """
    settings = AutonomicSettings(
        features=features, strict=strict, invert=invert, mains=mains, transit_limits=transit_limits
    )
    one_of("nan_policy", nan_policy, ("raise", "propagate"))
    signals, spans = by_kind(recording), (_span("baseline", baseline), _span("state", state))
    axes = axes_among(recording) if isinstance(recording, Recording) else []
    processor = AutonomicProcessor(
        signals, FeatureSet(AUTONOMIC, settings), "off", lambda: axes, {}
    )
    for span in spans:
        processor.survey.check_window(span, propagate=nan_policy == "propagate")
    rows, _ = processor.rows([spans], n_jobs=1)
    for note in processor.notes:
        warn(UserWarning(note))
    row: Floats = rows[0]
    return row


class AutonomicProcessor:
    """Gives the rows of any baselines and states of one recording's signals, by their kinds."""

    def __init__(
        self,
        signals: Mapping[str, Signal],
        feature_set: FeatureSet,
        flagging: Flagging,
        axes: Callable[[], Sequence[Signal]],
        corrections: Mapping[str, Sequence[Correction]],
    ) -> None:
        self._corrections = [corrections.get(kind, ()) for kind in signals]
        core = _core.Autonomic(json.dumps(feature_set.stated()))
        inputs = [
            (kind, samples_of(signal), signal.start, sensor_of(signal), for_core(stated))
            for (kind, signal), stated in zip(signals.items(), self._corrections, strict=True)
        ]
        #: What the pulse is held against, or None without a PPG.
        self.acceleration = acceleration_of(axes()) if "ppg" in signals else None
        self.survey = core.survey(inputs, self.acceleration, flagging, STOP.get())
        self._sides = _core.quality_names(list(signals))
        self.columns = core.columns()
        #: Whether it has a PPG whose polarity was not stated, and that is upside down.
        self.is_turned_over = feature_set.stated()["invert"] is None and self.survey.is_inverted
        #: What the user should know of how the signals are measured.
        self.notes: list[str] = []
        measures = {name.partition("_")[2] for name in self.columns}
        if "ppg" in signals and "ecg" not in signals and measures.intersection(_OF_THE_HEART):
            self.notes.append(f"there is no ECG, so {', '.join(_OF_THE_HEART)} come from the pulse")

    def rows(self, pairs: Sequence[tuple[Period, Period]], n_jobs: int) -> tuple[Floats, list[str]]:
        """Give the row and the quality of each baseline and state."""
        values, words = self.survey.rows(pairs, n_jobs, STOP.get())
        for stated, matched in zip(self._corrections, self.survey.matched, strict=True):
            note_matches(stated, matched)
        by_row = words.reshape(-1, len(self._sides)).tolist()
        return values, [_core.joined_quality(self._sides, row) for row in by_row]


def by_kind(recording: Recording | Mapping[str, Signal]) -> dict[str, Signal]:
    """Find the signals that the measures come from."""
    if not isinstance(recording, Recording):
        if not isinstance(recording, Mapping) or not all(
            isinstance(signal, Signal) for signal in recording.values()
        ):
            raise TypeError("expected a Recording, or a dict such as {'ecg': Signal(x, fs=250)}")
        if unknown := [
            name for name in recording if kind_of(name, recording[name].unit) not in KINDS
        ]:
            raise ValueError(f"the signal {unknown[0]!r} is none of {list(KINDS)}")
        recording = Recording(dict(recording))
    present = {kind_of(name, signal.unit) for name, signal in recording.signals.items()}
    try:
        signals = {kind: recording[kind] for kind in KINDS if kind in present}
    except LookupError as error:
        raise ValueError(str(error)) from None
    if not signals:
        raise ValueError(f"none of the signals {list(recording.signals)} is ECG, EDA, PPG or TEMP")
    for kind, unit in STANDARD_UNITS.items():
        if kind in signals and standard_spelling(signals[kind].unit) not in (unit, ""):
            raise ValueError(f"{kind.upper()} must be in {unit}, but is in {signals[kind].unit}")
    return signals


def _span(name: str, span: Period) -> Period:
    if np.shape(span) != (2,):
        raise ValueError(f"{name} must be a start and an end in seconds, got {span!r}")
    start, end = (finite(name, time) for time in span)
    if end - start < LEAST_SECONDS:
        raise ValueError(
            f"{name} must last at least {LEAST_SECONDS:g} s, got {start:g} to {end:g} s"
        )
    return start, end
