"""Scores the face fusion and its members on expressions, in 10 folds by subject.

Usage: python face_expressions.py CROPS.npz [--shuffled] [--full] [--hog], where the file holds
`frames`, `smiling` and `subject`. Smiles are not pain: this shows that the pipeline works.
`--full` takes the full set of codebooks, and `--hog` adds scikit-image's HOG to the global member.
"""

import sys

import numpy as np
import pandas as pd
from skimage.feature import hog

import painfeat as pf


def hogs(frames: np.ndarray) -> list[np.ndarray]:
    """Describe each frame by the gradients in 5 by 6 cells."""
    cell = frames.shape[1] // 5, frames.shape[2] // 6
    return [hog(frame, 9, cell, (1, 1), "L2") for frame in frames]


def auc(path: str, model: pf.face.FusionClassifier, shuffled: bool = False) -> pd.Series:
    """Give each member's AUC. Every picture is a video of one frame."""
    with np.load(path) as file:
        frames, y, subjects = file["frames"], file["smiling"], file["subject"]
    if shuffled:
        y = np.random.default_rng(0).permutation(y)
    return pf.face.evaluate(frames, y, subjects, model).auc["frame"]


if __name__ == "__main__":
    fusion = pf.face.FusionClassifier(codebooks="full" if "--full" in sys.argv else "cheap")
    if "--hog" in sys.argv:
        five = ["lpq", "riclbp", "lcp", "bsif", "morpho"]
        fusion.set_params(global_descriptors=[*five, ("hog", hogs)])
    print(auc(sys.argv[1], fusion, "--shuffled" in sys.argv).round(3).to_string())
