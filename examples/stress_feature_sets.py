"""Scores each EDA feature set on stress recordings, leaving one subject out.

Usage: python stress_feature_sets.py FOLDER..., where each folder has one .npz for each subject and
a segments.csv with a stress column. The labels are stress, not pain.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import painfeat as pf

SETS = {index: [f"{index}_mean", f"{index}_max"] for index in ("dpheda", "tvsymp", "mtvsymp")} | {
    name: pf.feature_names(name) for name in ("sympathetic", "hcf", "combined")
}


def balanced_accuracies(folder: Path, keep_flagged: bool = True) -> pd.Series:
    """Give each set's mean over subjects, on 30 s windows inside the stages."""
    stages = pd.read_csv(folder / "segments.csv").query("stage not in ['physical', 'instructions']")
    files = sorted(folder.glob("*.npz"))
    table = pf.io.extract(
        files,
        signal="EDA",
        window=30,
        labels=stages,
        features="combined",
        keep_flagged=keep_flagged,
    )
    forest = RandomForestClassifier(min_samples_leaf=5, class_weight="balanced")
    sets = {name: table[columns] for name, columns in SETS.items()}
    scores = pf.evaluate.levels(sets, table["stress"], table["subject"], model=forest, repeats=1)
    return pf.evaluate.summary(scores).set_index("features")["balanced_accuracy"]


if __name__ == "__main__":
    for title, keep_flagged in [("Raw windows", True), ("Repaired or flagged", False)]:
        folders = map(Path, sys.argv[1:])
        results = {folder.name: balanced_accuracies(folder, keep_flagged) for folder in folders}
        print(title, pd.DataFrame(results).T.round(3).to_string(), sep="\n")
