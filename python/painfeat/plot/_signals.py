"""Pictures of signals, with what painfeat finds in them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.metadata import rate_of
from .._features.beats import HEARTS, beat_finder, beats_of
from .._features.eda import FEWEST_SAMPLES, HcfSettings, ScrMethod, decompose, is_eda, scr_peaks
from .._features.processor import MAINS, SignalProcessor
from .._features.quality import USABLE, quality
from .._features.scr import event_times
from .._signal.cut import Windows, sliding
from .._signal.recording import Signal, bounds_of
from .._util.docstrings import documented
from .._util.parameters import finite, one_of, positive
from .._util.types import Floats
from ._axes import new_panels, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A longer line is drawn by its extremes in this many stretches, which looks the same.
_STRETCHES = 4000
# More labels of events would cover each other.
_MOST_LABELS = 60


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
    fs : float, optional
        The sampling rate in Hz, which a Signal has itself.
    start, end : float, optional
        The time range to show, in seconds. The whole signal is analysed all the same.
    events : array-like, optional
        Times in seconds, or a recording's ``events``, whose labels are then shown too.
    method : {"slope", "threshold"}, optional
        The detector; see `scr_peaks`. The default is that of the set: ``"slope"`` for a whole
        signal, and ``"threshold"`` for Windows.
    min_amplitude : float
        The smallest response to show, in µS.

    Returns
    -------
    matplotlib.figure.Figure
    """
    fs = rate_of(x, fs)
    signal = replace(_as_signal(x.signal if isinstance(x, Windows) else x, fs), name="EDA")
    if not is_eda(signal):
        raise ValueError(f"EDA must be in µS, but it is in {signal.unit}")
    values, time = np.asarray(signal.values, np.float64), _times(signal)
    shown = _within(time, start, end)
    stretches = signal.stretches(FEWEST_SAMPLES)
    samples, starts = [s.values for s in stretches], np.array([s.start for s in stretches])
    tonic, phasic = np.full((2, len(values)), np.nan)
    firsts = np.rint((starts - signal.start) * fs).astype(int)
    for first, slow, fast in zip(firsts, *decompose(samples, fs=fs), strict=True):
        tonic[first : first + len(slow)], phasic[first : first + len(slow)] = slow, fast

    processor = SignalProcessor(signal)
    if is_cut := isinstance(x, Windows):
        if x.length < FEWEST_SAMPLES:
            raise ValueError(
                f"a window has {x.length} samples, but a detector needs {FEWEST_SAMPLES}"
            )
        repaired = processor.room_for_samples(len(x), x.length)
        is_usable = np.isin(processor.rows(x.first, x.length, samples=repaired).quality, USABLE)
        samples, starts = list(repaired[is_usable]), x.start_s[is_usable]
    method = method or (HcfSettings.scr_method if is_cut else "slope")
    found = scr_peaks(
        samples, fs=fs, method=method, min_amplitude=min_amplitude, keep_artefacts=is_cut
    )

    figure, (above, below) = new_panels(2)
    first, last = time[shown][[0, -1]]
    above.plot(*_line(time[shown], values[shown]), linewidth=1, label="EDA")
    above.plot(*_line(time[shown], tonic[shown]), linewidth=1.5, label="tonic")
    below.axhline(0, color="0.8", linewidth=0.8)
    below.plot(*_line(time[shown], phasic[shown]), linewidth=1, label="phasic")
    for name, marker, color in [("onset", "^", "C2"), ("peak", "v", "C3")]:
        marks = starts[found["window"]] + found[name]
        marks = marks[(marks >= first) & (marks <= last)]
        for axes, series in [(above, values), (below, phasic)]:
            heights = np.interp(marks, time, series)
            axes.plot(marks, heights, marker, color=color, markersize=5, label=f"response {name}")
    marked = np.zeros(len(values), bool)
    for artefact in processor.survey.artefacts:
        marked[slice(*artefact)] = True
    bounds = first + (np.array(bounds_of(marked[shown] & np.isfinite(values[shown]))) - 0.5) / fs
    _shade([above, below], bounds, "artefact", "C3")
    if isinstance(x, Windows):
        bounds = np.clip(starts[:, None] + [0, x.length / fs], first, last)
        _shade([above, below], bounds[bounds[:, 0] < bounds[:, 1]], "window", "0.6")
    if events is not None:
        _draw_events([above, below], np.atleast_1d(events), first, last)
    above.set(ylabel="EDA (µS)")
    _legend(above)
    below.set(xlabel=f"Time (s); responses by the {method} detector", ylabel="Phasic part (µS)")
    return figure


def _within(time: Floats, start: float | None, end: float | None) -> slice:
    first = 0 if start is None else int(np.searchsorted(time, finite("start", start)))
    after = len(time) if end is None else int(np.searchsorted(time, finite("end", end), "right"))
    if first >= after:
        raise ValueError(
            f"start and end hold no sample: the signal runs from {time[0]:g} to {time[-1]:g} s"
        )
    return slice(first, after)


def _shade(panels: list[Axes], bounds: Floats, label: str, color: str) -> None:
    bars = [(first, last - first) for first, last in bounds]
    for axes in panels if bars else []:
        style: dict[str, Any] = {"color": color, "alpha": 0.2, "label": label, "linewidth": 0.5}
        axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), **style)


def _draw_events(panels: list[Axes], events: NDArray[Any], first: float, last: float) -> None:
    times = event_times(events)
    shown = (times >= first) & (times <= last)
    for axes in panels:
        place = axes.get_xaxis_transform()
        axes.vlines(times[shown], 0, 1, "0.3", "dashed", label="event", transform=place, lw=0.8)
    has_labels = events.dtype.names and shown.sum() <= _MOST_LABELS
    for time, label in events[shown][["time", "label"]] if has_labels else []:
        axes.text(time, 1, plain(label), transform=place, rotation=90, ha="right", va="top")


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

    The beats are those that ``painfeat beats`` lists. Those that it leaves out are grey.

    Parameters
    ----------
    x : array-like of shape (n,), or Signal
        In any unit. Each stretch between gaps is analysed on its own.
    fs : float, optional
        The sampling rate in Hz, which a Signal has itself.
    kind : {"ecg", "ppg"}, optional
        The default is ``"ppg"`` for a Signal of that kind, and else ``"ecg"``.
    invert : bool, optional
        Whether a PPG's pulses point downwards. By default the signal tells.
    mains : float
        The frequency of an ECG's hum, in Hz.
    start, end : float, optional
        The time range to show, in seconds. The whole signal is analysed all the same.

    Returns
    -------
    matplotlib.figure.Figure
    """
    signal = _as_signal(x, fs)
    is_ecg = (
        one_of("kind", kind or ("ppg" if signal.kind == "ppg" else "ecg"), ("ecg", "ppg")) == "ecg"
    )
    found = beats_of(beat_finder(signal, "ecg" if is_ecg else "ppg", invert, mains))
    trusted, others = found.trusted(), found.peaks[~found.is_trusted]

    figure, (above, below) = new_panels(2)
    time, name = _times(signal), "ECG" if is_ecg else "PPG"
    shown = _within(time, start, end)
    first, last = time[shown][[0, -1]]
    above.plot(*_line(time[shown], signal.values[shown]), linewidth=1, label=name)
    marks = [("R peak", trusted.peaks, "oC3")]
    if not is_ecg:
        marks = [("peak", trusted.peaks, "vC3"), ("foot", trusted.marks, "^C2")]
    for label, at, style in marks + [("unusable", others, "xC7")] * bool(len(others)):
        at = at[(at >= first) & (at <= last)]
        size = 4 if last - first < 300 else 1.5
        above.plot(at, np.interp(at, time, signal.values), style, markersize=size, label=label)
    ends = 1 + np.flatnonzero((found.peaks[1:] >= first) & (found.peaks[1:] <= last))
    below.plot(found.peaks[ends], found.intervals[ends], ".-", color="C0", linewidth=1, ms=size)
    above.set(ylabel=name + f" ({plain(signal.unit)})" * bool(signal.unit))
    _legend(above)
    below.set(xlabel="Time (s)", ylabel="Interval (ms)")
    return figure


@documented(eda, beats)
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

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not isinstance(x, Signal):
        raise TypeError(f"expected a Signal, such as a recording's, got {type(x).__name__}")
    time = _times(_as_signal(x, None))
    first, last = time[shown := _within(time, start, end)][[0, -1]]
    if is_eda(x) and x.fs >= 1 and x.stretches(FEWEST_SAMPLES):
        figure = eda(x, start=start, end=end)
    elif x.kind in HEARTS and x.fs >= HEARTS[x.kind].least_rate:
        figure = beats(x, invert=invert, mains=mains, start=start, end=end)
    else:
        figure, (axes,) = new_panels(1, height=2.4)
        axes.plot(*_line(time[shown], x.values[shown]), linewidth=1)
        axes.set(xlabel="Time (s)", ylabel=plain(x.name + f" ({x.unit})" * bool(x.unit)))
    windows = sliding(x, max(min(positive("window", window), x.duration), 1 / x.fs))
    is_rejected = ~np.isin(quality(windows, mains=mains, invert=invert), USABLE)
    runs = np.array(bounds_of(is_rejected), int).reshape(-1, 2)
    bounds = np.clip(np.c_[windows.start_s[runs[:, 0]], windows.end_s[runs[:, 1] - 1]], first, last)
    _shade(figure.axes, bounds[bounds[:, 0] < bounds[:, 1]], "rejected window", "0.35")
    if events is not None and np.size(events):
        _draw_events(figure.axes, np.atleast_1d(events), first, last)
    if figure.axes[0].get_legend_handles_labels()[0]:
        _legend(figure.axes[0])
    return figure


def _legend(axes: Axes) -> None:
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "columnspacing": 1}
    axes.legend(ncols=7, frameon=False, handlelength=1.2, handletextpad=0.4, **place)


def _line(time: Floats, values: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    if len(values) < 10 * _STRETCHES:
        return time, values
    firsts = np.arange(0, len(values), len(values) // _STRETCHES)
    extremes = np.c_[np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)]
    return np.repeat(time[firsts], 2), extremes.ravel()


def _as_signal(x: ArrayLike | Signal, fs: float | None) -> Signal:
    fs = rate_of(x, fs)
    signal = x if isinstance(x, Signal) else Signal(x, fs=fs)  # type: ignore[arg-type]
    if not len(signal.values):
        raise ValueError("the signal has no samples")
    return signal


def _times(signal: Signal) -> Floats:
    return signal.start + np.arange(len(signal.values), dtype=np.float64) / signal.fs
