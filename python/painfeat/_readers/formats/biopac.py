"""BIOPAC's AcqKnowledge files, through bioread."""

from pathlib import Path

from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.extras import require
from ..options import ReadOptions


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
