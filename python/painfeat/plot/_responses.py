"""Gathers a study's trials through the pipeline, for the picture of their means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._engine.metadata import rate_of
from .._features.processor import SignalProcessor
from .._model.outputs import label_text
from .._pipeline.assignment import TableSignal
from .._pipeline.extract import extract
from .._pipeline.extraction import Extraction, find_files
from .._pipeline.rows import Columns, Rows
from .._pipeline.selection import Request, Selection
from .._pipeline.settings import TableSettings, cuts_at_events
from .._pipeline.windowing import WindowPositions
from .._readers.memory import Inputs
from .._readers.options import ReadOptions
from .._readers.source import LabelledRecording, Source
from .._signal.recording import Signal, as_events
from .._util.docstrings import documented
from .._util.parameters import one_of
from .._util.types import AnyPath
from ._axes import SHARED
from ._event_locked import END, START, Trials, quantity_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OPTIONS = {field.name for field in fields(ReadOptions)} - {"signals"}
_OPTIONS |= {"subject_from", "invert", "mains", "errors", "n_jobs"}
#: The key under which a row's labels tell what its response is of.
_QUANTITY = "painfeat quantity"


@documented(extract, SHARED)
def event_locked(
    inputs: Inputs | NDArray[Any],
    *,
    signal: str | None = None,
    events: bool | str | Iterable[str] = False,
    labels: AnyPath | pd.DataFrame | ArrayLike | None = None,
    by: str | None = None,
    subjects: ArrayLike | None = None,
    start: float | None = None,
    end: float | None = None,
    corrections: AnyPath | pd.DataFrame | None = None,
    ax: Axes | None = None,
    **options: Any,  # noqa: ANN401
) -> Figure:
    """Draw each condition's mean response to its events, with its 95 % interval over subjects.

    Trials are repaired, and flagged ones are left out. Each is taken less its mean up to the event.
    Each subject's trials are averaged first, so all subjects count alike. The band is Student's t
    interval, over trials if there is one subject. An ECG or a PPG gives the heart rate of its
    normal beats, and EMG is rectified. Beyond ten conditions, the rarest share one line.

    Parameters
    ----------
    inputs : path, Signal, Recording, list of those, dict, or ndarray of shape (trials, n)
        Files, folders, a BioVid or PainMonit folder, or a dict of each subject's recordings. An
        array holds trials that are cut already, and needs `fs`.
    signal : str, optional
        The signal's name or kind, such as ``"EDA"``. A file with one signal needs none.
    events : bool or list of str
        Whether to take the recordings' events even if there are labels, or which of them.
    labels : path, DataFrame or array-like, optional
        A table with ``subject``, ``start_s``, ``end_s`` and label columns. Each span's start is
        then an event. For an array of trials, each trial's condition.
    by : str, optional
        The label column that holds the conditions. The default is each event's label, or for spans
        ``level`` or else their first label.
    subjects : array-like, optional
        For an array of trials, each trial's subject.
    start, end : float, optional
        The seconds from the event that a trial covers: by default −2 to 15. The trials of BioVid,
        of PainMonit and of an array are by default taken whole, and start at their event.
    **options
        How to read, as in `painfeat.io.extract`: ``fs``, ``time``, ``time_unit``, ``decimal``,
        ``empty_rows``, ``encoding``, ``unit``, ``events_from``, ``sheet``, ``timezone``,
        ``columns``, ``subject_from``, ``invert``, ``mains``, ``errors`` and ``n_jobs``.
    """
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"event_locked() got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(inputs, np.ndarray):
        if options.keys() - {"fs"} or events or by or corrections is not None:
            raise ValueError("an array of trials takes signal, labels, subjects, fs, start and end")
        fs = rate_of(inputs, options.get("fs"))
        trials = _trials_of_array(inputs, fs, signal or "", labels, subjects, start or 0.0, end)
    elif subjects is not None:
        raise ValueError("subjects goes with an array of trials: recordings have theirs")
    else:
        stated = {"events": events, "labels": labels, "corrections": corrections}
        keywords = (extract.__kwdefaults__ or {}) | options | stated
        trials, by = _trials_of_study(inputs, signal, by, start, end, keywords)
    if not trials:
        raise ValueError(f"no trial is usable from {trials.start:g} to {trials.end:g} s")
    return trials.draw(ax, by)


def _trials_of_array(
    X: NDArray[Any],
    fs: float,
    name: str,
    labels: object,
    subjects: object,
    start: float,
    end: float | None,
) -> Trials:
    conditions = np.asarray(["all"] * len(X) if labels is None else labels, object)
    people = np.asarray([""] * len(X) if subjects is None else subjects, object)
    if X.ndim != 2 or not conditions.shape == people.shape == (len(X),):
        raise ValueError(f"expected a row, a label and a subject for each trial, got {X.shape}")
    trials = Trials(start, start + X.shape[1] / fs if end is None else end)
    for samples, condition, subject in zip(X, conditions, people, strict=True):
        if not pd.isna(condition):
            processor = SignalProcessor(Signal(samples, fs=fs, name=name, start=start))
            trials.add(str(subject), processor, as_events([0], label_text(condition)))
    return trials


def _trials_of_study(
    inputs: Inputs,
    signal: str | None,
    by: str | None,
    start: float | None,
    end: float | None,
    keywords: dict[str, Any],
) -> tuple[Trials, str | None]:
    """Give the trials, and the column that their conditions are from."""
    errors = one_of("errors", keywords["errors"], ("raise", "warn"))
    files, labels = find_files(inputs, keywords["subject_from"]), keywords["labels"]
    data_set = files.sources[0].data_set if files.sources and labels is None else None
    usual = (0, data_set.window_samples / data_set.fs) if data_set else (START, END)
    trials = Trials(usual[0] if start is None else start, usual[1] if end is None else end)
    has_spans = labels is not None or data_set is not None
    is_at_events = not has_spans or cuts_at_events(keywords["events"], keywords["events_from"])
    if is_at_events:
        keywords["events"] = keywords["events"] or True
        keywords |= {"window": trials.end - trials.start, "offset": trials.start}
    selection = Selection(signal, [Request("", "samples", None)])
    if not selection.is_one_signal or selection.is_of_intervals:
        raise ValueError(f"signal must be one sampled signal, got {signal!r}")
    settings = TableSettings.among(keywords, selection)
    extraction = Extraction(files, labels, settings, keywords["corrections"])
    if not is_at_events:
        extraction.sources = [
            _AroundOnsets(each.path, each.subject, each.labels, source=each, trials=trials)
            for each in extraction.sources
        ]
    columns = extraction.label_columns
    if by is None:
        usual_columns = (name for name in ("event", "level", *columns) if name in columns)
        by = next((name for name in usual_columns if name not in ("trial", "onset_s")), None)
    else:
        one_of("by", by, columns)
    reports = extraction.run(keywords["n_jobs"], measurer_for=partial(_ResponseMeasurer, trials))
    for rows in extraction.rows_of(reports, errors):
        for cells, response in zip(rows.labels, rows.samples[""], strict=True):
            if not pd.isna(condition := cells.get(by) if by else "all"):
                trials.add_response(rows.subject, label_text(condition), response, cells[_QUANTITY])
    return trials, by


@dataclass(frozen=True, slots=True, kw_only=True)
class _AroundOnsets(Source):
    """Another source, whose spans become the trials around their starts."""

    source: Source
    trials: Trials

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        for labelled in self.source.recordings(path, options):
            spans = [
                span._replace(
                    start=span.start + self.trials.start, end=span.start + self.trials.end
                )
                for span in labelled.spans or []
            ]
            yield labelled._replace(spans=spans, spans_are_meant_to_overlap=True)


class _ResponseMeasurer:
    """Gives each row its response in place of features."""

    def __init__(
        self,
        trials: Trials,
        labelled: LabelledRecording,
        table_signal: TableSignal,
        settings: TableSettings,
    ) -> None:
        self.signal, self._trials = table_signal.sampled(), trials
        self._processor = SignalProcessor(
            self.signal,
            mains=settings.mains,
            invert=settings.invert,
            axes=labelled.axes,
            corrections=labelled.corrections.of([self.signal, *table_signal.as_read]),
        )
        self.acceleration, self.notes = self._processor.acceleration, list[str]()

    def measure(self, windows: WindowPositions, rows: Rows, n_jobs: int) -> Columns:
        rows.samples[""] = self._trials.responses(self._processor, windows.firsts, windows.length)
        rows.labels = [cells | {_QUANTITY: quantity_of(self.signal)} for cells in rows.labels]
        return {}
