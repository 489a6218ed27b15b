"""BrainVision recordings, through MNE."""

import configparser
import re
from itertools import product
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
    units = dict(zip(raw.ch_names, _units(header), strict=False))
    places = [raw.ch_names.index(name) for name in options.wanted(units)]
    signals = []
    for place, values in zip(places, raw.get_data(places, verbose="error"), strict=True):
        values /= raw.info["chs"][place]["range"]
        name = raw.ch_names[place]
        signals.append(Signal(values, fs=raw.info["sfreq"], name=name, unit=units[name]))

    times, labels, pauses = [], [], []
    for annotation in raw.annotations:
        time, label = annotation["onset"], str(annotation["description"])
        if not label.startswith("New Segment"):
            times.append(time)
            # MNE puts the marker's type first, as in "Stimulus/S  1".
            labels.append(" ".join(label.partition("/")[2].split()) or label.rstrip("/"))
        elif time > 0:
            pauses.append(time)
    notes, start_time = [], None
    if pauses:
        # The samples go on without a gap, so a NaN marks each pause. There is no start time, as
        # after a pause a clock time would no longer find its sample.
        for signal, time in product(signals, pauses):
            signal.values[min(round(time * signal.fs), len(signal.values) - 1)] = float("nan")
        notes.append(f"it was paused {len(pauses)} time(s), which its times leave out")
    elif raw.info["meas_date"]:
        start_time = raw.info["meas_date"].replace(tzinfo=None)
    events = as_events(times, labels)
    return Recording(standardised(signals), events, notes=tuple(notes), start_time=start_time)


def _units(header: str) -> list[str]:
    """Give each channel's unit. It is the fourth field of its line, and µV by default."""
    lines = header.partition("[Channel Infos]")[2].partition("\n[")[0].splitlines()
    channels = [line.split(",") for line in lines if line.startswith("Ch") and "=" in line]
    return ["".join(fields[3:4]).strip() or "µV" for fields in channels]
