"""The layouts of BioVid Part A and of PainMonit's two parts."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._core import resolve_all
from .._signal.recording import Recording, Signal, standardised
from .._util.types import Floats
from .formats.table import read_table
from .label_times import Span
from .options import ReadOptions
from .source import DataSet, LabelledRecording, Source
from .text.decoding import Text

BIOVID = DataSet(
    title="BioVid",
    fs=512,
    window_samples=2816,
    columns=["time", "gsr", "ecg", "emg_trapezius", "emg_corrugator", "emg_zygomaticus"],
    label_types={"level": int},
    label_files={"level": "y"},
)
HEAT = DataSet(
    title="PainMonit's heat part",
    fs=250,
    window_samples=2500,
    columns=["Bvp", "Eda_E4", "Resp", "Eda_RB", "Ecg", "Emg"],
    label_types={"level": int, "covas": int, "covas_mean": float, "temperature": float},
    label_files={"level": "y_heater", "covas": "y_covas"},
)
THERAPY = DataSet(
    title="PainMonit's physiotherapy part",
    fs=250,
    window_samples=1000,
    columns=["Bvp", "Eda_E4", "Tmp", "Resp", "Eda_RB", "Bvp_RB", "Emg"],
    label_types={"level": int},
    label_files={"level": "y"},
)
_BY_WINDOW_SAMPLES = {each.window_samples: each for each in (BIOVID, HEAT, THERAPY)}

_BIOVID_FILE = re.compile(r"(.+)-(?:BL1|PA([1-4]))-\d+_bio\.csv")
_HEAT_FILE = re.compile(r"(S_\d+)-synchronised-data\.csv")
_THERAPY_FILE = re.compile(r"(P\d+)_\d(_runUp)?\.csv")
_ARRAY_FILE = re.compile(r"(?:^|[/\\])X\.npy$")

_REST = 32  # °C
_BASELINE_LEAD = 15 * HEAT.fs
_BASELINES, _TEMPERATURES = 8, 5


def _read(path: Path, options: ReadOptions, data_set: DataSet) -> Recording:
    (recording,) = read_table(Text.of(path, options.encoding), at_rate(options, data_set.fs))
    return replace(recording, notes=tuple(without_clock_note(recording.notes)))


def without_clock_note(notes: Sequence[str]) -> list[str]:
    """Leave out when a table's clock starts, as a data set's spans count from its first row."""
    return [note for note in notes if not note.startswith("its clock starts")]


def _read_painmonit(
    path: Path, options: ReadOptions, data_set: DataSet, label_columns: list[str]
) -> tuple[Recording, list[Floats]]:
    """Read the signals of a file of PainMonit, and apart from them the columns of labels."""
    wanted = options.signals or data_set.columns
    table = _read(path, replace(options, signals=(*wanted, *label_columns)), data_set)
    signals = {table[name].name: table[name] for name in wanted}
    return Recording(signals, notes=table.notes), [table[name].values for name in label_columns]


def at_rate(options: ReadOptions, fs: int) -> ReadOptions:
    """Give the options with a data set's rate, and refuse any other."""
    if options.fs not in (None, fs):
        raise ValueError(f"fs is {options.fs:g} Hz, but this data set has {fs} Hz")
    return replace(options, fs=fs)


def _window(data_set: DataSet, first_sample: int, **labels: float | None) -> Span:
    end = first_sample + data_set.window_samples
    return Span(first_sample / data_set.fs, end / data_set.fs, labels)


@dataclass(frozen=True, slots=True)
class BioVidTrial(Source):
    """One file of BioVid, whose name gives its subject and level."""

    level: int = 0

    def _recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give the trial as one span."""
        recording = _read(path, options, BIOVID)
        lengths = [len(signal.values) for signal in recording.signals.values()]
        yield LabelledRecording(self.subject, recording, [self.span_of(lengths)])

    def span_of(self, lengths: Sequence[int]) -> Span:
        """Give the trial's span, if its signals have the right numbers of samples."""
        for length in lengths:
            if length != BIOVID.window_samples:
                raise ValueError(f"it has {length} samples, not {BIOVID.window_samples}")
        return _window(BIOVID, 0, level=self.level)


class PainMonitSession(Source):
    """One subject of PainMonit, cut by its authors' rule."""

    def _recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give the session with a span for each baseline and stimulus."""
        recording, labels = _read_painmonit(path, options, HEAT, ["Heater_cleaned", "COVAS"])
        spans, notes = _heat_spans(*labels)
        recording = replace(recording, notes=recording.notes + notes)
        yield LabelledRecording(self.subject, recording, spans)


@dataclass(frozen=True, slots=True)
class PainMonitTherapy(Source):
    """One visit of PainMonit's physiotherapy part, or the rest before it."""

    is_rest: bool = False

    def _recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give its authors' windows: all of a rest, and those of a visit that hold a pain label."""
        label_columns = [] if self.is_rest else ["Pain labels"]
        recording, labels = _read_painmonit(path, options, THERAPY, label_columns)
        samples = len(next(iter(recording.signals.values())).values)
        spans, length = [], THERAPY.window_samples
        for start in range(0, samples - length + 1, length // 2):
            level = 0 if self.is_rest else np.fmax.reduce(labels[0][start : start + length])
            if self.is_rest or level > 0:
                spans.append(_window(THERAPY, start, level=int(level)))
        yield LabelledRecording(self.subject, recording, spans, spans_are_meant_to_overlap=True)


def _heat_spans(heater: Floats, rating: Floats) -> tuple[list[Span], tuple[str, ...]]:
    """Give the baselines and stimuli of a session, and a note if its levels are in doubt."""
    length = HEAT.window_samples

    def holds(start: int, temperature: float) -> bool:
        window = heater[max(start, 0) : max(start + length, 0)]
        return len(window) == length and bool((window == temperature).all())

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
    ratings = {start: rating[start : start + length] for start in sorted(levels)}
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
        mean = float(np.nanmean(covas)) if is_rated else None
        rated = {"covas": quarter, "covas_mean": mean, "temperature": float(heater[start])}
        spans.append(_window(HEAT, start, level=levels[start], **rated))
    return spans, notes


@dataclass(frozen=True, slots=True)
class ArrayRows(Source):
    """Some windows of an ``np-dataset`` folder, which the data sets' scripts write."""

    rows: range = range(0)

    def _recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Give each window as a separate recording."""
        X = np.load(path, mmap_mode="r")
        data_set = _BY_WINDOW_SAMPLES[X.shape[1]]
        columns, fs = data_set.columns, at_rate(options, data_set.fs).rate()
        offered = {name: "" for name in columns if name != "time"}
        names = resolve_all(list(options.signals or offered), offered)
        subjects = np.load(path.with_name("subjects.npy"))
        labels = {
            name: np.load(path.with_name(f"{file}.npy")).argmax(axis=1)
            for name, file in data_set.label_files.items()
        }
        if any(len(column) != len(X) for column in [subjects, *labels.values()]):
            raise ValueError("its labels or subjects are not as many as its windows")
        for row in self.rows:
            signals = (
                Signal(X[row, :, columns.index(name), 0], fs=fs, name=name) for name in names
            )
            span = _window(data_set, 0, **{name: int(y[row]) for name, y in labels.items()})
            recording = Recording(standardised(signals))
            yield LabelledRecording(str(int(subjects[row])), recording, [span])


def data_set_sources(files: Sequence[str], *, complete: bool) -> list[Source]:
    """Give the data set that these files belong to, in one of its forms, or nothing.

    With `complete`, add the trials that BioVid's index lists for these subjects, found or not.
    """
    if trials := _biovid(files, complete):
        return trials
    names = _named(_HEAT_FILE, files).items()
    heat: list[Source] = [PainMonitSession(file, name[1], data_set=HEAT) for file, name in names]
    therapy = _therapy(files)
    if heat and therapy:
        raise ValueError(
            f"{heat[0].path} and {therapy[0].path} belong to PainMonit's two parts, whose labels "
            "differ: give one part's folder"
        )
    return heat or therapy or _arrays(files)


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
        sources[trial] = BioVidTrial(file, subject, level=int(level or 0), data_set=BIOVID)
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
    return [
        PainMonitTherapy(file, name[1], is_rest=bool(name[2]), data_set=THERAPY)
        for file, name in names.items()
    ]


def _arrays(files: Sequence[str]) -> list[Source]:
    sources: list[Source] = []
    for file in files:
        if _ARRAY_FILE.search(file) and Path(file).with_name("subjects.npy").exists():
            count, *shape = np.load(file, mmap_mode="r").shape
            data_set = _BY_WINDOW_SAMPLES.get(shape[0]) if shape else None
            if not data_set or shape[1:] != [len(data_set.columns), 1]:
                raise ValueError(
                    f"{file}: its windows have the shape {tuple(shape)}, which is neither BioVid's "
                    "nor PainMonit's"
                )
            data_set = data_set._replace(label_types=dict.fromkeys(data_set.label_files, int))
            parts = (range(start, min(start + 100, count)) for start in range(0, count, 100))
            sources += [ArrayRows(file, "", rows=rows, data_set=data_set) for rows in parts]
    return sources
