"""The layouts of BioVid Part A and of PainMonit's two parts."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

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
    return replace(recording, notes=notes)


def _read_painmonit(
    path: Path, options: ReadOptions, default_signals: list[str], label_columns: list[str]
) -> tuple[Recording, list[Floats]]:
    """Read the signals of a file of PainMonit, and apart from them the columns of labels."""
    wanted = options.signals or tuple(default_signals)
    table = _read(path, replace(options, signals=(*wanted, *label_columns)), _PAINMONIT_FS)
    signals = {table[name].name: table[name] for name in wanted}
    return Recording(signals, notes=table.notes), [table[name].values for name in label_columns]


def _at_rate(options: ReadOptions, fs: int) -> ReadOptions:
    if options.fs not in (None, fs):
        raise ValueError(f"fs is {options.fs:g} Hz, but this data set has {fs} Hz")
    return replace(options, fs=fs)


@dataclass(frozen=True, slots=True)
class BioVidTrial(Source):
    """One file of BioVid, whose name gives its subject and level."""

    level: int = 0
    _LABEL_TYPES: ClassVar[dict[str, type]] = {"level": int}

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

    _LABEL_TYPES: ClassVar[dict[str, type]] = {
        "level": int,
        "covas": int,
        "covas_mean": float,
        "temperature": float,
    }

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give the session with a span for each baseline and stimulus."""
        recording, (heater, rating) = _read_painmonit(
            path, options, _PAINMONIT_COLUMNS, ["Heater_cleaned", "COVAS"]
        )
        spans, notes = _heat_spans(heater, rating)
        recording = replace(recording, notes=recording.notes + notes)
        yield LabelledRecording(self.subject, recording, spans)


@dataclass(frozen=True, slots=True)
class PainMonitTherapy(Source):
    """One visit of PainMonit's physiotherapy part, or the rest before it."""

    is_rest: bool = False
    _LABEL_TYPES: ClassVar[dict[str, type]] = {"level": int}

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give its authors' windows: all of a rest, and those of a visit that hold a pain label."""
        label_columns = [] if self.is_rest else ["Pain labels"]
        recording, labels = _read_painmonit(path, options, _THERAPY_COLUMNS, label_columns)
        samples = len(next(iter(recording.signals.values())).values)
        spans = []
        for start in range(0, samples - _THERAPY_SAMPLES + 1, _THERAPY_HOP):
            end = start + _THERAPY_SAMPLES
            level = 0 if self.is_rest else np.fmax.reduce(labels[0][start:end])
            if self.is_rest or level > 0:
                spans.append(
                    Span(start / _PAINMONIT_FS, end / _PAINMONIT_FS, {"level": int(level)})
                )
        yield LabelledRecording(self.subject, recording, spans, spans_are_meant_to_overlap=True)


def _heat_spans(heater: Floats, rating: Floats) -> tuple[list[Span], tuple[str, ...]]:
    """Give the baselines and stimuli of a session, and a note if its levels are in doubt."""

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

    spans = []
    for start, covas in ratings.items():
        is_rated = not np.isnan(covas).all()
        if levels[start] == 0:  # A slider can be left a little up.
            quarter = 0
        elif not is_rated:
            quarter = None
        else:
            quarter = int(np.ceil(4 * np.nansum(covas) / largest)) if np.nansum(covas) > 0 else 0
        labels = {
            "level": levels[start],
            "covas": quarter,
            "covas_mean": float(np.nanmean(covas)) if is_rated else None,
            "temperature": float(heater[start]),
        }
        end = start + _PAINMONIT_SAMPLES
        spans.append(Span(start / _PAINMONIT_FS, end / _PAINMONIT_FS, labels))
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
        columns = self.layout.columns
        fs = _at_rate(options, self.layout.fs).rate()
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
            signals = (
                Signal(X[row, :, columns.index(name), 0], fs=fs, name=name) for name in names
            )
            recording = Recording(standardised(signals))
            span = Span(0, X.shape[1] / fs, {name: int(y[row]) for name, y in labels.items()})
            yield LabelledRecording(str(int(subjects[row])), recording, [span])


def data_set_sources(files: Sequence[str], *, complete: bool) -> list[Source]:
    """Give the data set that these files belong to, in one of its forms, or nothing.

    With `complete`, add the trials that BioVid's index lists for these subjects, found or not.
    """
    if trials := _biovid(files, complete):
        return trials
    heat: list[Source] = [
        PainMonitSession(file, name[1]) for file, name in _named(_PAINMONIT_FILE, files).items()
    ]
    therapy = _therapy(files)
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
    titles = {BioVidTrial: BIOVID, PainMonitSession: HEAT, PainMonitTherapy: THERAPY}
    return titles.get(type(source))


def _named(pattern: re.Pattern[str], files: Sequence[str]) -> dict[str, re.Match[str]]:
    """Give the files whose name fits the pattern, each with its match."""
    names = {file: pattern.fullmatch(os.path.basename(file)) for file in files}  # noqa: PTH119
    return {file: name for file, name in names.items() if name}


def _biovid(files: Sequence[str], complete: bool) -> list[Source]:
    trials = list(_named(_BIOVID_FILE, files))
    trials = [file for file in trials if "biosignals_filtered" not in file] or trials
    if trials and complete:
        trials += _listed_but_missing(trials)
    sources: dict[str, Source] = {}
    for file, name in _named(_BIOVID_FILE, sorted(trials)).items():
        trial, subject, level = name.group(0, 1, 2)
        if trial in sources:
            raise ValueError(f"{sources[trial].path} and {file} are one trial: give a single part")
        sources[trial] = BioVidTrial(file, subject, level=_BIOVID_LEVELS.index(level))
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


def _therapy(files: Sequence[str]) -> list[Source]:
    names = _named(_THERAPY_FILE, files)
    # Anyone can name a file P01_1.csv, so the titles must agree.
    first_files = [Path(file) for file in list(names)[:2]]
    if not any(path.is_file() and "Pain labels" in Text.peek(path) for path in first_files):
        return []
    return [PainMonitTherapy(file, name[1], is_rest=bool(name[2])) for file, name in names.items()]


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
            sources += [ArrayRows(file, "", rows=rows, layout=layout) for rows in parts]
    return sources
