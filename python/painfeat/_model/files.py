"""Predictions for recordings, through the pipeline that made the training table."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._pipeline.assignment import TableSignal
from .._pipeline.extraction import Extraction, find_files
from .._pipeline.file_order import FileOrder
from .._pipeline.measurers import Measurer, measurer_for
from .._pipeline.rows import FileReport, Rows, keys_of, values_of
from .._pipeline.selection import MAGNITUDE, Request, Selection
from .._pipeline.settings import TableSettings
from .._readers.memory import Inputs
from .._readers.options import ReadOptions
from .._readers.source import LabelledRecording
from .._signal.recording import standardised
from .._util.arg_names import arg_name
from .._util.types import AnyPath
from .._util.warnings import warn
from .calibration import CALIBRATING, Rest, calibrated
from .recipe import NO_FEATURES, PREDICTED, ModelRecipe, SignalRecipe, resampling_note
from .runtime import Runtime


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
        Request(name, feature_set.name, feature_set)
        for name, sets in zip(names, recipe.sets, strict=True)
        for feature_set in sets
    ]
    at_events = recipe.events is not None and hop is None
    if hop and recipe.scores_events:
        raise ValueError(f"this model scores the response to each event: drop {arg_name('hop')}")
    selection = Selection(None, requests)
    rates = {
        MAGNITUDE if trained.is_vector else name: trained.rates[0]
        for name, trained in zip(names, recipe.signals, strict=True)
        if trained.rates
    }
    if at_events:
        reading = replace(reading, events_from=reading.events_from or recipe.events_from)
    return TableSettings(
        selection=selection,
        reading=reading,
        window=recipe.window,
        hop=recipe.hop if hop is None else hop,
        events=at_events and (recipe.events or True),
        offset=recipe.offset if at_events else 0.0,
        baseline=None,
        baseline_from="previous",
        invert=recipe.invert,
        mains=recipe.mains,
        resample=next(iter(rates.values()), None) if selection.is_one_signal else rates,
        keep_flagged=False,
        # Only a calibration needs to know which files are one person's.
        subject_from=subject_from or (None if recipe.calibration else "name"),
    )


def _names(signals: list[SignalRecipe], renaming: str | Mapping[str, str] | None) -> list[str]:
    """Give what the recordings call each of the model's signals."""
    titles = [signal.title for signal in signals]
    if isinstance(renaming, str) and len(signals) > 1:
        raise ValueError(f"{arg_name('signal')} must say which of {titles} each name is for")
    renamed = {titles[0]: renaming} if isinstance(renaming, str) else dict(renaming or {})
    if unknown := [name for name in renamed if name not in titles]:
        raise ValueError(f"the model has the signal(s) {titles}, not {unknown[0]!r}")
    return [renamed.get(signal.title, signal.name) for signal in signals]


def _measurer_for(
    recipe: ModelRecipe,
    labelled: LabelledRecording,
    table_signal: TableSignal,
    settings: TableSettings,
) -> Measurer:
    """Check a signal against the one that was trained on, and measure it as that was."""
    by_request = [trained for trained in recipe.signals for _ in trained.sets]
    trained, *others = (by_request[group.request] for group in table_signal.sets)
    for other in others:
        if other is not trained:
            raise ValueError(
                f"one signal cannot be both the model's {trained.title} and its {other.title}"
            )
    if (signal := table_signal.signal) is None:
        return measurer_for(labelled, table_signal, settings)
    settings = copy(settings)
    rate = settings.resample = trained.rate_for(signal)
    if trained.kind and not signal.kind:  # So that it is flagged as the training windows were.
        (of_that_kind,) = standardised([replace(signal, name=trained.kind.upper())]).values()
        table_signal = table_signal._replace(signal=of_that_kind)
    measurer = measurer_for(labelled, table_signal, settings)
    if rate:
        measurer.notes.append(resampling_note(signal.name, signal.fs, rate))
    return measurer


def started(
    recipe: ModelRecipe,
    inputs: Inputs,
    labels: AnyPath | pd.DataFrame | None,
    settings: TableSettings,
    rest: Rest | None,
    n_jobs: int | None,
) -> tuple[Extraction, Generator[FileReport, None, None]]:
    """Find the files, and give each one's features as they are asked for."""
    extraction = Extraction(find_files(inputs, settings.subject_from), labels, settings)
    calibration, known = recipe.calibration, extraction.label_columns
    if isinstance(calibration, tuple) and not rest and calibration[0] not in known:
        raise ValueError(
            f"this model calibrates on {'='.join(calibration)}: give {arg_name('labels')} "
            f"with that column, or the start and end as {arg_name('rest')}"
        )
    return extraction, extraction.run(n_jobs, measurer_for=partial(_measurer_for, recipe))


def predictions_of(
    runtime: Runtime,
    batches: list[Rows],
    labels: Iterable[str],
    order: FileOrder,
    rest: Rest | None,
) -> pd.DataFrame:
    """Give a row for each window, with a prediction unless it is flagged or calibrates."""
    recipe, table = runtime.recipe, pd.DataFrame(keys_of(batches, labels))
    if taken := [name for name in recipe.outputs if name in table]:
        raise ValueError(f"the label {taken[0]!r} has the name of another column: rename it")
    X = values_of(batches, len(recipe.columns))
    is_usable = np.fromiter(_are_usable(batches), bool)
    is_blank = is_usable & np.isnan(X).all(axis=1)
    table.loc[is_blank, "quality"] = NO_FEATURES
    is_usable &= ~is_blank
    if recipe.calibration:
        X, is_early = calibrated(table, X, is_usable, recipe.calibration, rest, order)
        table.loc[is_early, "quality"] = CALIBRATING
        is_usable &= ~is_early
        for name in sorted({*table["subject"][is_early]} - {*table["subject"][is_usable]}):
            warn(UserWarning(f"the calibration of {name!r} never ends, so nothing is predicted"))
    predictions: Any = np.full(len(X), None if recipe.classes else np.nan)
    probabilities = np.full((len(X), len(recipe.outputs) - 1), np.nan)
    # The nearest neighbours hold a distance for each row and training window.
    for rows in np.array_split(np.flatnonzero(is_usable), 1 + is_usable.sum() // 256):
        if len(rows):
            predictions[rows], probabilities[rows] = runtime.run(X[rows])
    return table.assign(**dict(zip(recipe.outputs, [predictions, *probabilities.T], strict=True)))


def _are_usable(batches: list[Rows]) -> Iterator[bool]:
    for rows in batches:
        for by_signal in zip(*rows.qualities.values(), strict=True):
            yield all(quality in PREDICTED for quality in by_signal)
