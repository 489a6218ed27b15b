"""Predictions for recordings, through the pipeline that made the training table."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._pipeline.channels import Channel
from .._pipeline.extraction import Extraction, features_of_channel
from .._pipeline.file_order import FileOrder
from .._pipeline.measuring import Method
from .._pipeline.rows import Rows, keys_of
from .._pipeline.selection import Request, Selection
from .._pipeline.settings import TableSettings
from .._pipeline.sources import Job, Measuring, SourceResult, process
from .._pipeline.suiting import MAGNITUDE
from .._readers.options import ReadOptions
from .._readers.read import finished
from .._readers.source import LabelledRecording, Source
from .._signal.recording import Recording, standardised
from .._util.parameters import jobs
from .._util.spelling import spelled
from .._util.types import AnyPath
from .._util.warnings import warn
from .calibration import CALIBRATING, Rest, calibrated
from .recipe import NO_FEATURES, PREDICTED, ModelRecipe, SignalRecipe, resampling_note
from .runtime import Runtime


@dataclass(frozen=True, slots=True)
class InMemory(Source):
    """A recording that has been read already."""

    recording: Recording | None = None

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        assert self.recording
        # A unit is converted in place, and the samples are the user's.
        signals = (
            replace(own, values=own.values.copy()) for own in self.recording.signals.values()
        )
        whole = replace(self.recording, signals=standardised(signals))
        return [finished(whole, options)]


def settings_of(
    recipe: ModelRecipe,
    signal: str | Mapping[str, str] | None,
    hop: float | None,
    reading: ReadOptions,
    subject_from: str | None,
) -> TableSettings:
    """Ask for the model's columns alone. With a `hop`, windows slide even if it knew events."""
    names = _names(recipe.signals, signal)
    requests = [
        Request(name, own.name, own)
        for name, sets in zip(names, recipe.sets, strict=True)
        for own in sets
    ]
    at_events = recipe.events is not None and hop is None
    if hop and recipe.scores_events:
        raise ValueError(f"this model scores the response to each event: drop {spelled('hop')}")
    selection = Selection(None, requests)
    rates = {
        MAGNITUDE if own.is_vector else name: own.rates[0]
        for name, own in zip(names, recipe.signals, strict=True)
        if own.rates
    }
    return TableSettings(
        selection=selection,
        reading=replace(reading, events_from=reading.events_from or recipe.events_from)
        if at_events
        else reading,
        window=recipe.window,
        hop=recipe.hop if hop is None else hop,
        events=at_events and (recipe.events or True),
        offset=recipe.offset * at_events,
        baseline=None,
        baseline_from="previous",
        invert=recipe.invert,
        mains=recipe.mains,
        resample=next(iter(rates.values()), None) if selection.is_one_signal else rates,
        keep_flagged=False,
        subject_from=subject_from,
    )


def _names(signals: list[SignalRecipe], given: str | Mapping[str, str] | None) -> list[str]:
    """Give what the recordings call each of the model's signals."""
    titles = [own.title for own in signals]
    if isinstance(given, str) and len(signals) > 1:
        raise ValueError(f"{spelled('signal')} must say which of {titles} each name is for")
    renamed = {titles[0]: given} if isinstance(given, str) else dict(given or {})
    if unknown := [name for name in renamed if name not in titles]:
        raise ValueError(f"the model has the signal(s) {titles}, not {unknown[0]!r}")
    return [renamed.get(own.title, own.name) for own in signals]


def _method_of(recipe: ModelRecipe) -> Measuring:
    """Give the way to the model's columns, which checks each signal first."""
    return partial(_measuring, [own for own in recipe.signals for _ in own.sets])


def _measuring(
    by_request: list[SignalRecipe],
    labelled: LabelledRecording,
    channel: Channel,
    settings: TableSettings,
) -> Method:
    own, *others = (by_request[part.request] for part in channel.sets)
    if other := next((each for each in others if each is not own), None):
        raise ValueError(f"one signal cannot be both the model's {own.title} and its {other.title}")
    if (signal := channel.signal) is None:
        return features_of_channel(labelled, channel, settings)
    settings = copy(settings)
    rate = settings.resample = own.rate_for(signal)
    if own.kind and not signal.kind:  # So that it is flagged as the training windows were.
        (named,) = standardised([replace(signal, name=own.kind.upper())]).values()
        channel = channel._replace(signal=named)
    method = features_of_channel(labelled, channel, settings)
    notes = [resampling_note(signal.name, signal.fs, rate)] if rate else []
    return method._replace(notes=(*method.notes, *notes))


def started(
    recipe: ModelRecipe,
    inputs: AnyPath | Iterable[AnyPath],
    labels: AnyPath | pd.DataFrame | None,
    settings: TableSettings,
    rest: Rest | None,
    n_jobs: int | None,
) -> tuple[Extraction, Generator[SourceResult, None, None]]:
    """Find the files, and give each one's features as they are asked for."""
    extraction = Extraction(inputs, labels, settings)
    _require_rest(recipe, extraction.label_columns, rest)
    return extraction, extraction.run(n_jobs, method=_method_of(recipe))


def rows_of(
    recipe: ModelRecipe,
    inputs: Recording | AnyPath | Iterable[AnyPath],
    labels: AnyPath | pd.DataFrame | None,
    settings: TableSettings,
    rest: Rest | None,
    n_jobs: int | None,
) -> tuple[list[Rows], list[str], FileOrder]:
    """Give the windows' features, their labels' names and the files' order, or else fail."""
    results: Iterable[SourceResult]
    extraction = None
    if isinstance(inputs, Recording):
        if labels is not None:
            raise ValueError("labels go with files, and not with a recording that is read already")
        names, notes = ["event"] * bool(settings.events), []
        _require_rest(recipe, names, rest)
        threads = _core.thread_count(jobs(n_jobs))
        job = Job(settings=settings, method=_method_of(recipe), n_jobs=threads)
        results = process([InMemory("", inputs.subject, recording=inputs)], job)
    else:
        extraction, results = started(recipe, inputs, labels, settings, rest, n_jobs)
        names, notes = extraction.label_columns, list(extraction.notes)
    parts: list[Rows] = []
    for own in results:
        source = f"{own.source}: " * bool(own.source)
        if own.error:
            raise ValueError(source + own.error)
        notes += [source + note for note in own.notes]
        parts += own.rows
    for note in notes:
        warn(UserWarning(note))
    return parts, names, extraction.order if extraction else {}


def _require_rest(recipe: ModelRecipe, labels: Iterable[str], rest: Rest | None) -> None:
    """Stop before any work if nothing tells when the subjects rest."""
    if isinstance(recipe.calibration, tuple) and not rest and recipe.calibration[0] not in labels:
        raise ValueError(
            f"this model calibrates on {'='.join(recipe.calibration)}: give {spelled('labels')} "
            f"with that column, or the start and end as {spelled('rest')}"
        )


def predictions_of(
    runtime: Runtime, parts: list[Rows], labels: Iterable[str], order: FileOrder, rest: Rest | None
) -> pd.DataFrame:
    """Give a row for each window, with a prediction unless it is flagged or calibrates."""
    recipe, table = runtime.recipe, pd.DataFrame(keys_of(parts, labels))
    if taken := [name for name in recipe.outputs if name in table]:
        raise ValueError(f"the label {taken[0]!r} has the name of another column: rename it")
    X = np.concatenate([np.empty((0, len(recipe.columns))), *(own.values for own in parts)])
    is_usable = np.fromiter(_are_usable(parts), bool)
    is_blank = is_usable & np.isnan(X).all(axis=1)
    table.loc[is_blank, "quality"], is_usable = NO_FEATURES, is_usable & ~is_blank
    if recipe.calibration:
        X, is_early = calibrated(table, X, is_usable, recipe.calibration, rest, order)
        table.loc[is_early, "quality"], is_usable = CALIBRATING, is_usable & ~is_early
        for name in sorted({*table["subject"][is_early]} - {*table["subject"][is_usable]}):
            warn(UserWarning(f"the calibration of {name!r} never ends, so nothing is predicted"))
    predictions: Any = np.full(len(X), None if recipe.classes else np.nan)
    shares = np.full((len(X), len(recipe.outputs) - 1), np.nan)
    # The nearest neighbours hold a distance for each row and training window.
    for rows in np.array_split(np.flatnonzero(is_usable), 1 + is_usable.sum() // 256):
        if len(rows):
            predictions[rows], shares[rows] = runtime.run(X[rows])
    return table.assign(**dict(zip(recipe.outputs, [predictions, *shares.T], strict=True)))


def _are_usable(parts: list[Rows]) -> Iterator[bool]:
    for rows in parts:
        for qualities in zip(*(own.qualities for own in rows.signals.values()), strict=True):
            yield all(own in PREDICTED for own in qualities)
