"""Pictures of signals, features and scores. They need the ``plot`` extra."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._catalogue import FAMILIES
from ._eda import ScrMethod, decompose, scr_peaks
from ._extras import require
from ._parameters import one_of
from .io import Signal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["eda", "feature_by_level", "scores_by_subject"]


def eda(x: ArrayLike | Signal, *, fs: float | None = None, method: ScrMethod = "slope") -> "Figure":
    """Draw EDA with its tonic part and its responses, above its phasic part.

    Parameters
    ----------
    x : array-like of shape (n,), or Signal
        EDA in µS. Each stretch between gaps is analysed on its own.
    fs : float, optional
        The sampling rate in Hz, which a Signal has itself.
    method : {"slope", "threshold"}
        The detector; see `scr_peaks`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    signal = _as_signal(x, fs)
    if signal.unit not in ("µS", ""):
        raise ValueError(f"EDA must be in µS, but {signal.name!r} is in {signal.unit}")
    values = np.asarray(signal.values, np.float64)
    time = signal.start + np.arange(len(values)) / signal.fs
    tonic, phasic = np.full((2, len(values)), np.nan)
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False)).reshape(-1, 2)
    spans = [slice(*edge) for edge in edges if edge[1] - edge[0] >= FAMILIES["hcf"].min_samples]
    stretches = [values[span] for span in spans]
    for span, *parts in zip(spans, *decompose(stretches, fs=signal.fs), strict=True):
        tonic[span], phasic[span] = parts
    found = scr_peaks(stretches, fs=signal.fs, method=method)
    origins = time[[span.start for span in spans]][found["window"]]

    figure, (above, below) = _panels(2)
    above.plot(time, values, linewidth=1, label="EDA")
    above.plot(time, tonic, linewidth=1.5, label="tonic")
    below.axhline(0, color="0.8", linewidth=0.8)
    below.plot(time, phasic, linewidth=1, label="phasic")
    for name, marker, color in [("onset", "^", "C2"), ("peak", "v", "C3")]:
        marks = origins + found[name]
        for axes, series in [(above, values), (below, phasic)]:
            heights = np.interp(marks, time, series)
            axes.plot(marks, heights, marker, color=color, markersize=5, label=f"response {name}")
    above.set(ylabel="EDA (µS)")
    above.legend(ncols=4, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    below.set(xlabel="Time (s)", ylabel="Phasic part (µS)")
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
    units = {f.name: f.unit for f in FAMILIES["hcf"].features if f.unit != "1"}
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
    if isinstance(x, Signal) and fs not in (None, x.fs):
        raise ValueError(f"fs is {fs} Hz, but the signal has {x.fs:g} Hz")
    signal = x if isinstance(x, Signal) else Signal(x, fs=fs)  # type: ignore[arg-type]
    if not len(signal.values):
        raise ValueError("the signal has no samples")
    return signal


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
