"""What the readers of fNIRS files share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..._core import even_rate
from ..._signal import optical
from ..._signal.recording import Recording, Signal, as_events
from ..._util.types import Floats

_MM_PER_UNIT = {"um": 1e-3, "mm": 1.0, "cm": 10.0, "m": 1000.0}
#: Onsets in seconds, with their conditions.
Stimuli = list[tuple[float, str]]


def rate_of_samples(times: Floats, samples: int) -> float:
    """Give the rate of so many samples, from their times in seconds."""
    if len(times) != samples:
        raise ValueError(f"it has {samples} samples for {len(times)} times")
    return even_rate(times)


def starts_of(marks: Floats) -> list[int]:
    """Find where each mark starts. Homer makes a mark negative once it is rejected."""
    return np.flatnonzero((marks > 0) & (np.diff(marks, prepend=0) != 0)).tolist()


def pairs_of(
    sources: Floats, detectors: Floats, source_places: Floats, detector_places: Floats
) -> tuple[list[str], Floats]:
    """Give each measurement's channel and its length, from optodes that are counted from 1."""
    pairs = zip(sources, detectors, strict=True)
    names = [f"S{source:g}_D{detector:g}" for source, detector in pairs]
    if not (source_places.size and detector_places.size):
        return names, np.full(len(names), np.nan)
    offsets = numbered("source", _as_rows(source_places), sources)
    offsets -= numbered("detector", _as_rows(detector_places), detectors)
    return names, np.linalg.norm(offsets, axis=1)


def _as_rows(places: Floats) -> Floats:
    """Give each optode a row. MATLAB's writers can store a lone one as a column."""
    return np.atleast_2d(places.T if places.shape[1:] == (1,) else places)


def numbered(what: str, items: Floats, numbers: Floats) -> Floats:
    """Look up items that are counted from 1."""
    wrong = numbers[~np.isin(numbers, np.arange(len(items)) + 1)]
    if len(wrong):
        raise ValueError(f"it measures {what} {wrong[0]:g}, but its probe has 1 to {len(items)}")
    return np.asarray(items, np.float64)[numbers.astype(np.intp) - 1]


def assembled(
    rows: Floats,
    fs: float,
    channels: Sequence[str],
    layers: Iterable[float | str],
    lengths: Floats,
    length_unit: str,
    stimuli: Stimuli,
) -> optical.Recording:
    """Group measurements, one in each row, by channel in the order of the file, and by layer.

    A layer is a wavelength, or the number of a species of haemoglobin.
    """
    keys = list(zip(channels, map(float, layers), strict=True))
    row_of = {key: row for row, key in enumerate(keys)}
    names = list(dict.fromkeys(channels))
    colours = sorted({colour for _, colour in keys})
    if not len(rows) == len(keys) == len(row_of) == len(names) * len(colours):
        raise ValueError("each channel must be measured once at each wavelength")
    index = np.array([[row_of[name, colour] for colour in colours] for name in names])
    events = sorted(set(stimuli))
    lengths = lengths[index[:, 0]]
    millimetres = _MM_PER_UNIT.get(length_unit.strip().lower())
    return optical.Recording(
        intensity=np.asarray(rows, dtype=np.float64)[index],
        fs=float(fs),
        channels=np.array(names),
        wavelengths=np.array(colours),
        distances=lengths * (millimetres or np.nan),
        unscaled_distances=None if millimetres or np.isnan(lengths).all() else lengths,
        onsets=np.array([onset for onset, _ in events], dtype=np.float64),
        conditions=np.array([condition for _, condition in events], dtype=str),
    )


def without_dark_channels(recording: optical.Recording) -> optical.Recording:
    """Leave out and name the channels that can give no haemoglobin, unless none would remain."""
    causes = {
        "intensities of 0 or less": recording.is_dark(),
        "no values": np.any(np.isnan(recording.intensity).all(axis=2), axis=1),
    }
    is_lost = np.any(list(causes.values()), axis=0)
    if is_lost.all():
        faults = " or ".join(cause for cause, mask in causes.items() if mask.any())
        return replace(recording, notes=(*recording.notes, f"every channel has {faults}"))
    notes = [
        f"left out: channels {recording.channels[mask].tolist()} have {cause}"
        for cause, mask in causes.items()
        if mask.any()
    ]
    return replace(recording.pick(~is_lost), notes=(*recording.notes, *notes))


def as_signals(recording: optical.Recording) -> Recording:
    """Give a signal for each measurement, named as MNE does: ``S1_D2 830`` or ``S1_D2 hbo``."""
    is_light = recording.quantity != "haemoglobin"
    layers = [f"{nm:g}" for nm in recording.wavelengths] if is_light else optical.SPECIES
    signals = [
        Signal(values, fs=recording.fs, name=f"{channel} {layer}", unit=recording.unit)
        for channel, measurements in zip(recording.channels, recording.intensity, strict=True)
        for layer, values in zip(layers, measurements, strict=True)
    ]
    events = as_events(recording.onsets, recording.conditions.tolist())
    return Recording({signal.name: signal for signal in signals}, events, notes=recording.notes)
