"""What all pictures share."""

import math
from typing import TYPE_CHECKING

from .._util.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: What the pictures' docstrings share.
SHARED = """
Parameters
----------
fs : float, optional
    The sampling rate in Hz, which a Signal has itself.
start, end : float, optional
    The time range to show, in seconds. The whole signal is analysed all the same.
ax : matplotlib.axes.Axes, optional
    Where to draw.

Returns
-------
matplotlib.figure.Figure
"""


def new_panels(
    count: int, width: float = 9, height: float | None = None
) -> tuple["Figure", list["Axes"]]:
    """Give a figure of panels above each other, which share their x axis."""
    pyplot = require("matplotlib.pyplot", "plot")
    size = (width, height or 3 + count)
    figure, grid = pyplot.subplots(
        count, sharex=True, squeeze=False, figsize=size, layout="constrained"
    )
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, list(grid.flat)


def small_panels(count: int, room_below: float) -> tuple["Figure", list["Axes"]]:
    """Give a figure of panels in rows of six, with so many more inches for their tick labels."""
    rows, gap = math.ceil(count / 6), 0.8 + room_below
    height = rows * (1.2 + gap)
    # Fixed margins save most of the time that so many panels would take.
    figure = require("matplotlib.pyplot", "plot").figure(figsize=(12, height))
    margins = {"top": 1 - 0.5 / height, "bottom": (gap - 0.5) / height, "hspace": gap / 1.2}
    grid = figure.add_gridspec(rows, 6, left=0.05, right=0.98, wspace=0.45, **margins)
    for place in range(count):
        axes = figure.add_subplot(grid[place])
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        axes.ticklabel_format(axis="y", scilimits=(-3, 4))
        axes.yaxis.offsetText.set_size(8)
        axes.locator_params(axis="y", nbins=3)
    return figure, figure.axes


def one_panel(ax: "Axes | None", width: float = 6) -> tuple["Figure", "Axes"]:
    """Give the user's panel, or a new one."""
    if ax is not None and (figure := ax.get_figure(root=True)):
        return figure, ax
    figure, (axes,) = new_panels(1, width)
    return figure, axes


def as_label(label: object) -> str:
    """Keep matplotlib from reading users' text as mathematics."""
    return f"{label:g}" if isinstance(label, float) else str(label).replace("$", r"\$")
