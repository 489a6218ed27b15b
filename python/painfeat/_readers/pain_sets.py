"""The layouts of BioVid Part A and of PainMonit's two parts."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._signal.names import resolve_all
from .._signal.recording import Recording, Signal, standardised
from .._util.types import Floats
from .formats.table import read_table
from .label_times import Span
from .options import ReadOptions
from .source import LabelledRecording, Source
from .text.decoding import Text

BIOVID, HEAT, THERAPY = "BioVid", "PainMonit's heat part", "PainMonit's physiotherapy part"

_BIOVID_FILE = re.compile(r"(.+)-(BL1|PA[1-4])-\d+_bio\.csv")
_BIOVID_LEVELS = ["BL1", "PA1", "PA2", "PA3", "PA4"]
_BIOVID_COLUMNS = ["time", "gsr", "ecg", "emg_trapezius", "emg_corrugator", "emg_zygomaticus"]
_BIOVID_FS, _BIOVID_SAMPLES = 512, 2816

_PAINMONIT_FILE = re.compile(r"(S_\d+)-synchronised-data\.csv")
_PAINMONIT_COLUMNS = ["Bvp", "Eda_E4", "Resp", "Eda_RB", "Ecg", "Emg"]
_PAINMONIT_FS, _PAINMONIT_SAMPLES = 250, 2500
_REST = 32  # °C
_BASELINE_LEAD = 15 * _PAINMONIT_FS
_BASELINES, _TEMPERATURES = 8, 5


_THERAPY_FILE = re.compile(r"(P\d+)_\d(_runUp)?\.csv")
_THERAPY_COLUMNS = ["Bvp", "Eda_E4", "Tmp", "Resp", "Eda_RB", "Bvp_RB", "Emg"]
_THERAPY_SAMPLES, _THERAPY_HOP = 1000, 500


def _read(path: Path, options: ReadOptions, fs: int) -> Recording:
    """Read a data set's table. Its spans count from its first row, whatever its clock says."""
    (recording,) = read_table(Text.of(path, options.encoding), _at_rate(options, fs))
    notes = tuple(note for note in recording.notes if not note.startswith("its clock starts"))
    return recording if notes == recording.notes else replace(recording, notes=notes)


def _read_with(
    path: Path, options: ReadOptions, usual: list[str], others: list[str]
) -> tuple[Recording, list[Floats]]:
    """Read the signals of a file of PainMonit, and apart from them some other columns."""
    wanted = options.signals or tuple(usual)
    read = _read(path, replace(options, signals=(*wanted, *others)), _PAINMONIT_FS)
    signals = {read[name].name: read[name] for name in wanted}
    return Recording(signals, notes=read.notes), [read[name].values for name in others]


@lru_cache(maxsize=16)
def _at_rate(options: ReadOptions, fs: int) -> ReadOptions:
    if options.fs not in (None, fs):
        raise ValueError(f"fs is {options.fs:g} Hz, but this data set has {fs} Hz")
    return replace(options, fs=fs)


@dataclass(frozen=True, slots=True)
class BioVidTrial(Source):
    """One file of BioVid, whose name gives its subject and level."""

    level: int = 0

    def label_types(self) -> dict[str, type]:
        """Give the label columns that come with the file."""
        return {"level": int}

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give the trial as one span."""
        recording = _read(path, options, _BIOVID_FS)
        for signal in recording.signals.values():
            if len(signal.values) != _BIOVID_SAMPLES:
                raise ValueError(f"it has {len(signal.values)} samples, not {_BIOVID_SAMPLES}")
        span = Span(0, _BIOVID_SAMPLES / _BIOVID_FS, {"level": self.level})
        yield LabelledRecording(self.subject, recording, [span])


@dataclass(frozen=True, slots=True)
class PainMonitSession(Source):
    """One subject of PainMonit, cut by its authors' rule."""

    def label_types(self) -> dict[str, type]:
        """Give the label columns that come with the file."""
        return {"level": int, "covas": int, "covas_mean": float, "temperature": float}

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give the session with a span for each baseline and stimulus."""
        recording, (heater, rating) = _read_with(
            path, options, _PAINMONIT_COLUMNS, ["Heater_cleaned", "COVAS"]
        )
        spans, notes = _heat_spans(heater, rating)
        yield LabelledRecording(
            self.subject, replace(recording, notes=recording.notes + notes), spans
        )


@dataclass(frozen=True, slots=True)
class PainMonitTherapy(Source):
    """One visit of PainMonit's physiotherapy part, or the rest before it."""

    is_rest: bool = False

    def label_types(self) -> dict[str, type]:
        """Give the label columns that come with the file."""
        return {"level": int}

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give its authors' windows: all of a rest, and those of a visit that hold a pain label."""
        recording, labels = _read_with(
            path, options, _THERAPY_COLUMNS, [] if self.is_rest else ["Pain labels"]
        )
        samples, spans = len(next(iter(recording.signals.values())).values), []
        for start in range(0, samples - _THERAPY_SAMPLES + 1, _THERAPY_HOP):
            end = start + _THERAPY_SAMPLES
            level = 0 if self.is_rest else np.fmax.reduce(labels[0][start:end])
            if self.is_rest or level > 0:
                spans.append(
                    Span(start / _PAINMONIT_FS, end / _PAINMONIT_FS, {"level": int(level)})
                )
        yield LabelledRecording(self.subject, recording, spans, spans_are_meant_to_overlap=True)


def _heat_spans(heater: Floats, rating: Floats) -> tuple[list[Span], tuple[str, ...]]:
    def holds(start: int, temperature: float) -> bool:
        window = heater[max(start, 0) : max(start + _PAINMONIT_SAMPLES, 0)]
        return len(window) == _PAINMONIT_SAMPLES and bool((window == temperature).all())

    onsets = 1 + np.flatnonzero((heater[:-1] == _REST) & (np.abs(heater[1:] - _REST) > 0))
    stimuli = [onset for onset in onsets.tolist() if holds(onset, heater[onset])]
    if not stimuli:
        raise ValueError(f"its Heater_cleaned never stays away from {_REST} for 10 s")
    temperatures = np.unique(heater[stimuli])
    if len(temperatures) < _TEMPERATURES:
        temperatures = np.unique(heater[onsets])  # Every stimulus of one level was cut short.
    notes: tuple[str, ...] = ()
    if len(temperatures) != _TEMPERATURES:
        notes = (f"it has {len(temperatures)} temperatures, not 5, so its levels may be shifted",)

    levels = {onset: 1 + int(np.searchsorted(temperatures, heater[onset])) for onset in stimuli}
    baselines = [start for start in (onsets - 1 - _BASELINE_LEAD).tolist() if holds(start, _REST)]
    levels |= dict.fromkeys(baselines[:_BASELINES], 0)
    ratings = {start: rating[start : start + _PAINMONIT_SAMPLES] for start in sorted(levels)}
    largest = max(np.nansum(ratings[onset]) for onset in stimuli)

    def quarter(start: int, own: Floats) -> int | None:
        if not levels[start]:  # A slider can be left a little up.
            return 0
        if np.isnan(own).all():
            return None
        return int(np.ceil(4 * np.nansum(own) / largest)) if np.nansum(own) > 0 else 0

    spans = [
        Span(
            start / _PAINMONIT_FS,
            (start + _PAINMONIT_SAMPLES) / _PAINMONIT_FS,
            {
                "level": levels[start],
                "covas": quarter(start, own),
                "covas_mean": None if np.isnan(own).all() else float(np.nanmean(own)),
                "temperature": float(heater[start]),
            },
        )
        for start, own in ratings.items()
    ]
    return spans, notes


class _Layout(NamedTuple):
    """What an ``np-dataset`` folder holds."""

    title: str
    columns: list[str]
    fs: int
    #: Each label's file.
    labels: dict[str, str]


#: By the samples in a window.
_LAYOUTS = {
    _BIOVID_SAMPLES: _Layout(BIOVID, _BIOVID_COLUMNS, _BIOVID_FS, {"level": "y"}),
    _PAINMONIT_SAMPLES: _Layout(
        HEAT, _PAINMONIT_COLUMNS, _PAINMONIT_FS, {"level": "y_heater", "covas": "y_covas"}
    ),
    _THERAPY_SAMPLES: _Layout(THERAPY, _THERAPY_COLUMNS, _PAINMONIT_FS, {"level": "y"}),
}


@dataclass(frozen=True, slots=True)
class ArrayRows(Source):
    """Some windows of an ``np-dataset`` folder, which the data sets' own scripts write."""

    rows: range = range(0)
    layout: _Layout = field(default=_LAYOUTS[_BIOVID_SAMPLES], compare=False)

    def label_types(self) -> dict[str, type]:
        """Give the label columns that come with the file."""
        return dict.fromkeys(self.layout.labels, int)

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give each window as a recording of its own."""
        X = np.load(path, mmap_mode="r")
        columns, fs = self.layout.columns, _at_rate(options, self.layout.fs).rate()
        offered = {name: "" for name in columns if name != "time"}
        names = resolve_all(options.signals or offered, offered)
        subjects = np.load(path.with_name("subjects.npy"))
        labels = {
            name: np.load(path.with_name(f"{file}.npy")).argmax(axis=1)
            for name, file in self.layout.labels.items()
        }
        if any(len(column) != len(X) for column in [subjects, *labels.values()]):
            raise ValueError("its labels or subjects are not as many as its windows")
        for row in self.rows:
            signals = (Signal(X[row, :, columns.index(n), 0], fs=fs, name=n) for n in names)
            span = Span(0, X.shape[1] / fs, {name: int(y[row]) for name, y in labels.items()})
            yield LabelledRecording(
                str(int(subjects[row])), Recording(standardised(signals)), [span]
            )


def data_set_sources(files: Sequence[str], *, complete: bool) -> list[Source]:
    """Give the data set that these files belong to, in one of its forms, or nothing.

    With `complete`, add the trials that BioVid's index lists for these subjects, found or not.
    """
    if trials := _biovid(files, complete):
        return trials
    heat, therapy = _painmonit(files), _therapy(files)
    if heat and therapy:
        raise ValueError(
            f"{heat[0].path} and {therapy[0].path} belong to PainMonit's two parts, whose labels "
            "differ: give one part's folder"
        )
    return heat or therapy or _arrays(files)


def data_set_of(source: Source) -> str | None:
    """Give the title of the data set that a source belongs to."""
    if isinstance(source, ArrayRows):
        return source.layout.title
    return {BioVidTrial: BIOVID, PainMonitSession: HEAT, PainMonitTherapy: THERAPY}.get(
        type(source)
    )


def _biovid(files: Sequence[str], complete: bool) -> list[Source]:
    trials = [file for file in files if _BIOVID_FILE.fullmatch(os.path.basename(file))]  # noqa: PTH119
    trials = [file for file in trials if "biosignals_filtered" not in file] or trials
    if trials and complete:
        trials += _listed_but_missing(trials)
    sources: dict[str, Source] = {}
    for file in sorted(trials):
        found = _BIOVID_FILE.fullmatch(os.path.basename(file))  # noqa: PTH119
        if found and found[0] in sources:
            raise ValueError(
                f"{sources[found[0]].path} and {file} are one trial: give a single part"
            )
        if found:
            sources[found[0]] = BioVidTrial(file, found[1], level=_BIOVID_LEVELS.index(found[2]))
    return list(sources.values())


def _listed_but_missing(trials: list[str]) -> list[str]:
    above = list(Path(trials[0]).absolute().parents)[:4]
    indexes = (folder / "starting_point" / "samples.csv" for folder in above)
    index = next(filter(Path.exists, indexes), None)
    if index is None:
        return []
    folders = {Path(folder).name: folder for folder in set(map(os.path.dirname, trials))}
    with index.open(encoding="utf-8-sig", newline="") as file:
        listed = {
            f"{folders[row['subject_name']]}{os.sep}{row['sample_name']}_bio.csv"
            for row in csv.DictReader(file, delimiter="\t")
            if row.get("subject_name") in folders
        }
    return list(listed.difference(trials))


def _painmonit(files: Sequence[str]) -> list[Source]:
    matches = ((file, _PAINMONIT_FILE.fullmatch(Path(file).name)) for file in files)
    return [PainMonitSession(file, found[1]) for file, found in matches if found]


def _therapy(files: Sequence[str]) -> list[Source]:
    matches = [(file, _THERAPY_FILE.fullmatch(Path(file).name)) for file in files]
    sources: list[Source] = [
        PainMonitTherapy(file, found[1], is_rest=bool(found[2])) for file, found in matches if found
    ]
    # Anyone can name a file P01_1.csv.
    return (
        sources
        if any(
            "Pain labels" in Text.peek(Path(own.path))
            for own in sources[:2]
            if Path(own.path).is_file()
        )
        else []
    )


def _arrays(files: Sequence[str]) -> list[Source]:
    sources: list[Source] = []
    for file in files:
        if Path(file).name == "X.npy" and Path(file).with_name("subjects.npy").exists():
            count, *shape = np.load(file, mmap_mode="r").shape
            layout = _LAYOUTS.get(shape[0]) if shape else None
            if not layout or shape[1:] != [len(layout.columns), 1]:
                raise ValueError(
                    f"{file}: its windows have the shape {tuple(shape)}, which is neither BioVid's "
                    "nor PainMonit's"
                )
            parts = (range(start, min(start + 100, count)) for start in range(0, count, 100))
            sources += [ArrayRows(file, "", None, p, layout) for p in parts]
    return sources
