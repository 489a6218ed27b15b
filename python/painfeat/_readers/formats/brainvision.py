"""BrainVision recordings, through MNE."""

import configparser
import re
from datetime import datetime
from pathlib import Path

from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from ..text.decoding import Text

_SAMPLE_BYTES = {"INT_16": 2, "INT_32": 4, "IEEE_FLOAT_32": 4}
# A marker's type, description and sample, and after two more fields a segment's date.
_MARKER = re.compile(r"(?m)^Mk\d+=([^,\n]*),([^,\n]*), *(-?\d+)(?:,.*,.*,(\d{20}))?")


def read_brainvision(path: Path, options: ReadOptions) -> Recording:
    """Read the channels in the header's own units, and the markers as events."""
    header = Text.of(path, options.encoding).whole()
    if "vision" not in header[:80].casefold():
        raise ValueError("it is no BrainVision header")
    mne = require("mne", "fnirs")
    data_file, marker_file = (_companion(path, header, key) for key in ("DataFile", "MarkerFile"))
    if not data_file:
        raise ValueError("it names no DataFile")
    try:
        # MNE knows no $b, and drops the markers that show a file to be cut short.
        files = {"data_fname": str(data_file.absolute()), "marker_fname": False}
        raw = mne.io.read_raw_brainvision(path, overrides=files, verbose="error")
    except (configparser.Error, RuntimeError, NotImplementedError, ValueError, LookupError):
        raise ValueError("its header or its markers are damaged, or it is no time series") from None
    fs, count = raw.info["sfreq"], raw.n_times
    notes = _losses(header, data_file.stat().st_size, len(raw.ch_names), count)
    # MNE scales some units to SI and forgets the others, so take the header's and undo its scale.
    units = dict(zip(raw.ch_names, _units(header), strict=False))
    places = [raw.ch_names.index(name) for name in options.wanted(units)]
    signals = []
    for place, values in zip(places, raw.get_data(places, verbose="error"), strict=True):
        values /= raw.info["chs"][place]["range"]
        name = raw.ch_names[place]
        signals.append(Signal(values, fs=fs, name=name, unit=units[name]))

    markers = _MARKER.findall(Text.of(marker_file, options.encoding).whole()) if marker_file else []
    times, labels, pauses, start_time = [], [], [], None
    kept = [marker for marker in markers if int(marker[2]) <= count + 1]
    if lost := len(markers) - len(kept):
        notes.append(f"it is cut short at {count / fs:g} s: {lost} later marker(s) are left out")
    for kind, description, position, date in kept:
        sample = max(0, int(position) - 1)
        if kind != "New Segment":
            times.append(sample / fs)
            labels.append((" ".join(description.split()) or kind).replace(r"\1", ","))
        elif sample:
            pauses.append(min(sample, count - 1))
        elif date.strip("0"):
            start_time = datetime.strptime(date, "%Y%m%d%H%M%S%f")
    if pauses:
        # The samples go on without a gap, so a NaN marks each pause. There is no start time, as
        # after a pause a clock time would no longer find its sample.
        for signal in signals:
            signal.values[pauses] = float("nan")
        notes.append(f"it was paused {len(pauses)} time(s), which its times leave out")
        start_time = None
    events = as_events(times, labels)
    return Recording(standardised(signals), events, notes=tuple(notes), start_time=start_time)


def _setting(header: str, key: str) -> str:
    match = re.search(rf"(?mi)^{key} *=(.*)", header)
    return match[1].strip() if match else ""


def _companion(path: Path, header: str, key: str) -> Path | None:
    """Give a file that the header names. ``$b`` stands for the header's file name."""
    name = _setting(header, key).replace("$b", path.stem)
    # Renaming the three files leaves their old names in the header.
    if name and not (path.parent / name).is_file():
        raise ValueError(f"it names the file {name}, which is not beside it: mend that line")
    return path.parent / name if name else None


def _losses(header: str, size: int, channels: int, count: int) -> list[str]:
    """Say what a data file of this size lacks, which holds so many whole samples."""
    stated = int(_setting(header, "DataPoints") or 0)
    if stated > count:
        loss = f"it is cut short: it holds {count:,} of its {stated:,} samples"
    elif size % (channels * _SAMPLE_BYTES.get(_setting(header, "BinaryFormat"), 0) or 1):
        loss = f"it is cut short, in the middle of sample {count + 1:,}"
    else:
        return []
    if _setting(header, "DataOrientation") == "VECTORIZED" and channels > 1:
        raise ValueError(f"{loss}, and as it stores one channel after another, the last are lost")
    return [loss]


def _units(header: str) -> list[str]:
    """Give each channel's unit. It is the fourth field of its line, and µV by default."""
    lines = header.partition("[Channel Infos]")[2].partition("\n[")[0].splitlines()
    channels = [line.split(",") for line in lines if line.startswith("Ch") and "=" in line]
    return ["".join(fields[3:4]).strip() or "µV" for fields in channels]
