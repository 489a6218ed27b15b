"""BIOPAC's AcqKnowledge files, through bioread, and their export as text."""

import re
from pathlib import Path

from ..._core import cells_of, distinct, read_columns
from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from ..text.decoding import Text
from .labchart import rate_of_interval

#: How a text export starts: the time between samples, its unit, and the number of channels.
ACQKNOWLEDGE = re.compile(
    r"(?:.*\n){0,5}([\d.,]+(?:e[-+]?\d+)?) (\w+)/sample[\t,;]*\n(\d{1,4}) channels?[\t,;]*\n", re.I
)


def read_biopac(path: Path, options: ReadOptions) -> Recording:
    """Read an AcqKnowledge file."""
    bioread = require("bioread", "formats")
    with path.open("rb") as raw:
        version = raw.read(6)[2:]
    is_known = any(30 <= int.from_bytes(version, order) < 400 for order in ("little", "big"))
    if len(version) < 4 or not is_known:
        raise ValueError("it is no AcqKnowledge file: give it its true ending")
    file = bioread.read_file(str(path))
    # A slower channel has one sample for so many ticks of the file's clock.
    period = max((channel.frequency_divider for channel in file.channels), default=1)
    ticks = [len(channel.data) * channel.frequency_divider for channel in file.channels]
    kept_ticks = max(ticks, default=0)
    notes = []
    if file.is_compressed and file.graph_header.file_revision < bioread.file_revisions.V_400B:
        # Such a file scrambles what follows the last whole period of its slowest channel.
        kept_ticks = min(ticks) // period * period
        if any(
            kept_ticks // channel.frequency_divider != len(channel.data)
            for channel in file.channels
        ):
            lost = (max(ticks) - kept_ticks) / file.samples_per_second
            notes.append(f"its last {lost:.2f} s are unreliable and left out")
    signals = []
    for channel in file.channels:
        values = channel.data[: kept_ticks // channel.frequency_divider]
        fs, name = channel.samples_per_second, channel.name.strip()
        signals.append(Signal(values, fs=fs, name=name, unit=channel.units))
    marks = file.event_markers or []
    events = as_events([mark.time_index for mark in marks], [mark.text for mark in marks])
    # Its first marker is set as the recording starts.
    start_time = marks[0].date_created_utc if marks and marks[0].sample_index == 0 else None
    return Recording(standardised(signals), events, notes=tuple(notes), start_time=start_time)


def read_acqknowledge(text: Text, options: ReadOptions) -> Recording:
    """Read a text export, by the names, the units and the rate in its header."""
    header = ACQKNOWLEDGE.match(text.start)
    assert header
    fs, count = rate_of_interval(header[1], header[2]), int(header[3])
    # Each channel has a line for its name and one for its unit. Then come the columns' titles,
    # and either each channel's number of samples or the first row.
    *lines, _ = text.start[header.end() :].split("\n", 2 * count + 2)
    if len(lines) < 2 * count + 2:
        raise ValueError(f"its AcqKnowledge header ends before its {count} channels do")
    described = [line.strip(' \t,;"') for line in lines[: 2 * count]]
    units = dict(zip(distinct(described[::2]), described[1::2], strict=True))

    titles = lines[-2]
    separator = next((mark for mark in "\t;," if mark in titles), "\t")
    time_columns = len([title for title in cells_of(titles, separator) if title]) - count
    if time_columns not in (0, 1):
        raise ValueError(f"it has {count} channels, but the titles {titles.strip()!r}")
    below_titles = cells_of(lines[-1], separator)
    lengths = [cell.removesuffix(" samples") for cell in below_titles[time_columns:][:count]]
    if not all(map(str.isdecimal, lengths)) or (time_columns and below_titles[0]):
        lines.pop()  # That line is already the first row.
        lengths = []

    names, wanted = ["time"] * time_columns + list(units), options.wanted(units)
    places = [names.index(name, time_columns) for name in wanted]
    header_lines = header[0].count("\n") + len(lines)
    cells = read_columns(text, header_lines, separator, names, places, options, timed=True)
    announced = max(map(int, lengths), default=cells.rows)
    notes = cells.notes
    if cells.rows != announced:
        notes.append(f"it holds {cells.rows:,} of its {announced:,} samples")
    signals = (
        Signal(values, fs=fs, name=name, unit=units[name])
        for name, values in zip(wanted, cells.numbers, strict=True)
    )
    return Recording(standardised(signals), notes=tuple(notes))
