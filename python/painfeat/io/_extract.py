"""From files to a table of features."""

import os
import warnings
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from tqdm import tqdm

from .. import _core
from .._beats import MAINS
from .._catalogue import as_names
from .._feature_sets import as_set_names, column_names
from .._parameters import finite, flag, jobs, one_of, positive
from ._find import find_sources, with_labels
from ._formats.options import Options
from ._labels import read_labels
from ._read import AnyPath
from ._rows import KEY_TYPES, Recipe, Rows
from ._source import Source
from ._span_rows import Baseline, checked_baseline, signals_by_kind
from ._spread import on_cluster, on_threads

#: Raise this when a stored table's layout changes, and migrate older ones in `read_features`.
TABLE_FORMAT = 1


@dataclass(frozen=True)
class Extraction:
    """A checked request, whose rows come source by source."""

    sources: list[Source]
    recipe: Recipe
    #: The columns before the features, with their types.
    key_types: dict[str, type]
    feature_columns: list[str]
    #: What is stored with the table.
    provenance: dict[str, Any]
    notes: list[str]

    def run(self, n_jobs: int | None, scheduler: object) -> Generator[Rows, None, None]:
        """Give each source's rows in order, with a progress bar on a terminal."""
        if scheduler is None:
            cores = _core.thread_count(jobs(n_jobs))
            threads = min(cores, len(self.sources))
            rows = on_threads(self.sources, replace(self.recipe, n_jobs=cores // threads), threads)
        else:
            rows = on_cluster(self.sources, self.recipe, scheduler)
        bar = tqdm(
            total=len(self.sources), desc="Extracting", unit="file", leave=False, disable=None
        )
        with closing(rows), bar:
            for own in rows:
                yield own
                bar.update()


def prepare(
    inputs: AnyPath | Iterable[AnyPath],
    *,
    signal: str | None,
    features: str | Iterable[str],
    window: float | None,
    hop: float | None,
    events: bool | str | Iterable[str],
    offset: float,
    labels: AnyPath | pd.DataFrame | None,
    baseline: Baseline | None,
    invert: bool,
    mains: float,
    resample: float | None,
    keep_flagged: bool,
    subject_from: str,
    **reading: Any,  # noqa: ANN401
) -> Extraction:
    """Check the settings of `extract`, and find the files."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not given:
        raise ValueError("there is no input")
    sets = as_set_names(features)
    signals = None if signal is None else tuple(as_names("signal", [signal]))
    choice: dict[str, str] = {}
    from_intervals = str(signal).upper() == "IBI"
    if from_intervals and (sets != ["hrv"] or resample):
        raise ValueError("beat intervals give hrv alone, and are not resampled")
    if "autonomic" in sets or baseline is not None:
        if sets != ["autonomic"] or baseline is None or resample:
            raise ValueError(
                "autonomic comes alone, is not resampled, and needs a baseline: give baseline"
            )
        choice, baseline = signals_by_kind(signal), checked_baseline(baseline)
        signals = tuple(choice.values()) or None
    options = Options(None if from_intervals else signals, **reading)
    picked = (() if events else None) if isinstance(events, bool) else as_names("events", events)
    if hop is not None and (picked is not None or window is None):
        raise ValueError("hop goes with window, and not with events")
    if finite("offset", offset) and picked is None:
        raise ValueError("offset goes with events")

    from_folder = one_of("subject_from", subject_from, ("name", "parent")) == "parent"
    sources, notes = find_sources([os.fspath(path) for path in given], from_folder)
    label_types = {name: kind for s in sources for name, kind in s.label_types().items()}
    if labels is not None:
        table = read_labels(labels, options)
        sources, unmatched = with_labels(sources, table)
        label_types, notes = table.types, notes + unmatched
    if window is None and (
        picked is not None or not all(s.spans or s.label_types() for s in sources)
    ):
        raise ValueError("the windows have no length: give window, in seconds")

    columns = column_names(sets)
    added: dict[str, type] = {} if picked is None else {"event": str}
    if taken := [name for name in label_types if name in {*KEY_TYPES, *added, *columns}]:
        raise ValueError(f"the label {taken[0]!r} has the name of another column: rename it")
    label_types = label_types | added
    recipe = Recipe(
        options,
        tuple(sets),
        None if window is None else positive("window", window),
        None if hop is None else positive("hop", hop),
        None if picked is None else tuple(picked),
        float(offset),
        None if resample is None else positive("resample", resample),
        flag("keep_flagged", keep_flagged),
        baseline,
        choice,
        from_intervals,
        flag("invert", invert),
        positive("mains", mains),
        tuple(label_types),
        str(Path.cwd()),
        n_jobs=1,
    )
    settings = (
        "features",
        "window",
        "hop",
        "events",
        "offset",
        "baseline",
        "invert",
        "mains",
        "resample",
        "keep_flagged",
    )
    provenance = {
        "format": TABLE_FORMAT,
        "painfeat": _core.VERSION,
        "simd": _core.simd_level(),
        "inputs": [os.fspath(path) for path in given],
        "labels": os.fspath(labels) if isinstance(labels, str | os.PathLike) else None,
        "parameters": {
            "signal": signal,
            **{name: getattr(recipe, name) for name in settings},
            "subject_from": subject_from,
            **{name: value for name, value in asdict(options).items() if name != "signals"},
        },
    }
    return Extraction(sources, recipe, KEY_TYPES | label_types, columns, provenance, notes)


def extract(
    inputs: AnyPath | Iterable[AnyPath],
    *,
    signal: str | None = None,
    features: str | Iterable[str] = "hcf",
    window: float | None = None,
    hop: float | None = None,
    events: bool | str | Iterable[str] = False,
    offset: float = 0.0,
    labels: AnyPath | pd.DataFrame | None = None,
    baseline: Baseline | None = None,
    invert: bool = False,
    mains: float = MAINS,
    resample: float | None = None,
    keep_flagged: bool = False,
    subject_from: Literal["name", "parent"] = "name",
    errors: Literal["raise", "warn"] = "raise",
    n_jobs: int | None = None,
    scheduler: object = None,
    **reading: Any,  # noqa: ANN401
) -> pd.DataFrame:
    """Read recordings, cut and flag their windows, and extract features, as ``painfeat extract``.

    Parameters
    ----------
    inputs : path or list of paths
        Files that `read` reads, folders of them, or a BioVid or PainMonit folder.
    signal : str, optional
        Its name or kind, such as ``"EDA"``. A file with one signal needs none. ``"IBI"`` takes
        ``hrv`` from an E4's intervals. ``autonomic`` finds its signals, or takes them as
        ``"ecg=II,ppg=PLETH"``.
    features : str or list of str
        Feature sets by name.
    window, hop : float, optional
        The windows' length, and the time between their starts, in seconds. Without `window`, each
        labelled span, or each trial of a data set, is one window.
    events : bool or list of str
        Whether to cut one window at each of the recording's events, or at which labels.
    offset : float
        The seconds from an event to its window's start.
    labels : path or DataFrame, optional
        ``subject``, ``start_s``, ``end_s`` and any label columns. Windows are cut inside the spans.
    baseline : (float, float) or (str, str), optional
        For ``autonomic``, whose state is each window: a start and an end in seconds, or a label's
        column and value, which mean the first such span.
    invert, mains
        As for `pulses` and `r_peaks`.
    resample : float, optional
        A rate in Hz to bring each window to, after it is flagged.
    keep_flagged : bool
        Whether a flagged window gets its features instead of NaN. One with a gap never does.
    subject_from : {"name", "parent"}
        Whether a recording's own name or that of the folder it lies in is its subject.
    errors : {"raise", "warn"}
        What a bad file does. With ``"warn"`` the others are still done.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.
    scheduler : str or distributed.Client, optional
        A Dask cluster to do the work, whose workers see the files at the same paths.
    **reading
        `fs` and the other keywords of `read`.

    Returns
    -------
    DataFrame
        One row for each window: ``source``, ``subject``, ``start_s``, ``quality``, the labels and
        the features. ``attrs["painfeat"]`` holds the version and the parameters.
    """
    one_of("errors", errors, ("raise", "warn"))
    extraction = prepare(
        inputs,
        signal=signal,
        features=features,
        window=window,
        hop=hop,
        events=events,
        offset=offset,
        labels=labels,
        baseline=baseline,
        invert=invert,
        mains=mains,
        resample=resample,
        keep_flagged=keep_flagged,
        subject_from=subject_from,
        **reading,
    )
    notes, keys = list(extraction.notes), []
    blocks = [np.empty((0, len(extraction.feature_columns)))]
    with closing(extraction.run(n_jobs, scheduler)) as results:
        for rows in results:
            if rows.error and errors == "raise":
                raise ValueError(f"{rows.source}: {rows.error}")
            notes += [f"{rows.source}: {note}" for note in [*rows.notes, rows.error] if note]
            keys += rows.keys
            blocks += rows.blocks
    for note in notes:
        warnings.warn(note, stacklevel=2)
    table = pd.DataFrame(keys, columns=list(extraction.key_types)).join(
        pd.DataFrame(np.concatenate(blocks), columns=extraction.feature_columns)
    )
    table.attrs["painfeat"] = extraction.provenance
    return table
