"""``painfeat compare``."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ... import evaluate
from ..._core import names_intervals
from ..._features.choice import configured, signal_and_set
from ..._features.sets import COMPARED, FITTED_SETS, WINDOW_SETS
from ..._pipeline.extraction import Extraction, find_files
from ..._pipeline.rows import keys_of
from ..._pipeline.selection import Request, Selection
from ..._pipeline.settings import TableSettings, cuts_at_events
from ..._util.parameters import count
from ...evaluate._compare import Comparison
from ...evaluate._compared_sets import COMPARABLE
from ...evaluate._folds import CrossValidation
from ...evaluate._model_spec import model_specs
from ...evaluate._models import DEFAULT_CLASSIFIER
from ...evaluate._scores import CLASS_METRICS
from ...evaluate._summary import chosen_metric
from .. import scoring
from ..messages import say
from ..option_values import paths_to_read
from ..set_options import with_settings
from ..summary import TableSummary
from . import fnirs
from .measured import MeasuredStudy, measurer_with_samples
from .titles import sets_by_row, split_title

_DEFAULTS = {"features": COMPARED, "protocol": "levels", "model": DEFAULT_CLASSIFIER}
# Its --baseline is a class, and not the period that `extract` means by that.
_NO_BASELINE = {"baseline": None, "baseline_from": "previous"}


def run(typed: Namespace) -> int:
    """Cut the windows, score each feature set on them, and print one table."""
    metric = chosen_metric(typed.metric, CLASS_METRICS)
    scoring.check_outputs(typed, paths_to_read(typed))
    files = find_files(typed.inputs, typed.subject_from)
    is_fnirs = fnirs.is_study(typed, files.sources)
    options = vars(typed) | (fnirs.options_for(typed, files.sources) if is_fnirs else {})
    defaults = {name: value for name, value in _DEFAULTS.items() if options[name] is None}
    arguments = Namespace(**options | defaults)
    comparison = _comparison(arguments)
    titles = [request for title in arguments.features for request in split_title(title)]
    stated = with_settings(titles, arguments.set, COMPARABLE, arguments.signal or [])
    requests = [_request(title, settings, arguments) for title, settings in stated.items()]
    selection = Selection(arguments.signal, requests)
    settings = TableSettings.among(vars(arguments) | _NO_BASELINE, selection)
    extraction = Extraction(files, arguments.labels, settings, arguments.corrections)
    if is_fnirs:
        extraction.sources = [
            fnirs.Haemoglobin(
                source.path,
                source.subject,
                source.labels,
                arguments.against,
                corrections=source.corrections,
            )
            for source in extraction.sources
        ]
    if any(map(names_intervals, selection.named)):
        raise ValueError(
            "compare needs a sampled signal: for beat intervals, use extract and evaluate"
        )
    keys = pd.DataFrame(columns=list(extraction.key_types))
    target = scoring.target_of(keys, arguments.target, set())

    summary = TableSummary(extraction)
    sampled = set(COMPARABLE if arguments.average else FITTED_SETS)
    reports = extraction.run(arguments.jobs, measurer_for=partial(measurer_with_samples, sampled))
    with closing(reports):
        measured = MeasuredStudy(summary.watch(reports), sampled, settings)
    say(summary.text())
    table = pd.DataFrame(keys_of(measured.batches, extraction.label_columns))
    if is_fnirs and len(conditions := table[target].dropna().unique()) == 1:
        raise ValueError(
            f"every block is of {conditions[0]!r}: give --labels, or --against -15 for a block of "
            "rest that starts 15 s before each"
        )
    if arguments.average:
        table = measured.average(table[["subject", target]])
    labels = table[target]
    comparison = replace(comparison, baseline=scoring.baseline_of(labels, arguments.baseline))
    compared = {
        title: measured.compared_set(title, sets, list(stated.values()), arguments.epochs)
        for title, sets in sets_by_row(arguments.features, list(stated), measured.groups).items()
    }
    times = None if arguments.average else table
    predictions = comparison.held_out(compared, labels, table["subject"], times)
    scoring.write_outputs(arguments, predictions, table)
    _print_scores(predictions, target, metric, arguments)
    return summary.status()


def _print_scores(
    predictions: pd.DataFrame, target: str, metric: str, arguments: Namespace
) -> None:
    classes = "all classes at once"
    if arguments.protocol == "levels":
        classes = f"{scoring.baseline_name(predictions)} against each level"
    model = predictions["model"][0]
    folds = "a fixed split of subjects" if arguments.test_subjects else "leaving one subject out"
    print(f"{target}: {metric} of {classes}; {model}, {folds}, {arguments.repeats} repeat(s)\n")
    formats = {"fit_s": "{:.1f}".format, "extract_us": "{:,.0f}".format}
    scores = evaluate.comparison_table(predictions, metric).reset_index()
    print(scores.to_string(index=False, float_format="{:.3f}".format, formatters=formats))
    for section in (scoring.against_chance(predictions, metric), *scoring.tuning(predictions)):
        print(f"\n{section.text()}")


def _comparison(options: Namespace) -> Comparison:
    """Check the model and the folds before any file is measured."""
    count("epochs", options.epochs)
    balanced = not options.unbalanced
    (spec,) = model_specs([options.model], is_classifier=True, tune=options.tune, balanced=balanced)
    validation = CrossValidation(options.repeats, options.seed, options.jobs, options.scheduler)
    return Comparison(
        spec, validation, options.protocol, options.baseline, options.sweep, options.test_subjects
    )


def _request(title: str, settings: dict[str, Any], arguments: Namespace) -> Request:
    """Give a set as `extract` would have it, or the name of one that is fitted."""
    signal, name = signal_and_set(title)
    if name not in WINDOW_SETS:
        return Request(signal, name, None)
    at_events = cuts_at_events(arguments.events, arguments.events_from) and not arguments.average
    feature_set = configured(
        name, settings, at_events, mains=arguments.mains, invert=arguments.invert
    )
    if arguments.average and feature_set.definition.has_nan_reasons:
        raise ValueError(f"--average would blur the beats or breaths that {name} times: drop it")
    return Request(signal, name, feature_set)
