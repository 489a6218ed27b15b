"""``painfeat demo``: from a synthetic study to a leave-one-subject-out score."""

import timeit
from argparse import Namespace

import numpy as np

from .. import evaluate, hcf, simd_level
from ..datasets import make_heat_pain


def run(arguments: Namespace) -> int:
    """Simulate, extract and score, printing each result."""
    study = make_heat_pain(fs=512)
    windows, samples = study.X.shape
    print(
        f"Synthetic heat-pain study: {len(set(study.subjects))} subjects, {windows:,} windows "
        f"of {samples / study.fs:g} s of EDA at {study.fs:g} Hz"
    )

    table = hcf(study.X, fs=study.fs)
    seconds = min(timeit.repeat(lambda: hcf(study.X, fs=study.fs), number=1, repeat=5))
    print(
        f"Throughput: {windows / seconds:,.0f} windows/s for {table.shape[1]} features "
        f"(SIMD: {simd_level()}, best of 5 runs)"
    )

    extremes = np.isin(study.y, [0, 4])
    data = table[extremes], study.y[extremes], study.subjects[extremes]
    scores = evaluate.levels(*data, model="forest", repeats=1, n_jobs=1)["accuracy"].to_numpy()
    print(
        f"Accuracy: {np.mean(scores):.3f} (SD {np.std(scores):.3f} over subjects; chance 0.5) "
        "for no pain against the highest level, the paper's random forest, leave one subject out"
    )
    print("The data are synthetic: this accuracy says nothing about real pain.")
    return 0
