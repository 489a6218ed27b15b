"""BrainVision recordings, through MNE."""

import configparser
import re
from pathlib import Path

from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from ..text.decoding import Text


def read_brainvision(path: Path, options: ReadOptions) -> Recording:
    """Read the channels in the header's own units, and the markers as events."""
    header = Text.of(path, options.encoding).whole()
    if "vision" not in header[:80].casefold():
        raise ValueError("it is no BrainVision header")
    mne = require("mne", "fnirs")
    # Renaming the three files leaves their old names in the header.
    for name in re.findall(r"(?m)^(?:Data|Marker)File=(.*\S)", header):
        if not (path.parent / name).is_file():
            raise ValueError(f"it names the file {name}, which is not beside it: mend that line")
    try:
        raw = mne.io.read_raw_brainvision(path, verbose="error")
    except (configparser.Error, RuntimeError, NotImplementedError, ValueError, LookupError):
        raise ValueError("its header or its markers are damaged, or it is no time series") from None
    # MNE scales some units to SI and forgets the others, so take the header's and undo its scale.
    infos = header.partition("[Channel Infos]")[2].partition("\n[")[0].splitlines()
    fields = [line.split(",") for line in infos if line[:2] == "Ch" and "=" in line]
    stated = [own[3].strip() if len(own) > 3 and own[3].strip() else "µV" for own in fields]
    units = dict(zip(raw.ch_names, stated, strict=False))
    places = [raw.ch_names.index(name) for name in options.wanted(units)]
    signals = []
    for place, values in zip(places, raw.get_data(places, verbose="error"), strict=True):
        values /= raw.info["chs"][place]["range"]
        name = raw.ch_names[place]
        signals.append(Signal(values, fs=raw.info["sfreq"], name=name, unit=units[name]))

    marks = [(own["onset"], str(own["description"])) for own in raw.annotations]
    if pauses := [time for time, label in marks if label.startswith("New Segment") and time > 0]:
        # The samples go on without a gap, though the recording was paused.
        for signal in signals:
            signal.values[
                [min(round(time * signal.fs), len(signal.values) - 1) for time in pauses]
            ] = float("nan")
    notes = (f"it was paused {len(pauses)} time(s), which its times leave out",) * bool(pauses)
    marks = [
        (time, " ".join(label.partition("/")[2].split()) or label.rstrip("/"))
        for time, label in marks
        if not label.startswith("New Segment")
    ]
    events = as_events([time for time, _ in marks], [label for _, label in marks])
    # After a pause, a clock time would no longer find its sample.
    start = None if pauses else raw.info["meas_date"]
    return Recording(
        standardised(signals), events, notes=notes, start_time=start and start.replace(tzinfo=None)
    )
