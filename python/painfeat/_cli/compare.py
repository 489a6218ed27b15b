"""``painfeat compare``."""

from argparse import Namespace
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from .. import evaluate
from .._features.choice import configured, signal_and_set
from .._features.sets import COMPARED, WINDOW_SETS
from .._pipeline.measuring import samples_of_signal
from .._pipeline.selection import Request
from .._pipeline.sources import SourceResult
from .._readers.options import names_intervals
from .._util.types import Floats
from ..evaluate._contenders import COMPARABLE
from ..evaluate._scores import CLASS_METRICS
from ..evaluate._summary import chosen_metric
from . import fnirs
from .extract import extraction_of
from .messages import say
from .scoring import baseline_name, baseline_of, check_outputs, running, target_of, write_outputs
from .sets import with_settings
from .tally import Tally
from .titles import features_for, parts_of


def run(arguments: Namespace) -> int:
    """Cut the windows, score each feature set on them, and print one table."""
    metric = chosen_metric(arguments.metric, CLASS_METRICS)
    check_outputs(arguments, filter(None, [*arguments.inputs, arguments.labels]))
    is_fnirs = fnirs.is_study(arguments)
    usual = {"features": COMPARED, "protocol": "levels", "model": "forest"}
    vars(arguments).update({k: v for k, v in usual.items() if getattr(arguments, k) is None})
    titles = {title: parts_of(title) for title in arguments.features}
    parts = [part for own in titles.values() for part in own]
    chosen = with_settings(parts, arguments.set, COMPARABLE, arguments.signal or [])
    requests = [_request(title, given, arguments) for title, given in chosen.items()]
    extraction = extraction_of(arguments, requests, baseline=None, baseline_from="previous")
    if is_fnirs:
        extraction.sources = [
            fnirs.Haemoglobin(
                own.path, own.subject, own.labels, arguments.against, arguments.shared_rate
            )
            for own in extraction.sources
        ]
    if any(map(names_intervals, extraction.settings.selection.named)):
        raise ValueError(
            "compare needs a sampled signal: for beat intervals, use extract and evaluate"
        )
    labels = pd.DataFrame(columns=list(extraction.key_types))
    target = target_of(labels, arguments.target, set())

    tally = Tally(extraction)
    with closing(extraction.run(arguments.jobs, method=samples_of_signal)) as results:
        sources = [result for result in tally.watch(results) if result.rows.count]
    say(tally.report())
    signals = next(iter(sources[0].rows)).signals
    sampled = {name: _sampled(name, sources) for name in signals}
    table = pd.DataFrame(extraction.keys_of([rows for own in sources for rows in own.rows]))
    X: Any = {name: windows for name, (windows, _) in sampled.items()}
    fs: Any = {name: rate for name, (_, rate) in sampled.items()}
    if is_fnirs and len(conditions := table[target].dropna().unique()) == 1:
        raise ValueError(
            f"every block is of {conditions[0]!r}: give --labels, or --against -15 for a block of "
            "rest that starts 15 s before each"
        )
    if arguments.average:
        X, table = _averaged(X, table[["subject", target]])
    if len(sampled) == 1:
        (X,), (fs,) = X.values(), fs.values()
    predictions = evaluate.compare(
        X,
        table[target],
        table["subject"],
        fs=fs,
        features=features_for(titles, chosen, sources),
        epochs=arguments.epochs,
        mains=arguments.mains,
        protocol=arguments.protocol,
        model=arguments.model,
        tune=arguments.tune,
        sweep=arguments.sweep,
        test_subjects=arguments.test_subjects,
        baseline=baseline_of(table[target], arguments.baseline),
        repeats=arguments.repeats,
        balanced=not arguments.unbalanced,
        **running(arguments),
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


def _averaged(X: dict[str, Floats], keys: pd.DataFrame) -> tuple[dict[str, Floats], pd.DataFrame]:
    """Give the mean of each subject's usable windows of each class."""
    groups = [keys[name] for name in keys]
    means = {name: pd.DataFrame(own).groupby(groups).mean() for name, own in X.items()}
    index = next(iter(means.values())).index
    return {name: own.to_numpy() for name, own in means.items()}, index.to_frame(index=False)


def _request(title: str, given: dict[str, Any], arguments: Namespace) -> Request:
    """Give a set, which decides what kind of signal is needed, and so how that is flagged."""
    signal, name = signal_and_set(title)
    if name not in WINDOW_SETS:
        return Request(signal, name, None)
    own = configured(name, given, mains=arguments.mains, invert=arguments.invert)
    return Request(signal, name, own)


def _sampled(name: str, sources: list[SourceResult]) -> tuple[Floats, float]:
    """Give one signal's windows from all files, and their rate."""
    windows = [rows.signals[name].values for source in sources for rows in source.rows]
    shapes = [
        (own.fs, rows.signals[name].values.shape[1])
        for source in sources
        for own in source.samplings
        if own.name == name
        for rows in source.rows
    ]
    # A rate from a time column is an estimate, whose last digits differ from file to file.
    sizes = dict.fromkeys((float(f"{fs:.4g}"), samples) for fs, samples in shapes)
    if len(sizes) > 1:
        found = ", ".join(f"{samples} samples at {fs:g} Hz" for fs, samples in list(sizes)[:3])
        raise ValueError(
            f"the windows{f' of {name}' * bool(name)} must be alike, but have {found}: give "
            "--window or --resample"
        )
    return np.concatenate(windows), shapes[0][0]
