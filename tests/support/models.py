"""Synthetic studies to train on, and comparisons of what models predict."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import painfeat as pf
from support import signals

RATES = {"EDA": 8, "BVP": 64, "TEMP": 4}
SECONDS = 240


def recording(seed, fs=8):
    """A wristband's four minutes. The skin conducts more in the last two."""
    t, rng = np.arange(SECONDS * fs) / fs, np.random.default_rng(seed)
    beats = np.cumsum(rng.normal(0.8, 0.03, 320))
    return {
        "EDA": signals.eda(SECONDS * fs, fs, seed) + 3 / (1 + np.exp((120 - t) / 3)),
        "BVP": signals.ppg(SECONDS * 64, 64, beats=beats),
        "TEMP": 33 + rng.normal(0, 0.01, SECONDS * 4).cumsum() / 3,
    }


def save(path, samples, **rates):
    rates = {f"{name}_fs": (RATES | rates)[name] for name in samples}
    np.savez(path, **samples, **rates)
    return path


def write_study(folder):
    """Writes `study` and `spans.csv`, whose `pain` has three classes and `hurt` two."""
    (Path(folder) / "study").mkdir()
    spans = ["subject,start_s,end_s,stage,pain,hurt,rating"]
    for seed in range(4):
        save(Path(folder) / f"study/S{seed}.npz", recording(seed))
        spans += [f"S{seed},0,60,rest,none,0,0", f"S{seed},60,120,wait,none,0,{seed}"]
        spans += [f"S{seed},120,180,heat,mild,1,40", f"S{seed},180,210,heat,severe,1,90"]
    (Path(folder) / "spans.csv").write_text("\n".join(spans))


def table_of(folder, features="EDA:hcf", **settings):
    settings = {"window": 10, "labels": Path(folder) / "spans.csv", "n_jobs": 1} | settings
    return pf.io.extract(Path(folder) / "study", features=features, **settings)


def streamed(stream, samples, sizes):
    """Push each signal in pieces of these sizes, over and over, and flush."""
    rows, done, turn = [], dict.fromkeys(samples, 0), 0
    while left := [name for name, x in samples.items() if done[name] < np.shape(x)[-1]]:
        name, size = left[turn % len(left)], sizes[turn % len(sizes)]
        rows.append(stream.push({name: samples[name][..., done[name] : done[name] + size]}))
        done[name], turn = done[name] + size, turn + 1
    return pd.DataFrame(np.concatenate([*rows, stream.flush()]))


def assert_same_predictions(live, stored):
    assert len(live) == len(stored) > 0
    for name in live:
        if live[name].dtype == float:
            assert_allclose(live[name], stored[name].astype(float), rtol=0, atol=1e-9, err_msg=name)
        else:
            assert live[name].isna().tolist() == stored[name].isna().tolist(), name
            assert live[name].dropna().tolist() == stored[name].dropna().tolist(), name
