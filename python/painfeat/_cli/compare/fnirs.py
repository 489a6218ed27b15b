"""What ``painfeat compare`` does for fNIRS files: the chain to haemoglobin, and its defaults."""

import re
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from ... import fnirs
from ..._core import listed, resolve_all
from ..._readers.options import ReadOptions
from ..._readers.read import apply_options, is_fnirs, naming, read_optical_as_asked
from ..._readers.source import Source
from ..._signal.recording import Recording, Signal, as_events, joined_events
from ...bow._presets import PRESET_RATE, PRESETS
from ..messages import say

#: The class of the blocks that ``--against`` adds.
REST = "rest"

_BLOCK_SECONDS = 30.0
# A channel under this share of the longest one sees only the scalp.
_SHORT = 0.4
# With less rest before the first stimulus, its strongest pattern is chance.
_LEAST_REST = 10.0
_PRESET_CHANNELS = 24
_HITACHI_PROBE = re.compile(r"_MES_(Probe\d+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Haemoglobin(Source):
    """An fNIRS file, whose signals are its channels after the chain."""

    #: The seconds from each stimulus to a block of rest.
    against: float | None = None

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        if path.is_file() and not is_fnirs(path):
            raise ValueError("it is no fNIRS file, as the others are")
        raw = read_optical_as_asked(path, options)
        offered = dict.fromkeys(raw.channels.tolist(), "")
        raw = raw.pick(
            np.isin(raw.channels, resolve_all(options.signals or list(offered), offered))
        )
        has_rest = len(raw.onsets) and raw.onsets[0] >= _LEAST_REST and len(raw.channels) > 1
        haemoglobin = fnirs.preprocess(raw, rest=(0, raw.onsets[0]) if has_rest else None)
        channels = zip(raw.channels.tolist(), haemoglobin, strict=True)
        signals = {name: Signal(values, fs=raw.fs, name=name) for name, values in channels}
        events = [as_events(raw.onsets, raw.conditions.tolist())]
        if self.against is not None:
            events.append(as_events(raw.onsets + self.against, REST))
        lack = f"no baseline PCA: it needs two channels, and {_LEAST_REST:g} s before a stimulus"
        notes = raw.notes if has_rest else (*raw.notes, lack)
        return [
            apply_options(
                Recording(signals, joined_events(events), notes=notes), options, is_table=True
            )
        ]


def is_study(arguments: Namespace, sources: list[Source]) -> bool:
    """Tell whether the inputs are fNIRS files."""
    # One stray table must not decide, and a large study need not be opened whole.
    paths = (Path(source.path) for source in sources[:20])
    if any(path.is_file() and is_fnirs(path) for path in paths):
        return True
    if arguments.preset or arguments.against is not None:
        raise ValueError("--preset and --against go with fNIRS files")
    return False


def options_for(arguments: Namespace, sources: list[Source]) -> dict[str, Any]:
    """Give the options that fNIRS files need, where the user left them open."""
    paths = [Path(source.path) for source in sources]
    _require_one_probe(paths)
    preset, seconds = PRESETS.get(arguments.preset), _BLOCK_SECONDS
    defaults: dict[str, Any] = {"features": ["bag_of_words"]}
    defaults["protocol"] = "classifiers" if arguments.baseline is None else "levels"
    completed = {}
    if preset:
        # The paper's neighbours are those of the histograms as they are, and a named model scales.
        defaults["model"] = KNeighborsClassifier(1) if preset.model == "1nn" else preset.model
        defaults["resample"] = PRESET_RATE
        seconds = max(seconds, preset.segment_length / PRESET_RATE)
        typed = {name for _, name, _ in arguments.set}
        untyped = {name: value for name, value in preset.words.items() if name not in typed}
        presets = [("bag_of_words", name, str(value)) for name, value in untyped.items()]
        completed["set"] = arguments.set + presets
    if arguments.against is not None:
        _check_against(arguments)
        seconds = min(seconds, abs(arguments.against))
    if arguments.labels is None or arguments.events:
        defaults["window"] = seconds
        completed["events"] = arguments.events or True
    if not arguments.signal:
        # The chain's PCA mixes the channels, so they must be settled before any file goes through.
        numbers = preset.channels if preset else None
        completed["signal"] = _channels(_probes(paths, arguments), numbers)
    left_open = {
        name: value for name, value in defaults.items() if getattr(arguments, name) is None
    }
    return left_open | completed


def _require_one_probe(paths: list[Path]) -> None:
    """Refuse a head's probes, whose files would pass for two subjects with the same channels."""
    matches = (_HITACHI_PROBE.search(path.name) for path in paths)
    probes = sorted({match[1].capitalize() for match in matches if match})
    if len(probes) > 1:
        raise ValueError(
            f"the files are of {' and '.join(probes)}, whose channels have the same names at other "
            f"places: compare those of one probe, such as *_MES_{probes[0]}.csv"
        )


def _check_against(arguments: Namespace) -> None:
    if isinstance(arguments.events, list):
        raise ValueError("--against cuts beside every stimulus, so --events can name none")
    if arguments.labels is not None and not arguments.events:
        raise ValueError("--against cuts beside the stimuli, so with --labels it needs --events")
    if not 0 < abs(arguments.against) < np.inf:
        raise ValueError(f"--against must be some seconds other than 0, got {arguments.against:g}")
    if (arguments.window or 0) > abs(arguments.against):
        raise ValueError(
            f"a block of rest would overlap its stimulus's: give a --window of at most "
            f"{abs(arguments.against):g} s, or move --against further away"
        )


def _probes(paths: list[Path], arguments: Namespace) -> list[dict[str, bool]]:
    """Give each file's channels, and whether each is usable."""
    options = ReadOptions.among(vars(arguments) | {"signals": None})
    probes, errors = [], []
    for path in filter(is_fnirs, paths):
        try:
            with naming(path):
                raw = read_optical_as_asked(path, options)
        except ValueError as error:
            errors.append(error)  # Among good files, it is reported when its turn comes.
            continue
        lengths = raw.distances if raw.unscaled_distances is None else raw.unscaled_distances
        is_short = lengths < _SHORT * np.fmax.reduce(lengths)
        has_holes = np.asarray(~np.isfinite(raw.intensity).all(axis=(1, 2)))
        # A file with holes in every channel fails by itself, and must not take the others' along.
        is_lost = is_short | (has_holes & ~has_holes[~is_short].all())
        probes.append(dict(zip(raw.channels.tolist(), ~is_lost, strict=True)))
    if not probes:
        raise errors[0]
    return probes


def _channels(probes: list[dict[str, bool]], numbers: tuple[int, ...] | None) -> list[str]:
    """Give the channels that were numbered, or else the long ones that every file has."""
    if numbers:
        whole = max((list(probe) for probe in probes), key=len)
        if len(whole) != _PRESET_CHANNELS:
            raise ValueError(
                f"the preset's channels are among {_PRESET_CHANNELS}, but the files have "
                f"{len(whole)}: name yours with --signal"
            )
        return [whole[number - 1] for number in numbers]
    every = dict.fromkeys(name for probe in probes for name in probe)
    shared = [name for name in every if all(probe.get(name) for probe in probes)]
    if not shared:
        raise ValueError("the files share no long channel: compare those of one probe")
    if others := [name for name in every if name not in shared]:
        say(f"left out, as short, or incomplete, dark or absent in a file: {listed(others)}")
    return shared
