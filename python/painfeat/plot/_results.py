"""Pictures of features and scores."""

from collections.abc import Iterator
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._features.sets import SETS, USUAL_SET
from .._model.outputs import label_text
from .._util.docstrings import documented
from .._util.parameters import count, one_of
from ..evaluate._scores import conditions_of, confusion as confusion_matrix, grouped, metrics_of
from ..evaluate._summary import by_subject, chosen_metric, summary
from ._axes import SHARED, as_label, one_panel, small_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@documented(SHARED)
def feature_by_level(
    table: pd.DataFrame, feature: str, level: str = "level", *, ax: "Axes | None" = None
) -> "Figure":
    """Draw a feature's quartiles at each level, and each subject's median.

    The whiskers reach the 5th and the 95th percentile.

    Parameters
    ----------
    table : DataFrame
        One row for each window, as `painfeat.io.extract` gives it. ``subject`` is optional.
    feature, level : str
        The two columns.
    """
    one_of("feature", feature, list(table.columns))
    known = table.dropna(subset=[feature, one_of("level", level, list(table.columns))])
    if known.empty:
        raise ValueError(f"no window has both {feature!r} and {level!r}")
    groups = dict(list(known.groupby(level, observed=True)[feature]))
    places = range(len(groups))

    figure, axes = one_panel(ax)
    if "subject" in known:
        medians = known.pivot_table(feature, level, "subject", "median", observed=True)
        lines = axes.plot(places, medians.to_numpy(), ".-", color="C0", alpha=0.35, linewidth=0.8)
        axes.legend(lines[:1], ["a subject's median"], frameon=False)
    boxes = [values.to_numpy(np.float64) for values in groups.values()]
    bold = {"color": "C1", "linewidth": 2}
    axes.boxplot(boxes, positions=places, whis=(5, 95), showfliers=False, medianprops=bold)
    axes.set_xticks(places, [as_label(name) for name in groups])
    units = {column.name: column.unit for column in SETS[USUAL_SET].features if column.unit != "1"}
    unit = f" ({units[feature]})" if feature in units and set(units) <= set(table) else ""
    axes.set(xlabel=as_label(level), ylabel=as_label(feature) + unit)
    return figure


def features_by_class(
    features: pd.DataFrame, classes: "pd.Series[Any]", subjects: "pd.Series[Any]"
) -> "Figure":
    """Draw a small panel for each feature, with each subject's medians and the median of those."""
    codes, labels = pd.factorize(classes, sort=True)
    medians = features.groupby([subjects.to_numpy(), codes]).median()
    names = [label_text(label) for label in labels]
    names = [as_label(name if len(name) <= 20 else f"{name[:10]}…{name[-9:]}") for name in names]
    longest = max(map(len, names))
    is_crowded = len(names) * longest > 18
    figure, panels = small_panels(features.shape[1], 0.07 * longest if is_crowded else 0)
    for axes, name in zip(panels, features, strict=True):
        known = medians[name].dropna()
        people, places = known.index.get_level_values(0), known.index.get_level_values(1)
        # One line with gaps is much faster and smaller than one for each subject.
        gaps = 1 + np.flatnonzero(people[1:] != people[:-1])
        points = np.insert(np.c_[places, known], gaps, np.nan, axis=0)
        axes.plot(*points.T, "C0", alpha=0.45, linewidth=0.7)
        is_alone = ~people.duplicated(keep=False)
        axes.plot(places[is_alone], known[is_alone], ".C0", alpha=0.45)
        axes.plot(known.groupby(level=1).median(), "o-C1", linewidth=2, markersize=3)
        axes.set_title(as_label(fill(str(name), 22)), size=9, y=1, pad=12)
        axes.set_xticks(range(len(names)), names, rotation=90 if is_crowded else 0)
        axes.set_xlim(-0.3, len(names) - 0.7)
    return figure


@documented(SHARED)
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
        The default is ``balanced_accuracy``, or ``mae`` for a regression.
    """
    means = by_subject(scores)
    metric = chosen_metric(metric, metrics_of(means))
    order = means.groupby("subject")[metric].mean().sort_values().index
    figure, axes = one_panel(ax, width=max(9, 4.5 + 0.14 * len(order)))
    series = list(_labelled_series(means))
    for place, (label, rows) in enumerate(series):
        shift = 0.4 * ((place + 0.5) / len(series) - 0.5)  # Equal scores would hide each other.
        places = order.get_indexer(pd.Index(rows["subject"])) + shift
        (dots,) = axes.plot(places, rows[metric], "o", label=label)
        axes.axhline(rows[metric].mean(), color=dots.get_color(), linestyle="--", linewidth=1)
    axes.plot([], [], color="0.3", linestyle="--", linewidth=1, label="mean over subjects")
    axes.set_xticks(
        range(len(order)), [as_label(name) for name in order], rotation=90, size="small"
    )
    axes.set(xlabel="subject", ylabel=metric.replace("_", " "))
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


@documented(scores_by_subject, SHARED)
def scores_by_top(
    scores: pd.DataFrame, metric: str | None = None, *, ax: "Axes | None" = None
) -> "Figure":
    """Draw the mean score over subjects against the number of features that were kept.

    Parameters
    ----------
    scores : DataFrame
        As a protocol gives it with a list as `top`.
    """
    means = summary(scores)
    if "top" not in means:
        raise ValueError("scores must come from a protocol that was given top")
    metric = chosen_metric(metric, metrics_of(means))
    figure, axes = one_panel(ax, width=7)
    for label, rows in _labelled_series(means.set_index("top")):
        axes.plot(rows[metric].sort_index(), "o-", label=label)
    axes.set(xlabel="features kept", ylabel=metric.replace("_", " "), xticks=means["top"].unique())
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _labelled_series(means: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    conditions = conditions_of(means)
    varied = [name for name in conditions if means[name].nunique() > 1] or conditions[:1]
    for keys, rows in grouped(means, varied):
        yield ", ".join(f"{name} {as_label(key)}" for name, key in keys.items()), rows


@documented(SHARED)
def confusion(predictions: pd.DataFrame, *, ax: "Axes | None" = None) -> "Figure":
    """Draw what each true class was taken for, in per cent of its windows.

    Parameters
    ----------
    predictions : DataFrame
        The held-out predictions of one feature set, one model and one level.
    """
    matrix = confusion_matrix(predictions, percent=True)
    if len(matrix) != matrix.shape[1]:
        raise ValueError("predictions must be those of one feature set, one model and one level")
    figure, axes = one_panel(ax, width=4.4)
    axes.pcolormesh(matrix.to_numpy(), cmap="Blues", vmin=0, vmax=100)
    for (row, column), share in np.ndenumerate(matrix.to_numpy()):
        colour = "white" if share > 55 else "black"
        text = "" if np.isnan(share) else f"{share:.0f}"
        axes.text(column + 0.5, row + 0.5, text, color=colour, ha="center", va="center")
    middles = np.arange(len(matrix)) + 0.5
    names = [as_label(name) for name in matrix.columns]
    axes.set_xticks(middles, names, rotation=30 if max(map(len, names)) > 5 else 0)
    axes.set_yticks(middles, names)
    axes.set(xlabel="predicted (% of the row)", ylabel="true", ylim=(len(matrix), 0), aspect=1)
    return figure


@documented(SHARED)
def importance(ranked: pd.DataFrame, top: int = 10, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the most important features, with their SD over the folds.

    Parameters
    ----------
    ranked : DataFrame
        The rows of one feature set from `painfeat.evaluate.importance`.
    top : int
        How many to draw.
    """
    if "importance" not in ranked or ranked["features"].nunique() != 1:
        raise ValueError("ranked must be what evaluate.importance gives, for one feature set")
    best = ranked.nlargest(count("top", top), "importance")[::-1]
    figure, axes = one_panel(ax)
    axes.barh(range(len(best)), best["importance"], xerr=best["importance_sd"], ecolor="0.3")
    axes.set_yticks(range(len(best)), [as_label(name) for name in best["feature"]])
    axes.set(xlabel="importance, with its SD over the folds")
    return figure
