"""The 27 autonomic features: nine measures in a baseline, in a state, and their difference."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._signal.cut import event_locked
from .._signal.names import kind_of
from .._signal.recording import Recording, Signal
from .._signal.units import CELSIUS, MICROSIEMENS, standard_spelling
from .._util.parameters import finite, flag, one_of, real
from .._util.types import Floats, Names, NanPolicy
from .._util.warnings import warn
from .beats import (
    BEATS,
    HEARTS,
    MAINS,
    TRANSIT_LIMITS,
    checked_limits,
    delays,
    heart_rows,
    is_inverted,
    marks_of,
    polarity,
)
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
from .hrv import VERDICTS
from .repair import Repair
from .spectra import warn_of_short_spectra

KINDS = ("ecg", "eda", "ppg", "temp")

#: What `autonomic` measures in each of its two windows.
MEASURES = (
    Feature(
        "hr",
        "1/min",
        "Heart rate, as in hrv: from the ECG, or without one from the pulse; NaN without either",
    ),
    Feature("lf", "ms²", "As in hrv, and NaN where that is, but strict is off by default"),
    Feature("hf", "ms²", "As in hrv, and NaN where that is, but strict is off by default"),
    Feature("lf_hf", "1", "lf divided by hf; NaN if either is, or if hf is under 1e-9"),
    Feature("scl", "µS", "Mean skin conductance, without its artefacts; NaN without EDA"),
    Feature(
        "scr",
        "µS",
        "Mean amplitude of the responses that peak in the window; 0 if none does, NaN without EDA",
    ),
    Feature("skt", "°C", "Mean skin temperature; NaN without one"),
    Feature("bvp", "u", "Mean amplitude of the pulses; NaN without a PPG"),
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
_OF_THE_HEART = ["hr", "lf", "hf", "lf_hf"]
UNITS = {"eda": MICROSIEMENS, "temp": CELSIUS}
# Events are sought this far beyond a window, so that none is lost at its edges.
_CONTEXT = 30.0
_FEWEST_TIMES = 3
# No body changes its transit time by more than this, in ms.
_LARGEST_TRANSIT_CHANGE = 300.0

Span = tuple[float, float]


@keyword_fields
class AutonomicSettings(Settings):
    strict: bool = False
    invert: bool | None = None
    mains: float = MAINS
    transit_limits: tuple[float, float] = TRANSIT_LIMITS

    def _chosen(self, entry: Entry) -> list[str] | None:
        names = super()._chosen(entry)
        return names if names is None else checked_columns(names, _COLUMNS)

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        flag("strict", self.strict)
        polarity(self.invert)
        checked_limits(self.transit_limits)
        _core.Plan.heart(
            ("hrv", None), HEARTS["ecg"].least_rate, real("mains", self.mains), None, None
        )
        return []  # It is measured in Python, from several signals, so these calls only check.


AUTONOMIC = entry_of("autonomic", AutonomicSettings, features=_FEATURES)


def autonomic(
    recording: Recording | Mapping[str, Signal],
    *,
    baseline: Span,
    state: Span,
    features: Names | None = None,
    strict: bool = AutonomicSettings.strict,
    invert: bool | None = AutonomicSettings.invert,
    mains: float = AutonomicSettings.mains,
    transit_limits: tuple[float, float] = AutonomicSettings.transit_limits,
    nan_policy: NanPolicy = "raise",
) -> Floats:
    """Extract nine autonomic measures in a baseline and in a state, and their differences.

    A signal that is absent, and an ECG or PPG whose beats are not alike, gives NaN for its
    measures. Without an ECG, the heart's measures come from the pulse, and a warning says so.
    ``describe("autonomic")`` defines them.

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
    names = FeatureSet(AUTONOMIC, settings).at(1.0).columns(0)
    one_of("nan_policy", nan_policy, ("raise", "propagate"))
    signals, spans = by_kind(recording), [_span("baseline", baseline), _span("state", state)]
    if "ppg" in signals:
        settings = replace(settings, invert=is_inverted(signals["ppg"], invert))
    heart = heart_source(signals)
    sides = np.array([measure(signals, heart, span, settings, nan_policy)[0] for span in spans])
    for note in source_notes(heart, names):
        warn(UserWarning(note))
    return compared(sides, np.diff(spans).ravel(), names, strict)


def heart_source(signals: Mapping[str, Signal]) -> str | None:
    """Give the kind of signal that the heart's measures come from, in every window alike."""
    return next((kind for kind in ("ecg", "ppg") if kind in signals), None)


def source_notes(heart: str | None, names: list[str]) -> list[str]:
    """Say so, if any of the named columns comes from the pulse in place of an ECG."""
    applies = heart == "ppg" and any(name[2:] in _OF_THE_HEART for name in names)
    return [f"there is no ECG, so {', '.join(_OF_THE_HEART)} come from the pulse"] * applies


def compared(sides: Floats, seconds: Floats, names: list[str], strict: bool) -> Floats:
    """Give the named columns, from what `measure` gave for a baseline and a state this long."""
    wanted = [name if any(own[2:] == name for own in names) else "" for name in _NAMES]
    warn_of_short_spectra(sides, wanted, seconds, strict)
    baseline, state = sides = sides.copy()
    # The longer time had to prove its pairing, so the shorter is to an earlier beat's pulse.
    times = sides[:, _NAMES.index("ptt")]
    times[times < times.max() - _LARGEST_TRANSIT_CHANGE] = np.nan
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
    for kind, unit in UNITS.items():
        if kind in signals and standard_spelling(signals[kind].unit) not in (unit, ""):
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


def _transit_times(ecg: _Stretch, ppg: _Stretch, settings: AutonomicSettings) -> Floats:
    """Give the times of the window's beats. Those around it help to tell which pulse is whose."""

    def paired(judge: bool) -> Floats:
        beats = marks_of(ecg.values, ecg.fs, settings.mains, None, judge)
        feet = marks_of(ppg.values, ppg.fs, None, settings.invert, judge)
        times = delays(ecg.start + beats, ppg.start + feet, *settings.transit_limits)
        return times[ecg.holds(beats)]

    # Judging them takes time, and matters only if noise around the window spoils the pairing.
    times = paired(judge=False)
    return times if np.isfinite(times).sum() > len(times) / 2 else paired(judge=True)


def measure(
    signals: Mapping[str, Signal],
    heart: str | None,
    span: Span,
    settings: AutonomicSettings,
    nan_policy: NanPolicy = "propagate",
) -> tuple[Floats, dict[str, str]]:
    """Give a window's nine measures and its number of responses, and why any beats gave none."""
    found = {kind: _stretch(kind, signal, span, nan_policy) for kind, signal in signals.items()}
    row, verdicts, beating = dict.fromkeys([*_NAMES, "scr_count"], np.nan), {}, {}
    for kind in HEARTS:
        if not (own := found.get(kind)):
            continue
        names = [
            "rr_rejected",
            *_OF_THE_HEART * (kind == heart),
            *["pulse_amplitude"] * (kind == "ppg"),
        ]
        values = heart_rows(
            own.values,
            own.fs,
            kind,
            names,
            invert=settings.invert,
            mains=settings.mains,
            within=own.within,
        )
        named = dict(zip(names, values.tolist(), strict=True))
        if reasons := [VERDICTS[name] for name in VERDICTS if np.isnan(named.get(name, 0))]:
            verdicts[kind] = reasons[0]
        if not np.isnan(named.pop("rr_rejected")):
            beating[kind] = own
            row["bvp"] = named.pop("pulse_amplitude", row["bvp"])
            row.update(named)
    chosen = settings._chosen(AUTONOMIC)
    if len(beating) == 2 and any(name[2:] == "ptt" for name in chosen or _COLUMNS):
        times = _transit_times(beating["ecg"], beating["ppg"], settings)
        if np.isfinite(times).sum() >= _FEWEST_TIMES:
            row["ptt"] = np.nanmedian(times)
        elif len(times) >= _FEWEST_TIMES:
            verdicts.setdefault("ppg", "unpaired")
    if eda := found.get("eda"):
        responses = scr_peaks(eda.values, fs=eda.fs, n_jobs=1)
        sizes = responses["amplitude"][eda.holds(responses["peak"])]
        row.update(scl=_level(eda), scr=sizes.mean() if len(sizes) else 0, scr_count=len(sizes))
    if temp := found.get("temp"):
        row["skt"] = temp.mean()
    return np.array(list(row.values()), np.float64), verdicts
