"""Pictures of signals, with what painfeat finds in them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.metadata import rate_of
from .._features.beats import HEARTS, beats_of
from .._features.eda import FEWEST_SAMPLES, HcfSettings, ScrMethod, decompose, is_eda, scr_peaks
from .._features.processor import MAINS, SignalProcessor
from .._features.quality import USABLE
from .._features.scr import event_times
from .._signal.cut import Windows, sliding
from .._signal.recording import Signal, true_runs
from .._util.docstrings import documented
from .._util.parameters import finite, one_of, positive
from .._util.types import Floats, Mask
from ._axes import SHARED, as_label, new_panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A longer line is drawn by its extremes in this many stretches, which looks the same.
_STRETCHES = 4000
# More labels of events would cover each other.
_MOST_LABELS = 60


class _TimeRange(NamedTuple):
    """The part of a signal that a picture shows."""

    #: The time of every sample, and which of them are shown.
    time: Floats
    shown: slice
    #: The times of the first and the last sample that is shown.
    first: float
    last: float

    def holds(self, times: Floats) -> Mask:
        return (times >= self.first) & (times <= self.last)

    def line(self, values: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
        """Give the times and the heights of the line that shows a series."""
        time = self.time[self.shown]
        values = values[self.shown]
        if len(values) < 10 * _STRETCHES:
            return time, values
        firsts = np.arange(0, len(values), len(values) // _STRETCHES)
        extremes = np.c_[np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)]
        return np.repeat(time[firsts], 2), extremes.ravel()

    def clipped(self, spans: Floats) -> Floats:
        """Give what is shown of each span, which is a row with a start and an end."""
        spans = np.clip(spans, self.first, self.last)
        return spans[spans[:, 0] < spans[:, 1]]


@documented(SHARED)
def eda(
    x: ArrayLike | Signal | Windows,
    *,
    fs: float | None = None,
    start: float | None = None,
    end: float | None = None,
    events: ArrayLike | None = None,
    method: ScrMethod | None = None,
    min_amplitude: float = HcfSettings.min_amplitude,
) -> Figure:
    """Draw EDA with its tonic part, artefacts, events and responses, above its phasic part.

    Parameters
    ----------
    x : array-like of shape (n,), Signal or Windows
        EDA in µS. A whole signal shows the responses that the set ``scr`` counts. Windows show
        those that ``hcf`` counts: each usable window is repaired, and searched on its own.
    events : array-like, optional
        Times in seconds, or a recording's ``events``, whose labels are then shown too.
    method : {"slope", "threshold"}, optional
        The detector; see `scr_peaks`. The default is that of the set: ``"slope"`` for a whole
        signal, and ``"threshold"`` for Windows.
    min_amplitude : float
        The smallest response to show, in µS.
    """
    fs = rate_of(x, fs)
    signal = replace(_as_signal(x.signal if isinstance(x, Windows) else x, fs), name="EDA")
    if not is_eda(signal):
        raise ValueError(f"EDA must be in µS, but it is in {signal.unit}")
    view = _time_range(signal, start, end)
    windows = x if isinstance(x, Windows) else None
    figure = _draw_eda(SignalProcessor(signal), view, windows, method, min_amplitude)
    return _finished(figure, view, events)


def _draw_eda(
    processor: SignalProcessor,
    view: _TimeRange,
    windows: Windows | None = None,
    method: ScrMethod | None = None,
    min_amplitude: float = HcfSettings.min_amplitude,
) -> Figure:
    signal = processor.signal
    fs = signal.fs
    values = np.asarray(signal.values, np.float64)
    stretches = signal.stretches(FEWEST_SAMPLES)
    samples = [stretch.values for stretch in stretches]
    starts = np.array([stretch.start for stretch in stretches])
    tonic, phasic = np.full((2, len(values)), np.nan)
    firsts = np.rint((starts - signal.start) * fs).astype(np.int64)
    for first, slow, fast in zip(firsts, *decompose(samples, fs=fs), strict=True):
        tonic[first : first + len(slow)] = slow
        phasic[first : first + len(fast)] = fast

    if windows is not None:
        if windows.length < FEWEST_SAMPLES:
            raise ValueError(
                f"a window has {windows.length} samples, but a detector needs {FEWEST_SAMPLES}"
            )
        repaired = processor.room_for_samples(len(windows), windows.length)
        qualities = processor.rows(windows.first, windows.length, samples=repaired).quality
        is_usable = np.isin(qualities, USABLE)
        samples = list(repaired[is_usable])
        starts = windows.start_s[is_usable]
    method = method or ("slope" if windows is None else HcfSettings.scr_method)
    is_repaired = windows is not None
    responses = scr_peaks(
        samples, fs=fs, method=method, min_amplitude=min_amplitude, keep_artefacts=is_repaired
    )

    figure, (above, below) = new_panels(2)
    above.plot(*view.line(values), linewidth=1, label="EDA")
    above.plot(*view.line(tonic), linewidth=1.5, label="tonic")
    below.axhline(0, color="0.8", linewidth=0.8)
    below.plot(*view.line(phasic), linewidth=1, label="phasic")
    for name, marker, color in [("onset", "^", "C2"), ("peak", "v", "C3")]:
        times = starts[responses["window"]] + responses[name]
        times = times[view.holds(times)]
        for axes, series in [(above, values), (below, phasic)]:
            heights = np.interp(times, view.time, series)
            axes.plot(times, heights, marker, color=color, markersize=5, label=f"response {name}")
    is_artefact = np.zeros(len(values), bool)
    for artefact in processor.survey.artefacts:
        is_artefact[slice(*artefact)] = True
    runs = np.array(true_runs(is_artefact[view.shown] & np.isfinite(values[view.shown])))
    _shade(figure, view.first + (runs - 0.5) / fs, "artefact", "C3")
    if windows is not None:
        _shade(figure, view.clipped(starts[:, None] + [0, windows.length / fs]), "window", "0.6")
    above.set(ylabel="EDA (µS)")
    below.set(xlabel=f"Time (s); responses by the {method} detector", ylabel="Phasic part (µS)")
    return figure


def _time_range(signal: Signal, start: float | None, end: float | None) -> _TimeRange:
    time = signal.start + np.arange(len(signal.values), dtype=np.float64) / signal.fs
    first = 0 if start is None else int(np.searchsorted(time, finite("start", start)))
    after = len(time) if end is None else int(np.searchsorted(time, finite("end", end), "right"))
    if first >= after:
        raise ValueError(
            f"start and end hold no sample: the signal runs from {time[0]:g} to {time[-1]:g} s"
        )
    return _TimeRange(time, slice(first, after), time[first], time[after - 1])


def _shade(figure: Figure, spans: Floats, label: str, color: str) -> None:
    if not len(spans):
        return
    bars = [(start, end - start) for start, end in spans]
    style: dict[str, Any] = {"color": color, "alpha": 0.2, "label": label, "linewidth": 0.5}
    for axes in figure.axes:
        axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), **style)


def _draw_events(figure: Figure, events: NDArray[Any], view: _TimeRange) -> None:
    times = event_times(events)
    shown = view.holds(times)
    for axes in figure.axes:
        place = axes.get_xaxis_transform()
        axes.vlines(times[shown], 0, 1, "0.3", "dashed", label="event", transform=place, lw=0.8)
    if events.dtype.names and shown.sum() <= _MOST_LABELS:
        for time, label in events[shown][["time", "label"]]:  # They go in the lowest panel.
            axes.text(time, 1, as_label(label), transform=place, rotation=90, ha="right", va="top")


@documented(SHARED)
def beats(
    x: ArrayLike | Signal,
    *,
    fs: float | None = None,
    kind: Literal["ecg", "ppg"] | None = None,
    invert: bool | None = None,
    mains: float = MAINS,
    start: float | None = None,
    end: float | None = None,
) -> Figure:
    """Draw an ECG with its R peaks, or a PPG with its pulses, above the intervals between them.

    The beats are those that ``painfeat beats`` lists without acceleration. The others are grey.

    Parameters
    ----------
    x : array-like of shape (n,), or Signal
        In any unit. Each stretch between gaps is analysed on its own.
    kind : {"ecg", "ppg"}, optional
        The default is ``"ppg"`` for a Signal of that kind, and else ``"ecg"``.
    invert : bool, optional
        Whether a PPG's pulses point downwards. By default the signal tells.
    mains : float
        The frequency of an ECG's hum, in Hz.
    """
    signal = _as_signal(x, fs)
    usual_kind = "ppg" if signal.kind == "ppg" else "ecg"
    heart_kind = one_of("kind", kind or usual_kind, ("ecg", "ppg"))
    processor = SignalProcessor(signal, kind=heart_kind, invert=invert, mains=mains)
    view = _time_range(signal, start, end)
    return _finished(_draw_beats(processor, heart_kind, view), view)


def _draw_beats(processor: SignalProcessor, kind: str, view: _TimeRange) -> Figure:
    signal = processor.signal
    all_beats = beats_of(processor)
    trusted = all_beats.trusted()
    if kind == "ecg":
        marks = [("R peak", trusted.peaks, "oC3")]
    else:
        marks = [("peak", trusted.peaks, "vC3"), ("foot", trusted.marks, "^C2")]
    if not all_beats.is_trusted.all():
        marks.append(("unusable", all_beats.peaks[~all_beats.is_trusted], "xC7"))

    figure, (above, below) = new_panels(2)
    above.plot(*view.line(signal.values), linewidth=1, label=kind.upper())
    size = 4 if view.last - view.first < 300 else 1.5
    for label, times, style in marks:
        times = times[view.holds(times)]
        above.plot(times, np.interp(times, view.time, signal.values), style, ms=size, label=label)
    ends = 1 + np.flatnonzero(view.holds(all_beats.peaks[1:]))
    below.plot(all_beats.peaks[ends], all_beats.intervals[ends], ".-C0", linewidth=1, ms=size)
    above.set(ylabel=_axis_label(kind.upper(), signal.unit))
    below.set(xlabel="Time (s)", ylabel="Interval (ms)")
    return figure


@documented(eda, beats, SHARED)
def signal(
    x: Signal,
    *,
    window: float = 10.0,
    start: float | None = None,
    end: float | None = None,
    events: ArrayLike | None = None,
    invert: bool | None = None,
    mains: float = MAINS,
) -> Figure:
    """Draw any signal as its kind deserves, and shade the windows that would get no features.

    EDA is drawn by `eda`, and an ECG or a PPG by `beats`.

    Parameters
    ----------
    x : Signal
        What to draw.
    window : float
        The windows' length in seconds.
    """
    if not isinstance(x, Signal):
        raise TypeError(f"expected a Signal, such as a recording's, got {type(x).__name__}")
    processor = SignalProcessor(_as_signal(x, None), invert=invert, mains=mains)
    view = _time_range(x, start, end)
    if is_eda(x) and x.fs >= 1 and x.stretches(FEWEST_SAMPLES):
        figure = _draw_eda(processor, view)
    elif x.kind in HEARTS and x.fs >= HEARTS[x.kind].least_rate:
        figure = _draw_beats(processor, x.kind, view)
    else:
        figure, (axes,) = new_panels(1, height=2.4)
        axes.plot(*view.line(x.values), linewidth=1)
        axes.set(xlabel="Time (s)", ylabel=_axis_label(x.name, x.unit))
    windows, qualities = judged_windows(processor, window)
    runs = np.array(true_runs(~np.isin(qualities, USABLE)), int).reshape(-1, 2)
    flagged = np.c_[windows.start_s[runs[:, 0]], windows.end_s[runs[:, 1] - 1]]
    _shade(figure, view.clipped(flagged), "flagged window", "0.35")
    return _finished(figure, view, events)


def judged_windows(processor: SignalProcessor, seconds: float) -> tuple[Windows, NDArray[Any]]:
    """Cut a signal into windows, and give their qualities. A shorter signal is one window."""
    signal = processor.signal
    windows = sliding(signal, max(min(positive("window", seconds), signal.duration), 1 / signal.fs))
    return windows, processor.rows(windows.first, windows.length).quality


def _axis_label(name: str, unit: str) -> str:
    return as_label(f"{name} ({unit})" if unit else name)


def _finished(figure: Figure, view: _TimeRange, events: ArrayLike | None = None) -> Figure:
    """Add the events, and a legend if anything has a label."""
    if events is not None and np.size(events):
        _draw_events(figure, np.atleast_1d(events), view)
    if figure.axes[0].get_legend_handles_labels()[0]:
        place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "columnspacing": 1}
        figure.axes[0].legend(ncols=7, frameon=False, handlelength=1.2, handletextpad=0.4, **place)
    return figure


def _as_signal(x: ArrayLike | Signal, fs: float | None) -> Signal:
    fs = rate_of(x, fs)
    signal = x if isinstance(x, Signal) else Signal(x, fs=fs)  # type: ignore[arg-type]
    if not len(signal.values):
        raise ValueError("the signal has no samples")
    return signal
