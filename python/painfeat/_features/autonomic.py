"""The 27 autonomic features: nine measures in a baseline, in a state, and their difference."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._engine.catalogue import CORE, FAMILIES
from .._signal.cut import event_locked
from .._signal.names import kind_of
from .._signal.recording import Recording, Signal
from .._util.parameters import finite, flag, one_of, real
from .._util.types import Floats, Names, NanPolicy
from .beats import BEATS, MAINS, TRANSIT_LIMITS, checked_limits, delays, have_beats, pulses, r_peaks
from .eda import scr_peaks
from .feature_set import (
    Choice,
    Entry,
    Feature,
    FeatureSet,
    Settings,
    checked_columns,
    entry_of,
    keyword_fields,
)
from .repair import Repair
from .spectra import warn_of_short_spectra

KINDS = ("ecg", "eda", "ppg", "temp")

#: What `autonomic` measures in each of its two windows.
MEASURES = (
    *(Feature(*own) for own in FAMILIES["hrv"].features if own[0] in ("hr", "lf", "hf", "lf_hf")),
    Feature("scl", "µS", "Mean skin conductance, without its artefacts"),
    Feature("scr", "µS", "Mean amplitude of the responses that peak in the window; 0 if none does"),
    Feature("skt", "°C", "Mean skin temperature"),
    Feature("bvp", "u", "Mean amplitude of the pulses"),
    Feature("ptt", "ms", "Median time from an R peak to its pulse's foot; NaN with fewer than 3"),
)
_SIDES = {"b": "In the baseline", "e": "In the state", "d": "State minus baseline"}
_FEATURES = tuple(
    Feature(f"{side}_{name}", unit, f"{words}. {definition}")
    for name, unit, definition in MEASURES
    for side, words in _SIDES.items()
)

#: The columns that are given only if they are named.
_SCR_COUNTS = ["b_scr_count", "e_scr_count", "d_scr_count"]

_NAMES = [measure.name for measure in MEASURES]
_COLUMNS = [feature.name for feature in _FEATURES] + _SCR_COUNTS
_FROM_ECG = ["hr", "lf", "hf", "lf_hf"]
_UNITS = {"eda": "µS", "temp": "°C"}
# Events are sought this far beyond a window, so that none is lost at its edges.
_CONTEXT = 30.0

Span = tuple[float, float]


@keyword_fields
class AutonomicSettings(Settings):
    strict: bool = False
    invert: bool = False
    mains: float = MAINS
    transit_limits: tuple[float, float] = TRANSIT_LIMITS

    def _chosen(self, entry: Entry) -> list[str] | None:
        names = super()._chosen(entry)
        return names if names is None else checked_columns(names, _COLUMNS)

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        flag("strict", self.strict)
        flag("invert", self.invert)
        checked_limits(self.transit_limits)
        _core.Plan.hrv(("hrv", None), CORE.least_ecg_rate, real("mains", self.mains))
        return []  # It is measured in Python, from several signals, so these calls only check.


AUTONOMIC = entry_of("autonomic", AutonomicSettings, features=_FEATURES)


def autonomic(
    recording: Recording | Mapping[str, Signal],
    *,
    baseline: Span,
    state: Span,
    features: Names | None = None,
    strict: bool = AutonomicSettings.strict,
    invert: bool = AutonomicSettings.invert,
    mains: float = AutonomicSettings.mains,
    transit_limits: tuple[float, float] = AutonomicSettings.transit_limits,
    nan_policy: NanPolicy = "raise",
) -> Floats:
    """Extract nine autonomic measures in a baseline and in a state, and their differences.

    A signal that is absent, and an ECG or PPG whose beats are not alike, gives NaN for its
    measures. ``describe("autonomic")`` defines them.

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
    strict, invert, mains
        As for `hrv` and `pulses`.
    transit_limits : (float, float)
        `shortest` and `longest` of `transit_times`, in ms.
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
    names = FeatureSet(AUTONOMIC, settings).at(1.0).columns(0)
    one_of("nan_policy", nan_policy, ("raise", "propagate"))
    signals, spans = by_kind(recording), [_span("baseline", baseline), _span("state", state)]
    sides = np.array([measure(signals, span, settings, nan_policy) for span in spans])
    return compared(sides, np.diff(spans).ravel(), names, strict)


def compared(sides: Floats, seconds: Floats, names: list[str], strict: bool) -> Floats:
    """Give the named columns, from what `measure` gave for a baseline and a state this long."""
    wanted = [name if any(own[2:] == name for own in names) else "" for name in _NAMES]
    warn_of_short_spectra(sides, wanted, seconds, strict)
    baseline, state = sides
    every = np.stack([baseline, state, state - baseline], axis=-1).ravel()
    return every[[_COLUMNS.index(name) for name in names]]


def by_kind(recording: Recording | Mapping[str, Signal]) -> dict[str, Signal]:
    """Find the signals that the measures come from."""
    if not isinstance(recording, Recording):
        if not isinstance(recording, Mapping) or not all(
            isinstance(s, Signal) for s in recording.values()
        ):
            raise TypeError("expected a Recording, or a dict such as {'ecg': Signal(x, fs=250)}")
        if unknown := [key for key, s in recording.items() if kind_of(key, s.unit) not in KINDS]:
            raise ValueError(f"the signal {unknown[0]!r} is none of {list(KINDS)}")
        recording = Recording(dict(recording))
    present = {kind_of(name, signal.unit) for name, signal in recording.signals.items()}
    try:
        signals = {kind: recording[kind] for kind in KINDS if kind in present}
    except LookupError as error:
        raise ValueError(str(error)) from None
    if not signals:
        raise ValueError(f"none of the signals {list(recording.signals)} is ECG, EDA, PPG or TEMP")
    for kind, unit in _UNITS.items():
        if kind in signals and signals[kind].unit.upper() not in (unit.upper(), "C", ""):
            raise ValueError(f"{kind.upper()} must be in {unit}, but is in {signals[kind].unit}")
    return signals


def _span(name: str, span: Span) -> Span:
    if np.shape(span) != (2,):
        raise ValueError(f"{name} must be a start and an end in seconds, got {span!r}")
    start, end = (finite(name, time) for time in span)
    if end - start < (least := BEATS.min_seconds):
        raise ValueError(f"{name} must last at least {least:g} s, got {start:g} to {end:g} s")
    return start, end


class _Stretch(NamedTuple):
    """A window's samples, with as much around them as is free of gaps."""

    values: Floats
    fs: float
    #: The time of the first value.
    start: float
    within: tuple[int, int]

    def holds(self, seconds: Floats) -> NDArray[np.bool_]:
        """Tell which times, from the first value, lie in the window."""
        samples = np.rint(seconds * self.fs)
        return (samples >= self.within[0]) & (samples < self.within[1])

    def mean(self) -> float:
        return float(self.values[slice(*self.within)].mean())


def _stretch(kind: str, signal: Signal, span: Span, nan_policy: NanPolicy) -> _Stretch | None:
    window = event_locked(signal, span[0], span[1] - span[0], outside="drop")
    if not len(window):
        raise ValueError(
            f"the window from {span[0]:g} to {span[1]:g} s is not within the {kind.upper()}'s "
            f"{signal.start:g} to {signal.start + signal.duration:g} s"
        )
    first, reach = int(window.first[0]), round(_CONTEXT * signal.fs)
    origin = max(0, first - reach)
    values = np.asarray(signal.values[origin : first + window.length + reach], np.float64)
    low, high = first - origin, first - origin + window.length
    gaps = np.flatnonzero(~np.isfinite(values))
    if len(inside := gaps[(gaps >= low) & (gaps < high)]):
        if nan_policy == "propagate":
            return None
        time = signal.start + (origin + inside[0]) / signal.fs
        raise ValueError(
            f"the {kind.upper()} has NaN or infinity at {time:g} s; "
            'nan_policy="propagate" gives NaN for its measures'
        )
    begin, end = gaps[gaps < low].max(initial=-1) + 1, gaps[gaps >= high].min(initial=len(values))
    start = signal.start + (origin + begin) / signal.fs
    return _Stretch(values[begin:end], signal.fs, start, (low - begin, high - begin))


def _level(eda: _Stretch) -> float:
    """Give the mean of the window's samples that are no artefacts."""
    repair, within = Repair(Signal(eda.values, fs=eda.fs, name="eda")), slice(*eda.within)
    is_clean = ~repair.marked[within] if repair.applies else np.empty(0, bool)
    return float(eda.values[within][is_clean].mean()) if is_clean.any() else eda.mean()


def measure(
    signals: Mapping[str, Signal],
    span: Span,
    settings: AutonomicSettings,
    nan_policy: NanPolicy = "propagate",
) -> Floats:
    """Give the nine measures of one window, and then its number of responses."""
    invert, mains = settings.invert, settings.mains
    found = {kind: _stretch(kind, signal, span, nan_policy) for kind, signal in signals.items()}
    ecg, eda, ppg, temp = map(found.get, KINDS)
    row = dict.fromkeys([*_NAMES, "scr_count"], np.nan)
    beats = None
    if ecg and have_beats(ecg.values, ecg.fs, "ecg", ecg.within, mains=mains):
        times = r_peaks(ecg.values, fs=ecg.fs, mains=mains, n_jobs=1) / ecg.fs
        beats = ecg.start + times[ecg.holds(times)]
        row.update(
            zip(
                _FROM_ECG,
                _core.hrv_from_intervals(beats[1:], np.diff(beats), span, _FROM_ECG),
                strict=True,
            )
        )
    if eda:
        responses = scr_peaks(eda.values, fs=eda.fs, n_jobs=1)
        sizes = responses["amplitude"][eda.holds(responses["peak"])]
        row.update(scl=_level(eda), scr=sizes.mean() if len(sizes) else 0, scr_count=len(sizes))
    if ppg and have_beats(ppg.values, ppg.fs, "ppg", ppg.within, invert=invert):
        own = pulses(ppg.values, fs=ppg.fs, invert=invert, n_jobs=1)
        row["bvp"] = own["amplitude"][ppg.holds(own["peak"])].mean()
        paired = (
            np.empty(0)
            if beats is None
            else delays(beats, ppg.start + own["foot"], *settings.transit_limits)
        )
        if np.isfinite(paired).sum() >= 3:
            row["ptt"] = np.nanmedian(paired)
    if temp:
        row["skt"] = temp.mean()
    return np.array(list(row.values()), np.float64)
