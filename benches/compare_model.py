"""Times a window's way to a forest's prediction: a stored model beside scikit-learn."""

import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import painfeat as pf
from measure import report_speed

PEERS = ["scikit-learn", "onnxruntime"]
FS, WINDOW, WINDOWS = 512, 5.5, 200


def recording(seed: int) -> np.ndarray:
    """Give synthetic EDA that lasts `WINDOWS` windows: a response every few seconds."""
    rng, t = np.random.default_rng(seed), np.arange(round(FS * WINDOW) * WINDOWS) / FS
    x = 5 + rng.normal(0, 0.002, len(t))
    for onset in rng.uniform(0, t[-1], WINDOWS):
        after = np.maximum(t - onset, 0)
        x += rng.uniform(0.1, 1) * (np.exp(-after / 2) - np.exp(-after / 0.7))
    return x


def table() -> pd.DataFrame:
    """Give three subjects' windows, with a noisy label."""
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(3):
            np.savez(Path(folder) / f"S{seed}", eda=recording(seed), eda_fs=FS)
        rows = pf.io.extract(folder, window=WINDOW)
    noise = np.random.default_rng(0).normal(0, 0.1, len(rows))
    return rows.assign(pain=(rows["range"] + noise > 0.3).astype(int))


def median_seconds(call: Callable[[], object], count: int) -> float:
    """Time single calls."""
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def run() -> None:
    """Print the medians of five turns each, on windows that were not trained on."""
    rows, windows = table(), np.split(recording(9), WINDOWS)
    forest = RandomForestClassifier(class_weight="balanced", random_state=0)
    forest.fit(rows[pf.feature_names("hcf")].to_numpy(), rows["pain"])
    transformer, endless = pf.HCF(fs=FS).fit(windows[0][None]), cycle(windows)
    model = pf.evaluate.train(rows, "pain", model="forest", n_jobs=1)

    def usual() -> object:
        return forest.predict_proba(transformer.transform(next(endless)[None]))

    def live() -> float:
        stream, pieces, qualities = model.stream(FS), iter(windows), []
        spent = median_seconds(lambda: qualities.append(stream.push(next(pieces))), WINDOWS)
        assert np.isfinite(np.concatenate(qualities)["p_1"]).mean() > 0.95
        return spent

    theirs, ours = np.median([(median_seconds(usual, 50), live()) for _ in range(5)], axis=0)
    report_speed("A stored forest, with the flags", ours, "`HCF` and `predict_proba`", theirs)
