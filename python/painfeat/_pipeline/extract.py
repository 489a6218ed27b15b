"""From recordings to a table of features, in one call."""

from collections.abc import Iterable, Mapping
from typing import Literal

import pandas as pd

from .._features.autonomic import AutonomicSettings
from .._features.catch22 import Catch22Settings, Edition
from .._features.choice import SetChoice
from .._features.eda import HcfSettings, ScrMethod
from .._features.processor import MAINS
from .._features.sets import USUAL_SET
from .._readers.memory import Inputs
from .._readers.options import TimeUnit
from .._readers.read import read
from .._util.docstrings import documented
from .._util.parameters import one_of
from .._util.types import AnyPath, Names
from .extraction import Extraction, find_files
from .rows import keys_of, values_of
from .selection import Selection, requests_of
from .settings import Baseline, TableSettings, cuts_at_events
from .timing import TIMING, timing_of


@documented(read)
def extract(
    inputs: Inputs,
    *,
    signal: Names | None = None,
    features: SetChoice = USUAL_SET,
    window: float | None = None,
    hop: float | None = None,
    events: bool | str | Iterable[str] = False,
    offset: float = 0.0,
    labels: AnyPath | pd.DataFrame | None = None,
    corrections: AnyPath | pd.DataFrame | None = None,
    baseline: Baseline | None = None,
    baseline_from: Literal["previous", "first"] = "previous",
    scr_method: ScrMethod = HcfSettings.scr_method,
    edition: Edition = Catch22Settings.edition,
    invert: bool | None = AutonomicSettings.invert,
    mains: float = MAINS,
    resample: float | Mapping[str, float] | None = None,
    keep_flagged: bool = False,
    subject_from: str | None = None,
    errors: Literal["raise", "warn"] = "raise",
    n_jobs: int | None = None,
    scheduler: object = None,
    fs: float | None = None,
    time: str | None = None,
    time_unit: TimeUnit | None = None,
    decimal: Literal[".", ","] | None = None,
    empty_rows: Literal["skip", "gap"] | None = None,
    encoding: str | None = None,
    unit: str | None = None,
    events_from: str | None = None,
    sheet: str | None = None,
    timezone: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read recordings, cut and flag their windows, and extract features, as ``painfeat extract``.

    Parameters
    ----------
    inputs : path, Signal, Recording, list of those, or dict
        Files that `read` reads, folders of them, or a BioVid or PainMonit folder. In memory, a
        dict gives each subject a `Signal`, a `Recording` or a list: ``{"P1": [before, after]}``.
        Without a dict, all are one subject's, unless a Recording names its subject.
    signal : str or list of str, optional
        Each signal's name or kind, such as ``"EDA"``. A file with one signal needs none. ``"IBI"``
        takes ``hrv`` from beat intervals. ``autonomic`` finds its signals, or takes them as
        ``"ecg=II,ppg=PLETH"``, and ``motion`` finds its axes, or takes them as ``"x,y,z"``.
    features : str, list of str, or dict
        Feature sets by name, each for the signals that it suits; ``"EDA:hcf"`` for one signal; or
        ``"auto"`` for every signal's own sets. A dict gives them any settings of their functions:
        ``{"catch22": {"edition": "0.4"}, "EDA:hcf": {}}``, or ``{"auto": {"hcf": {...}}}``.
    window, hop : float, optional
        The windows' length, and the time between their starts, in seconds. Without `window`, each
        labelled span, or each trial of a data set, is one window.
    events : bool or list of str
        Whether to cut one window at each of the recording's events, or at which labels. ``scr``
        then also scores each event, and needs no `window`.
    offset : float
        The seconds from an event to its window's start.
    labels : path or DataFrame, optional
        ``subject``, ``start_s``, ``end_s`` and any label columns. Windows are cut inside the spans.
        Times can also be ``mm:ss``, Unix or clock times, BIDS's ``onset`` and ``duration``, or
        events in ``start_event`` and ``end_event``. A column ``file`` says which of a subject's
        recordings a row is for.
    corrections : path or DataFrame, optional
        ``file``, ``signal``, ``start_s``, ``end_s`` and an ``action`` that overrules the flags or
        the detectors: ``reject``, ``accept``, ``add_beat``, ``remove_beat`` or ``remove_response``.
        In memory, ``file`` is the dict's key. A warning names each row that matches nothing.
    baseline : (float, float) or (str, str), optional
        For ``autonomic``, whose state is each window: a start and an end in seconds, or a label's
        column and value.
    baseline_from : {"previous", "first"}
        Which of several spans with that label: the last to start by the window's start, if there
        is one, or the first for every window.
    scr_method, edition, invert, mains
        Short forms for every set that has the setting: EDA's detector, catch22's edition, whether
        a PPG's pulses point downwards, and the frequency of an ECG's hum in Hz. The flags use the
        last two as well. Without `invert`, each recording's PPG tells which way up it is.
    resample : float or dict, optional
        A rate in Hz to bring each window to, after it is flagged, or one for each named signal:
        ``{"EDA": 4}``. Sets that depend on the rate need it if the files' rates differ.
    keep_flagged : bool
        Whether every window is measured on its raw samples: none is repaired, and a flagged one
        gets its features instead of NaN. One with a gap never does. ``scr`` and ``autonomic``
        still leave artefacts out.
    subject_from : str, optional
        Where a recording's path has its subject: a pattern such as ``"*_{subject}"`` or
        ``"{subject}/*"``, or ``"name"``, ``"code"`` (``P01`` of ``P01_run2``) or ``"parent"``. By
        default it is the name. If the paths could be grouped in another way, an error shows the
        choices.
    errors : {"raise", "warn"}
        What a bad file does. With ``"warn"`` the others are still done.
    scheduler : str or distributed.Client, optional
        A Dask cluster to do the work, whose workers see the files at the same paths.
    events_from : str, optional
        A trigger or light channel. A window is cut wherever it leaves its resting level.
    timezone : str, optional
        That of the labels' clock times, or of a recording's local clock: ``"Europe/Berlin"``.
    columns : dict, optional
        What a column is, by its name: ``"subject"``, ``"time"``, ``"events"``, ``"intervals"``,
        ``"ignore"``, or a kind such as ``"EDA"``, which becomes its name. In `labels` it can also
        be ``"start"``, ``"end"``, ``"duration"`` or ``"file"``.

    Returns
    -------
    DataFrame
        One row for each window: ``source``, ``subject``, ``start_s``, ``end_s``, ``quality``, the
        labels and the features, which with several signals are named like ``EDA__mean``. A row at
        an event has ``trial``, from 1 in each recording, and ``onset_s`` after its labels.
        ``attrs["painfeat"]`` holds the version, the parameters, each
        set's columns and settings, the rates that were read, and how many corrections were applied.
    """
    keywords = dict(locals())
    one_of("errors", errors, ("raise", "warn"))
    shared = {"scr_method": scr_method, "edition": edition, "invert": invert, "mains": mains}
    requests = requests_of(features, cuts_at_events(events, events_from), **shared)
    settings = TableSettings.among(keywords, Selection(signal, requests))
    extraction = Extraction(find_files(inputs, subject_from), labels, settings, corrections)
    batches = extraction.rows_of(extraction.run(n_jobs, scheduler), errors)
    names = extraction.feature_columns
    key_table = pd.DataFrame(keys_of(batches, extraction.label_columns))
    feature_table = pd.DataFrame(values_of(batches, len(names)), columns=names, copy=False)
    table = pd.concat([key_table, feature_table], axis=1)
    table.attrs = {"painfeat": extraction.record(), TIMING: timing_of(table)}
    return table
