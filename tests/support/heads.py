"""A synthetic fNIRS study, in Homer's format."""

import numpy as np
from scipy.io import savemat

CLASSES = ["cold_low", "cold_high", "heat_low", "heat_high"]


def write_heads(folder, subjects=4, dark=None):
    """24 channels at 10 Hz. Each class has the same response, in its own quarter of them."""
    folder.mkdir()
    t = np.arange(3600) / 10
    for subject in range(subjects):
        rng = np.random.default_rng(subject)
        density = 1e-3 * rng.normal(size=(24, len(t))) + 0.01 * np.sin(t / 3)
        marks = np.zeros((len(t), 4))
        for trial, kind in enumerate(rng.permutation(8) % 4):
            onset = 40 + 40 * trial
            marks[10 * onset, kind] = 1
            density[kind::4] += 3e-3 * np.exp(-(((t - onset - 14) / 6) ** 2))
        light = np.exp(-np.vstack([-0.3 * density, density]))
        if dark == subject:
            light[0, 5] = 0
        pairs = [[k, k, 1, colour] for colour in (1, 2) for k in range(1, 25)]
        places = np.c_[100.0 * np.arange(24), np.zeros((24, 2))]
        probe = {"Lambda": [695, 830], "SrcPos": places, "DetPos": places + np.array([0, 30, 0])}
        probe |= {"MeasList": pairs, "SpatialUnit": "mm"}
        content = {"d": light.T, "t": t[:, None], "s": marks, "SD": probe}
        savemat(folder / f"P{subject + 1}.nirs", content | {"CondNames": np.array(CLASSES, object)})
