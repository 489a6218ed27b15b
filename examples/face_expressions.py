"""Scores the face fusion on expressions, in 10 folds by subject.

Usage: python face_expressions.py CROPS.npz [--shuffled], where the file holds `frames`, `smiling`
and `subject`. Smiles are not pain: this shows that the pipeline works.
"""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import painfeat as pf


def auc(
    path: str, model: pf.face.FusionClassifier, shuffled: bool = False, folds: int = 10
) -> float:
    """Give the AUC of all held-out scores together."""
    with np.load(path) as file:
        frames, y, subjects = file["frames"], file["smiling"], file["subject"]
    if shuffled:
        y = np.random.default_rng(0).permutation(y)
    scores = cross_val_predict(
        model,
        frames,
        y,
        groups=subjects,
        cv=GroupKFold(folds),
        params={"subjects": subjects},
        method="decision_function",
        n_jobs=-1,
    )
    return roc_auc_score(y, scores)


if __name__ == "__main__":
    print(f"AUC {auc(sys.argv[1], pf.face.FusionClassifier(), '--shuffled' in sys.argv):.3f}")
