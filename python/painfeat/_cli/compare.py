"""``painfeat compare``."""

from argparse import Namespace
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from .. import evaluate
from .._features.choice import configured
from .._features.hrv import HRV
from .._features.sets import WINDOW_SETS
from .._pipeline.measuring import SAMPLED, samples_of_signal
from .._pipeline.sources import SourceResult
from ..evaluate._contenders import COMPARABLE
from ..evaluate._scores import CLASS_METRICS
from ..evaluate._summary import chosen_metric
from .extract import Tally, extraction_of
from .messages import say
from .scoring import baseline_name, baseline_of, check_outputs, running, target_of, write_outputs
from .sets import with_settings


def run(arguments: Namespace) -> int:
    """Cut the windows, score each feature set on them, and print one table."""
    if str(arguments.signal).upper() == "IBI":
        raise ValueError(
            "compare needs a sampled signal: for beat intervals, use extract and evaluate"
        )
    metric = chosen_metric(arguments.metric, CLASS_METRICS)
    check_outputs(arguments, filter(None, [*arguments.inputs, arguments.labels]))
    chosen = with_settings(arguments.features, arguments.set, COMPARABLE)
    # These decide what kind of signal is needed, and so how it is flagged.
    fixed = [
        configured(name, given, mains=arguments.mains, invert=arguments.invert)
        for name, given in chosen.items()
        if name in WINDOW_SETS
    ]
    extraction = extraction_of(arguments, fixed, baseline=None)
    labels = pd.DataFrame(columns=list(extraction.key_types))
    target = target_of(labels, arguments.target, set())

    tally = Tally(extraction)
    with closing(extraction.run(arguments.jobs, method=samples_of_signal)) as results:
        sources = [result for result in tally.watch(results) if result.rows.count]
    say(tally.report())
    shapes = [
        (arguments.resample or fs, rows.values.shape[1])
        for result in sources
        for fs in _rates(result)
        for rows in result.rows
    ]
    # A rate from a time column is an estimate, whose last digits differ from file to file.
    sizes = dict.fromkeys((float(f"{fs:.4g}"), samples) for fs, samples in shapes)
    if len(sizes) > 1:
        found = ", ".join(f"{samples} samples at {fs:g} Hz" for fs, samples in list(sizes)[:3])
        raise ValueError(
            f"the windows must be alike, but have {found}: give --window or --resample"
        )

    parts = [rows for own in sources for rows in own.rows]
    table = pd.DataFrame(extraction.keys_of(parts))
    X, (fs, _) = np.concatenate([rows.values for rows in parts]), shapes[0]
    predictions = evaluate.compare(
        X,
        table[target],
        table["subject"],
        fs=fs,
        features=_suited(chosen, sources),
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


def _rates(source: SourceResult) -> list[float]:
    """Give the rates of the signal that was cut, or those of its three axes."""
    own = [fs for name, fs in source.rates if name == source.columns[SAMPLED][0]]
    return own or [fs for _, fs in source.rates]


def _suited(chosen: dict[str, dict[str, Any]], sources: list[SourceResult]) -> dict[str, Any]:
    """Give the sets what `extract` would take from the signal. Its pulses are upright by now."""
    described = [source.columns[SAMPLED] for source in sources]
    are_pulses = {kind == "ppg" for _, kind in described}
    suited: dict[str, Any] = dict(chosen)
    if "ppg" in chosen:
        suited["ppg"] = chosen["ppg"] | {"invert": False}
    if "hrv" in chosen and any(are_pulses):
        if not all(are_pulses):
            raise ValueError("hrv is compared on ECGs or on pulse waves, but the files have both")
        own = {key: value for key, value in chosen["hrv"].items() if key != "mains"}
        own |= {"features": own.get("features") or HRV.names, "invert": False}
        suited["hrv"] = {"ppg": own}
        # A set under another's name needs a title of its own.
        suited = {"hrv_of_pulses" if name == "hrv" else name: own for name, own in suited.items()}
    return suited
