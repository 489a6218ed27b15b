"""Events from a table's column of marks."""

import numpy as np
from numpy.typing import NDArray

from ..._signal.recording import Signal, as_events
from ..._signal.triggers import changes_rarely, events_from
from ..text.cells import MISSING, is_number, is_text, number_of
from ..text.rows import Runs
from .clock import Grid


def as_channel(runs: Runs, rows: int) -> NDArray[np.float64] | None:
    """Give a column's numbers, unless it holds words."""
    if any(map(is_text, set(runs.cells))):
        return None
    values = [number_of(cell) if is_number(cell) else np.nan for cell in runs.cells]
    return np.repeat(values, np.diff([*runs.starts, rows]))


def events_of(name: str, runs: Runs, rows: int, grid: Grid) -> NDArray[np.void]:
    """Give an event wherever a column turns to a value that does not stand for none.

    A column that keeps changing is a voltage, whose events are its excursions.
    """
    if not changes_rarely(len(runs.cells), rows) and (values := as_channel(runs, rows)) is not None:
        is_sparse = np.count_nonzero(values > 0) < rows / 2 and not (values % 1 > 0).any()
        if not is_sparse:
            return events_from(Signal(grid.spread(values), fs=grid.fs, name=name))
    starts, labels = [], []
    for start, cell in zip(*runs, strict=True):
        label = cell
        if is_number(cell):
            # 2.0 is the code 2, but 1.10 is not 1.1.
            number = number_of(cell)
            label = (
                ""
                if not number > 0
                else f"{number:.0f}"
                if number.is_integer()
                else cell.replace(",", ".")
            )
        if label.lower() not in {*MISSING, "false"}:
            starts.append(start)
            labels.append(label)
    return as_events(grid.places(np.array(starts, np.int64)) / grid.fs, labels)
