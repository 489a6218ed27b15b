"""Synthetic files for the commands of docs/papers.md."""

import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from painfeat import ShortWindowWarning
from painfeat.evaluate._models import CLASSIFIERS, REGRESSORS
from painfeat.evaluate._runs import split_by_run
from support import signals
from support.heads import write_heads
from support.layouts import write_biovid, write_painmonit


@contextmanager
def layouts_and_small_grids():
    """The largest grids, the sweeps and the folds are cut short, or they would take an hour."""
    _write_layouts()
    large = {name: REGRESSORS[name] for name in ("xgboost", "network")}
    small = {
        name: model._replace(grid={key: values[-1:] for key, values in model.grid.items()})
        for name, model in large.items()
    }
    small["svr"] = REGRESSORS["svr"]._replace(grid={"C": [1, 10], "gamma": [0.01]})
    small["knn"] = REGRESSORS["knn"]._replace(grid={"n_neighbors": [5]})
    small["xgboost"] = _with_settings(small["xgboost"], n_estimators=5)
    small["network"] = _with_settings(small["network"], tol=1.0, n_iter_no_change=1)
    as_short_as_the_papers = warnings.catch_warnings(action="ignore", category=ShortWindowWarning)
    sweeps = patch("painfeat.evaluate._compare.PAPER_SWEEPS", ({"n_words": [4, 8], "step": [20]},))
    with (
        patch.dict(REGRESSORS, small),
        _small_forest(CLASSIFIERS),
        _small_forest(REGRESSORS),
        sweeps,
        patch("painfeat.evaluate._regression.split_by_run", _first_fold),
        as_short_as_the_papers,
    ):
        yield


def _small_forest(models):
    """The commands only have to succeed, and ten trees take the same way as a hundred."""
    return patch.dict(models, forest=_with_settings(models["forest"], n_estimators=10))


def _with_settings(model, **settings):
    return model._replace(make=partial(_make, model.make, settings))


def _make(make, settings):
    return make().set_params(**settings)


def _first_fold(*args, **kwargs):
    """One of a subject's ten folds runs the same code as the other nine."""
    return split_by_run(*args, **kwargs)[:1]


def _write_layouts():
    """Writes PartA, PMHDB, heads, emotions and emotions.csv, each with something to measure."""
    write_biovid(Path("PartA"), n_subjects=5, n_trials=4)
    for seed, path in enumerate(sorted(Path("PartA/biosignals_raw").glob("*/*.csv"))):
        noise = np.random.default_rng(seed).normal(size=2816)
        table = pd.read_csv(path, sep="\t")
        table = table.assign(ecg=signals.ecg(2816, 512) + noise / 100, emg_trapezius=noise)
        table.to_csv(path, sep="\t", index=False, float_format="%.7g")

    stimuli = [(30 * (k + 1), 10, 38 + k, 20 * k) for k in range(5)]
    for seed in range(3):
        path = Path(f"PMHDB/S_0{seed}-synchronised-data.csv")
        write_painmonit(path, stimuli, 170, eda=signals.eda(170 * 250, 250, seed).round(5))

    write_heads(Path("heads"))
    Path("emotions").mkdir()
    spans = ["subject,start_s,end_s,stage,emotion"]
    for seed in range(10):
        beats = np.cumsum(np.random.default_rng(seed).normal(0.8, 0.05, 240))
        ecg, eda = signals.ecg(18_000, 100, beats=beats), signals.eda(1440, 8, seed)
        np.savez(f"emotions/P{seed}", ecg=ecg, ecg_fs=100, eda=eda, eda_fs=8)
        for k, emotion in enumerate(["boredom", "pain", "surprise"]):
            spans.append(f"P{seed},{60 * k},{60 * k + 30},rest,")
            spans.append(f"P{seed},{60 * k + 30},{60 * k + 60},emotion,{emotion}")
    Path("emotions.csv").write_text("\n".join(spans))
