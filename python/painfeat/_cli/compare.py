"""``painfeat compare``."""

from argparse import Namespace
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from .. import evaluate
from .._features.choice import configured, signal_and_set
from .._features.sets import WINDOW_SETS
from .._pipeline.measuring import samples_of_signal
from .._pipeline.selection import Request
from .._pipeline.sources import SourceResult
from .._readers.options import names_intervals
from .._util.types import Floats
from ..evaluate._contenders import COMPARABLE
from ..evaluate._scores import CLASS_METRICS
from ..evaluate._summary import chosen_metric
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
    titles = {title: parts_of(title) for title in arguments.features}
    parts = [part for own in titles.values() for part in own]
    chosen = with_settings(parts, arguments.set, COMPARABLE, arguments.signal or [])
    requests = [_request(title, given, arguments) for title, given in chosen.items()]
    extraction = extraction_of(arguments, requests, baseline=None, baseline_from="previous")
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
        baseline=baseline_of(table[target], arguments.baseline),
        repeats=arguments.repeats,
        balanced=not arguments.unbalanced,
        **running(arguments),
    )
    write_outputs(arguments, predictions, table)
    print(
        f"{target}: {metric} of {baseline_name(predictions)} against each level; random forest, "
        f"leaving one subject out, {arguments.repeats} run(s)\n"
    )
    formats = {"fit_s": "{:.1f}".format, "extract_us": "{:,.0f}".format}
    summed = evaluate.comparison_table(predictions, metric).reset_index()
    print(summed.to_string(index=False, float_format="{:.3f}".format, formatters=formats))
    return tally.status()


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
