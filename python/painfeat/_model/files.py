"""Predictions for recordings, through the pipeline that made the training table."""

from collections.abc import Generator, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from .._features.choice import configured
from .._features.sets import BASELINE_SET
from .._pipeline.assignment import TableSignal
from .._pipeline.extraction import Extraction, find_files
from .._pipeline.measurers import BaselineMeasurer, Measurer, SampleMeasurer, measurer_for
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
from .calibration import CALIBRATING, Features, Preparation, Rest
from .recipe import PREDICTED, ModelRecipe, SignalRecipe, resampling_note
from .runtime import Runtime


def settings_of(
    recipe: ModelRecipe,
    signal: str | Mapping[str, str] | None,
    hop: float | None,
    reading: ReadOptions,
    subject_from: str | None,
) -> TableSettings:
    """Ask for the model's columns alone. With a `hop`, windows slide even if it knew events."""
    names = names_in_files(recipe.signals, signal)
    requests = [
        Request(name, title, feature_set)
        for name, trained, sets in zip(names, recipe.signals, recipe.sets, strict=True)
        for title, feature_set in zip(trained.sets, sets, strict=True)
    ]
    at_events = recipe.events is not None and hop is None
    if hop and recipe.scores_events:
        raise ValueError(f"this model scores the response to each event: drop {arg_name('hop')}")
    selection = Selection(None, requests)
    if autonomic := recipe.autonomic:
        by_kind = [f"{each.kind}={name}" for each, name in zip(recipe.signals, names, strict=True)]
        request = Request("", BASELINE_SET, configured(BASELINE_SET, autonomic.settings))
        selection = Selection(by_kind, [request])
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
        baseline=tuple(autonomic.baseline) if autonomic else None,
        baseline_from=autonomic.baseline_from if autonomic else "previous",
        invert=recipe.invert,
        mains=recipe.mains,
        resample=next(iter(rates.values()), None) if selection.is_one_signal else rates,
        keep_flagged=False,
        # Only a calibration needs to know which files are one person's.
        subject_from=subject_from or (None if recipe.calibration else "name"),
    )


def names_in_files(
    signals: list[SignalRecipe], renaming: str | Mapping[str, str] | None
) -> list[str]:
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
    if recipe.autonomic:
        joint = BaselineMeasurer(labelled, settings)
        for trained, found in zip(recipe.signals, joint.signals.values(), strict=True):
            trained.rate_for(found)
        return joint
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
    measurer = SampleMeasurer(
        labelled, table_signal, settings, isolates_windows=recipe.isolates_windows
    )
    if rate:
        measurer.notes.append(resampling_note(signal.name, signal.fs, rate))
    return measurer


def started(
    recipe: ModelRecipe,
    inputs: Inputs,
    labels: AnyPath | pd.DataFrame | None,
    corrections: AnyPath | pd.DataFrame | None,
    settings: TableSettings,
    rest: Rest | None,
    n_jobs: int | None,
) -> tuple[Extraction, Generator[FileReport, None, None]]:
    """Find the files, and give each one's features as they are asked for."""
    if settings.baseline and rest:  # Its times stand in for the baseline's label.
        settings = replace(settings, baseline=rest)
    extraction = Extraction(
        find_files(inputs, settings.subject_from), labels, settings, corrections
    )
    if recipe.rest_label and not rest and recipe.rest_label[0] not in extraction.label_columns:
        use = "has its baseline in" if recipe.autonomic else "calibrates on"
        raise ValueError(
            f"this model {use} {'='.join(recipe.rest_label)}: give {arg_name('labels')} "
            f"with that column, or the start and end as {arg_name('rest')}"
        )
    return extraction, extraction.run(n_jobs, measurer_for=partial(_measurer_for, recipe))


def predictions_of(
    runtime: Runtime,
    batches: list[Rows],
    extraction: Extraction,
    rest: Rest | None,
    n_jobs: int | None,
) -> pd.DataFrame:
    """Give a row for each window of some files, with a prediction unless none can be made."""
    recipe, settings = runtime.recipe, extraction.settings

    def unlabelled() -> Features:
        whole = copy(extraction)
        whole.sources = [replace(source, labels=None) for source in extraction.sources]
        reports = whole.run(n_jobs, measurer_for=partial(_measurer_for, recipe))
        return _features_of(recipe, [rows for report in reports for rows in report.rows], [])

    features = _features_of(recipe, batches, extraction.label_columns)
    preparation = Preparation(
        recipe.widths, recipe.fallback, recipe.calibration, rest, extraction.order
    )
    hop = None if settings.events else settings.hop or settings.window
    X, causes = preparation.apply(features, hop, unlabelled)
    if taken := [name for name in recipe.outputs if name in features.keys]:
        raise ValueError(f"the label {taken[0]!r} has the name of another column: rename it")
    predicted = np.array(runtime.run(X), list(recipe.outputs.items()))
    table = features.keys.assign(**{name: predicted[name] for name in recipe.outputs})
    table["quality"] = table["quality"].mask(pd.notna(causes), causes)
    subjects = table["subject"]
    waiting = {*subjects[causes == CALIBRATING]} - {*subjects[table["prediction"].notna()]}
    for name in sorted(waiting):
        warn(UserWarning(f"the calibration of {name!r} never ends, so nothing is predicted"))
    return table


def _features_of(recipe: ModelRecipe, batches: list[Rows], labels: Iterable[str]) -> Features:
    qualities = [row for rows in batches for row in zip(*rows.qualities.values(), strict=True)]
    is_usable = np.isin(np.reshape(qualities, (-1, len(recipe.widths))), PREDICTED)
    if recipe.autonomic:  # A flagged signal's measures are NaN already, as they were in training.
        is_usable[:] = True
    keys = pd.DataFrame(keys_of(batches, labels))
    return Features(keys, values_of(batches, len(recipe.columns)), is_usable)
