"""Bag-of-words beside NumPy, PyWavelets and scikit-learn's KMeans."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pywt
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import painfeat as pf
from measure import extra_memory, race, report, report_speed

PEERS = ["pywavelets", "scikit-learn"]
LENGTH, STEP, WORDS, MAX_ITER = 224, 4, 500, 20
# The baseline works through this many series at a time, which is faster than all at once.
CHUNK = 4


def plain_descriptors(x: np.ndarray) -> np.ndarray:
    """Give every segment's descriptor, one in each row."""
    segments = np.lib.stride_tricks.sliding_window_view(x, LENGTH, axis=-1)[:, ::STEP]
    # Dividing by the standard deviation would cancel, so the baseline is spared that too.
    approximations = pywt.dwt(segments - segments.mean(axis=-1, keepdims=True), "db3")[0]
    rows = approximations.reshape(-1, approximations.shape[-1])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def in_chunks(x: np.ndarray) -> np.ndarray:
    """Give the same, computed in pieces that fit the cache."""
    return np.concatenate([plain_descriptors(x[i : i + CHUNK]) for i in range(0, len(x), CHUNK)])


def plain_fit(model: KMeans, x: np.ndarray) -> None:
    """Fit the baseline's codebook."""
    model.fit(in_chunks(x))


def plain_transform(model: KMeans, x: np.ndarray) -> np.ndarray:
    """Give the baseline's histograms."""
    words = model.predict(in_chunks(x)).reshape(len(x), -1)
    return (
        np.array([np.bincount(window_words, minlength=WORDS) for window_words in words])
        / words.shape[1]
    )


def against_baseline(kind: str, x: np.ndarray) -> pf.BagOfWords:
    """Compare fitting, the codebook's inertia and transforming."""
    ours = pf.BagOfWords(
        segment_length=LENGTH, step=STEP, n_words=WORDS, max_iter=MAX_ITER, n_jobs=1
    )
    theirs = KMeans(WORDS, n_init=1, max_iter=MAX_ITER, random_state=0)
    our_seconds, other = race(partial(ours.fit, x), partial(plain_fit, theirs, x), rounds=3)
    report_speed(f"`fit`, {kind}", our_seconds, "baseline", other)
    excess = f"{100 * (ours.inertia_ / theirs.inertia_ - 1):+.2f} %"
    report(f"Inertia, {kind}", f"{ours.inertia_:,.0f}", f"baseline: {theirs.inertia_:,.0f}", excess)
    our_seconds, other = race(partial(ours.transform, x), partial(plain_transform, theirs, x))
    report_speed(f"`transform`, {kind}", our_seconds, "baseline", other)
    return ours


def run() -> None:
    """Print the rows."""
    noise = np.random.default_rng(0).normal(size=(432, 1000))
    smooth = pf.fnirs.low_pass(noise, fs=10)
    with threadpool_limits(1):
        fitted = against_baseline("low-passed", smooth)
        against_baseline("white noise", noise)
    if sys.platform == "linux":
        inputs = {"1 ×": (1, 1), "10 × the series": (10, 1), "10 × their length": (1, 10)}
        for name, repeats in inputs.items():
            with tempfile.TemporaryDirectory() as folder:
                np.save(path := Path(folder) / "series.npy", np.tile(smooth, repeats))
                megabytes = extra_memory(fitted.transform, path)
            report(f"`transform`, memory beyond the output, {name}", f"{megabytes:.1f} MB")
