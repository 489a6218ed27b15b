"""``painfeat compare``."""

from argparse import Namespace
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import evaluate
from .._feature_sets import FEATURE_SETS, FITTED_SETS
from .._parameters import one_of
from ..io._extract import prepare
from ..io._store import check_output, write_table
from .evaluate import baseline_name, baseline_of, target_of
from .extract import Tally
from .messages import say

_OWN = [
    "command",
    "output",
    "features",
    "target",
    "baseline",
    "epochs",
    "repeats",
    "metric",
    "seed",
    "jobs",
]


def run(arguments: Namespace) -> int:
    """Cut the windows, score each feature set on them, and print one table."""
    if arguments.output:
        check_output(arguments.output, filter(None, [*arguments.inputs, arguments.labels]))
    names = [
        one_of("--features", name, [*FEATURE_SETS, *FITTED_SETS]) for name in arguments.features
    ]
    # The sets that are named decide how the signal is checked and flagged; catch22 suits any.
    fixed = [name for name in names if name in FEATURE_SETS] or ["catch22"]
    settings = {name: value for name, value in vars(arguments).items() if name not in _OWN}
    extraction = prepare(features=fixed, baseline=None, **settings)
    if extraction.recipe.from_intervals:
        raise ValueError(
            "compare needs a sampled signal: for beat intervals, use extract and evaluate"
        )
    extraction = replace(extraction, recipe=replace(extraction.recipe, gives_samples=True))
    labels = pd.DataFrame(columns=list(extraction.key_types))
    target = target_of(labels, arguments.target, set())

    tally = Tally(extraction)
    with closing(extraction.run(arguments.jobs, None)) as results:
        sources = [rows for rows in tally.watch(results) if rows.keys]
    say(tally.report())
    shapes = (zip(rows.rates, rows.blocks, strict=True) for rows in sources)
    # A rate from a time column is an estimate, whose last digits differ from file to file.
    sizes = Counter((float(f"{fs:.4g}"), block.shape[1]) for own in shapes for fs, block in own)
    if len(sizes) > 1:
        found = ", ".join(f"{samples} samples at {fs:g} Hz" for fs, samples in list(sizes)[:3])
        raise ValueError(f"the windows must be alike, but have {found}: give window or --resample")

    table = pd.DataFrame([keys for rows in sources for keys in rows.keys], columns=labels.columns)
    X, fs = (
        np.concatenate([block for rows in sources for block in rows.blocks]),
        sources[0].rates[0],
    )
    scores = evaluate.compare(
        X,
        table[target],
        table["subject"],
        fs=fs,
        features=names,
        epochs=arguments.epochs,
        mains=arguments.mains,
        baseline=baseline_of(table[target], arguments.baseline),
        repeats=arguments.repeats,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
    )
    baseline = baseline_name(scores, table[target], arguments.baseline)
    print(
        f"{target}: {arguments.metric} of {baseline} against each level; random forest, leaving "
        f"one subject out, {arguments.repeats} run(s)\n"
    )
    formats = {"fit_s": "{:.1f}".format, "extract_us": "{:,.0f}".format}
    summed = evaluate.comparison_table(scores, arguments.metric).reset_index()
    print(summed.to_string(index=False, float_format="{:.3f}".format, formatters=formats))
    if arguments.output:
        write_table(arguments.output, scores)
    return tally.status()
