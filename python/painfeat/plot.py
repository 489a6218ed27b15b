"""Pictures of signals, features and scores. They need the ``plot`` extra."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._engine.catalogue import FAMILIES
from ._engine.metadata import rate_of
from ._features.beats import beats_of
from ._features.eda import HcfSettings, ScrMethod, decompose, scr_peaks
from ._features.quality import USABLE, quality, repair
from ._features.repair import Repair, is_eda
from ._features.scr import event_times
from ._features.sets import SETS
from ._signal.cut import Windows
from ._signal.recording import Signal, bounds_of
from ._util.extras import require
from ._util.parameters import finite, one_of
from ._util.types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["beats", "eda", "feature_by_level", "scores_by_subject"]


def eda(
    x: ArrayLike | Signal | Windows,
    *,
    fs: float | None = None,
    start: float | None = None,
    end: float | None = None,
    events: ArrayLike | None = None,
    method: ScrMethod | None = None,
    min_amplitude: float = HcfSettings.min_amplitude,
) -> "Figure":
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
    stretches = signal.stretches(FAMILIES["hcf"].min_samples)
    samples, starts = [s.values for s in stretches], np.array([s.start for s in stretches])
    tonic, phasic = np.full((2, len(values)), np.nan)
    firsts = np.rint((starts - signal.start) * fs).astype(int)
    for first, slow, fast in zip(firsts, *decompose(samples, fs=fs), strict=True):
        tonic[first : first + len(slow)], phasic[first : first + len(slow)] = slow, fast

    if is_cut := isinstance(x, Windows):
        if x.length < (fewest := FAMILIES["hcf"].min_samples):
            raise ValueError(f"a window has {x.length} samples, but a detector needs {fewest}")
        windows = replace(x, signal=signal)
        windows = windows[np.isin(quality(windows), USABLE)]
        samples, starts = list(repair(windows)), windows.start_s
    method = method or (HcfSettings.scr_method if is_cut else "slope")
    found = scr_peaks(
        samples, fs=fs, method=method, min_amplitude=min_amplitude, keep_artefacts=is_cut
    )

    figure, (above, below) = _panels(2)
    first, last = time[shown][[0, -1]]
    above.plot(time[shown], values[shown], linewidth=1, label="EDA")
    above.plot(time[shown], tonic[shown], linewidth=1.5, label="tonic")
    below.axhline(0, color="0.8", linewidth=0.8)
    below.plot(time[shown], phasic[shown], linewidth=1, label="phasic")
    for name, marker, color in [("onset", "^", "C2"), ("peak", "v", "C3")]:
        marks = starts[found["window"]] + found[name]
        marks = marks[(marks >= first) & (marks <= last)]
        for axes, series in [(above, values), (below, phasic)]:
            heights = np.interp(marks, time, series)
            axes.plot(marks, heights, marker, color=color, markersize=5, label=f"response {name}")
    if (artefacts := Repair(signal)).applies:
        marked = artefacts.marked[shown] & np.isfinite(values[shown])
        bounds = first + (np.array(bounds_of(marked)) - 0.5) / fs
        _shade([above, below], bounds, "artefact", "C3")
    if isinstance(x, Windows):
        bounds = np.clip(starts[:, None] + [0, x.length / fs], first, last)
        _shade([above, below], bounds[bounds[:, 0] < bounds[:, 1]], "window", "0.6")
    if events is not None:
        _draw_events([above, below], np.atleast_1d(events), first, last)
    above.set(ylabel="EDA (µS)")
    above.legend(ncols=7, frameon=False, loc="lower left", bbox_to_anchor=(0, 1), columnspacing=1)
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


def _shade(panels: list["Axes"], bounds: Floats, label: str, color: str) -> None:
    bars = [(first, last - first) for first, last in bounds]
    for axes in panels if bars else []:
        style: dict[str, Any] = {"color": color, "alpha": 0.2, "label": label, "linewidth": 0.5}
        axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), **style)


def _draw_events(panels: list["Axes"], events: NDArray[Any], first: float, last: float) -> None:
    times = event_times(events)
    shown = (times >= first) & (times <= last)
    for axes in panels:
        place = axes.get_xaxis_transform()
        axes.vlines(times[shown], 0, 1, "0.3", "dashed", label="event", transform=place, lw=0.8)
    for time, label in events[shown][["time", "label"]] if events.dtype.names else []:
        axes.text(time, 1, _plain(label), transform=place, rotation=90, ha="right", va="top")


def beats(
    x: ArrayLike | Signal,
    *,
    fs: float | None = None,
    kind: Literal["ecg", "ppg"] | None = None,
    invert: bool | None = None,
) -> "Figure":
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

    Returns
    -------
    matplotlib.figure.Figure
    """
    signal = _as_signal(x, fs)
    is_ecg = (
        one_of("kind", kind or ("ppg" if signal.kind == "ppg" else "ecg"), ("ecg", "ppg")) == "ecg"
    )
    found = beats_of(signal, "ecg" if is_ecg else "ppg", invert)
    trusted, others = found.trusted(), found.peaks[~found.is_trusted]

    figure, (above, below) = _panels(2)
    time, name = _times(signal), "ECG" if is_ecg else "PPG"
    above.plot(time, signal.values, linewidth=1, label=name)
    marks = [("R peak", trusted.peaks, "oC3")]
    if not is_ecg:
        marks = [("peak", trusted.peaks, "vC3"), ("foot", trusted.marks, "^C2")]
    for label, at, style in marks + [("unusable", others, "xC7")] * bool(len(others)):
        above.plot(at, np.interp(at, time, signal.values), style, markersize=4, label=label)
    below.plot(found.peaks[1:], found.intervals[1:], ".-", color="C0", linewidth=1)
    above.set(ylabel=name + f" ({_plain(signal.unit)})" * bool(signal.unit))
    above.legend(ncols=4, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    below.set(xlabel="Time (s)", ylabel="Interval (ms)")
    return figure


def feature_by_level(
    table: pd.DataFrame, feature: str, level: str = "level", *, ax: "Axes | None" = None
) -> "Figure":
    """Draw a feature's quartiles at each level, and each subject's median.

    Parameters
    ----------
    table : DataFrame
        One row for each window, as `painfeat.io.extract` gives it. ``subject`` is optional.
    feature, level : str
        The two columns.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.figure.Figure
    """
    one_of("feature", feature, list(table.columns))
    known = table.dropna(subset=[feature, one_of("level", level, list(table.columns))])
    if known.empty:
        raise ValueError(f"no window has both {feature!r} and {level!r}")
    groups = dict(list(known.groupby(level, observed=True)[feature]))
    places = range(len(groups))

    figure, axes = _one_panel(ax)
    if "subject" in known:
        medians = known.pivot_table(feature, level, "subject", "median", observed=True)
        lines = axes.plot(places, medians.to_numpy(), ".-", color="C0", alpha=0.35, linewidth=0.8)
        axes.legend(lines[:1], ["a subject's median"], frameon=False)
    boxes = [values.to_numpy(np.float64) for values in groups.values()]
    bold = {"color": "C1", "linewidth": 2}
    axes.boxplot(boxes, positions=places, whis=(5, 95), showfliers=False, medianprops=bold)
    axes.set_xticks(places, [_plain(name) for name in groups])
    units = {f.name: f.unit for f in SETS["hcf"].features if f.unit != "1"}
    unit = f" ({units[feature]})" if feature in units and set(units) <= set(table) else ""
    axes.set(xlabel=_plain(level), ylabel=_plain(feature) + unit)
    return figure


def scores_by_subject(
    scores: pd.DataFrame, metric: str | None = None, *, ax: "Axes | None" = None
) -> "Figure":
    """Draw each subject's score, in rising order, with a line at the mean.

    Parameters
    ----------
    scores : DataFrame
        As the protocols of `painfeat.evaluate` give it. Each feature set, model and level gets
        a colour of its own.
    metric : str, optional
        The default is ``accuracy``, or ``mae`` for a regression.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.figure.Figure
    """
    from .evaluate._summary import by_subject  # Only this picture waits for scikit-learn to load.

    means, conditions, metrics = by_subject(scores)
    metric = one_of("metric", metric or metrics[0], metrics)
    order = means.groupby("subject")[metric].mean().sort_values().index
    varied = [name for name in conditions if means[name].nunique() > 1] or conditions[:1]

    figure, axes = _one_panel(ax, width=max(7, 2.5 + 0.14 * len(order)))
    for keys, own in means.groupby(varied, sort=False, dropna=False):
        label = ", ".join(f"{name} {_plain(key)}" for name, key in zip(varied, keys, strict=True))
        (dots,) = axes.plot(
            order.get_indexer(pd.Index(own["subject"])), own[metric], "o", label=label
        )
        axes.axhline(own[metric].mean(), color=dots.get_color(), linestyle="--", linewidth=1)
    axes.set_xticks(range(len(order)), [_plain(name) for name in order], rotation=90, size="small")
    axes.set(xlabel="subject", ylabel=metric.replace("_", " "))
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _as_signal(x: ArrayLike | Signal, fs: float | None) -> Signal:
    fs = rate_of(x, fs)
    signal = x if isinstance(x, Signal) else Signal(x, fs=fs)  # type: ignore[arg-type]
    if not len(signal.values):
        raise ValueError("the signal has no samples")
    return signal


def _times(signal: Signal) -> Floats:
    return signal.start + np.arange(len(signal.values), dtype=np.float64) / signal.fs


def _panels(count: int, width: float = 9) -> tuple["Figure", list["Axes"]]:
    pyplot = require("matplotlib.pyplot", "plot")
    size = (width, 3 + count)
    figure, grid = pyplot.subplots(
        count, sharex=True, squeeze=False, figsize=size, layout="constrained"
    )
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, list(grid.flat)


def _one_panel(ax: "Axes | None", width: float = 6) -> tuple["Figure", "Axes"]:
    if ax is not None and (figure := ax.get_figure(root=True)):
        return figure, ax
    figure, (axes,) = _panels(1, width)
    return figure, axes


def _plain(label: object) -> str:
    """Keep matplotlib from reading users' text as mathematics."""
    return f"{label:g}" if isinstance(label, float) else str(label).replace("$", r"\$")
