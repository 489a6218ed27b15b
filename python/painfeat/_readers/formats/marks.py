"""Events from a table's column of marks."""

import numpy as np
from numpy.typing import NDArray

from ..._signal.recording import Signal, as_events
from ..._signal.triggers import changes_rarely, events_from, high_rest, settled_codes
from ..text.cells import MISSING, is_number, is_text, number_of
from ..text.rows import Runs
from .clock import Grid


def as_channel(runs: Runs, rows: int) -> NDArray[np.float64] | None:
    """Give a column's numbers, unless it holds words."""
    if any(map(is_text, set(runs.cells))):
        return None
    values = [number_of(cell) if is_number(cell) else np.nan for cell in runs.cells]
    return np.repeat(values, np.diff([*runs.starts, rows]))


def _are_codes(values: NDArray[np.float64]) -> bool:
    """Tell sparse whole numbers from a converter's counts, which flicker while they are high."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    steps = np.abs(np.diff(values))
    flickers = (steps > 0) & (steps <= 3) & (values[1:] > 20)
    is_sparse = np.count_nonzero(values > 0) < len(values) / 2 and not (values % 1).any()
    return bool(is_sparse and 4 * np.count_nonzero(flickers) <= np.count_nonzero(values > 20))


def _rests_high(values: NDArray[np.float64]) -> bool:
    """Tell a line that starts high, mostly stays so, and is pulled to 0 for each event."""
    is_high = values == values[0]
    return bool(values[0] > 0 and is_high.mean() > 0.5 and (is_high | (values == 0)).all())


def events_of(name: str, runs: Runs, rows: int, grid: Grid) -> NDArray[np.void]:
    """Give an event wherever a column turns to a value that does not stand for none.

    A column that keeps changing is a voltage, whose events are its excursions. So is a trigger
    that rests high.
    """
    is_busy = not changes_rarely(len(runs.cells), rows)
    may_rest_high = name.lower().startswith("trigger") and len(runs.cells) > 2
    values = as_channel(runs, rows) if is_busy or may_rest_high else None
    if values is not None:
        is_voltage = not _are_codes(values) if is_busy else _rests_high(values)
        if is_voltage:
            return events_from(Signal(grid.spread(values), fs=grid.fs, name=name))
    firsts, marks = np.array(runs.starts, np.intp), list(map(_label, runs.cells))
    if marks and all(mark.isdecimal() or not mark for mark in marks):
        codes = np.array([float(mark or 0) for mark in marks])
        rest = high_rest(codes, np.diff(firsts, append=rows))
        kept, firsts = settled_codes(firsts, codes, rows, grid.fs)
        marks = ["" if codes[place] == rest else marks[place] for place in kept]
    starts, labels, previous = [], [], ""
    for start, label in zip(firsts, marks, strict=True):
        # A mark that is held can be spelled in two ways, as 2 and 2.0.
        if label != previous and label.lower() not in {*MISSING, "false"}:
            starts.append(start)
            labels.append(label)
        previous = label
    return as_events(grid.places(np.array(starts, np.int64)) / grid.fs, labels)


def _label(cell: str) -> str:
    """Give a cell's label. A number that is not above 0 has none."""
    if not is_number(cell):
        return cell.replace("\xa0", " ")
    number = number_of(cell)
    if not number > 0:
        return ""
    # 2.0 is the code 2, but 1.10 is not 1.1.
    return f"{number:.0f}" if number.is_integer() else cell.replace(",", ".")
