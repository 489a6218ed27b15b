"""``painfeat compare``."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from .. import evaluate
from .._features.choice import configured, signal_and_set
from .._features.sets import COMPARED, FITTED_SETS, WINDOW_SETS
from .._pipeline.holding import held
from .._pipeline.measuring import features_and_samples
from .._pipeline.selection import Request
from .._readers.find import find_sources
from .._readers.options import names_intervals
from .._util.parameters import count
from ..evaluate._compare import Comparison
from ..evaluate._contenders import COMPARABLE
from ..evaluate._recipe import recipes
from ..evaluate._scores import CLASS_METRICS
from ..evaluate._summary import chosen_metric
from . import fnirs
from .contending import Contending
from .extract import extraction_of
from .messages import say
from .scoring import baseline_name, baseline_of, check_outputs, target_of, write_outputs
from .sets import with_settings
from .tally import Tally
from .titles import parts_of, rows_of


def run(arguments: Namespace) -> int:
    """Cut the windows, score each feature set on them, and print one table."""
    metric = chosen_metric(arguments.metric, CLASS_METRICS)
    check_outputs(arguments, filter(None, [*arguments.inputs, arguments.labels]))
    found = find_sources(arguments.inputs, arguments.subject_from == "parent")
    is_fnirs = fnirs.is_study(arguments, found[0])
    usual = {"features": COMPARED, "protocol": "levels", "model": "forest"}
    vars(arguments).update({k: v for k, v in usual.items() if getattr(arguments, k) is None})
    comparison = _comparison(arguments)
    titles = {title: parts_of(title) for title in arguments.features}
    parts = [part for own in titles.values() for part in own]
    chosen = with_settings(parts, arguments.set, COMPARABLE, arguments.signal or [])
    requests = [_request(title, given, arguments) for title, given in chosen.items()]
    extraction = extraction_of(arguments, requests, found, baseline=None, baseline_from="previous")
    if is_fnirs:
        extraction.sources = [
            fnirs.Haemoglobin(own.path, own.subject, own.labels, arguments.against)
            for own in extraction.sources
        ]
    if any(map(names_intervals, extraction.settings.selection.named)):
        raise ValueError(
            "compare needs a sampled signal: for beat intervals, use extract and evaluate"
        )
    labels = pd.DataFrame(columns=list(extraction.key_types))
    target = target_of(labels, arguments.target, set())

    tally = Tally(extraction)
    sampled = set(COMPARABLE if arguments.average else FITTED_SETS)
    method = partial(features_and_samples, sampled)
    with closing(extraction.run(arguments.jobs, method=method)) as results:
        windows = held(tally.watch(results), sampled)
    say(tally.report())
    table = pd.DataFrame(extraction.keys_of(windows.rows))
    if is_fnirs and len(conditions := table[target].dropna().unique()) == 1:
        raise ValueError(
            f"every block is of {conditions[0]!r}: give --labels, or --against -15 for a block of "
            "rest that starts 15 s before each"
        )
    contending = Contending(windows, extraction.settings, list(chosen.values()), arguments)
    if arguments.average:
        table = contending.average(table[["subject", target]])
    rows = rows_of(titles, list(chosen), windows.parts)
    comparison = replace(comparison, baseline=baseline_of(table[target], arguments.baseline))
    predictions = comparison.held_out(
        {title: contending.contender(title, sets) for title, sets in rows.items()},
        table[target],
        table["subject"],
        None if arguments.average else table,
        arguments.seed,
        arguments.jobs,
        arguments.scheduler,
    )
    write_outputs(arguments, predictions, table)
    classes = "all classes at once"
    if arguments.protocol == "levels":
        classes = f"{baseline_name(predictions)} against each level"
    model = predictions["model"][0].replace("forest", "random forest")
    folds = "a fixed split of subjects" if arguments.test_subjects else "leaving one subject out"
    print(f"{target}: {metric} of {classes}; {model}, {folds}, {arguments.repeats} run(s)\n")
    formats = {"fit_s": "{:.1f}".format, "extract_us": "{:,.0f}".format}
    summed = evaluate.comparison_table(predictions, metric).reset_index()
    print(summed.to_string(index=False, float_format="{:.3f}".format, formatters=formats))
    if "tuned" in predictions:
        for name, chosen_values in predictions.groupby("features", sort=False)["tuned"]:
            for usual_choice in chosen_values.mode()[:1]:
                print(f"{name}: the training subjects mostly chose {usual_choice}")
    return tally.status()


def _comparison(given: Namespace) -> Comparison:
    """Check the model and the folds before any file is measured."""
    count("epochs", given.epochs)
    (recipe,) = recipes(
        [(None, given.model)],
        is_classifier=True,
        tune=given.tune,
        top=None,
        balanced=not given.unbalanced,
    )
    return Comparison(
        recipe, given.protocol, given.baseline, given.sweep, given.test_subjects, given.repeats
    )


def _request(title: str, given: dict[str, Any], arguments: Namespace) -> Request:
    """Give a set as `extract` would have it, or the name of one that is fitted."""
    signal, name = signal_and_set(title)
    if name not in WINDOW_SETS:
        return Request(signal, name, None)
    at_events = arguments.events is not False or bool(arguments.events_from)
    at_events &= not arguments.average
    own = configured(name, given, at_events, mains=arguments.mains, invert=arguments.invert)
    if arguments.average and own.entry.has_nan_reasons:
        raise ValueError(f"--average would blur the beats or breaths that {name} times: drop it")
    return Request(signal, name, own)
