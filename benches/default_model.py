"""Scores the default model and the forest on stress recordings, small studies and shuffled labels.

Usage: python default_model.py scores|shuffles FOLDER..., where each folder has one .npz for each
subject and a segments.csv with a stress column. The labels are stress, not pain.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import painfeat as pf

DRAWS = 10
SHUFFLES = 300
SETTINGS = {"default": {}, "--scale": {"scale": True}, "--model forest": {"model": "forest"}}
METRICS = ["balanced_accuracy", "sensitivity"]


def stress_table(folder: Path) -> pd.DataFrame:
    """Give every signal's features, in 30 s windows inside the stages."""
    stages = pd.read_csv(folder / "segments.csv").query("stage not in ['physical', 'instructions']")
    labels = stages[["subject", "start_s", "end_s", "stage", "stress"]]
    return pf.io.extract(sorted(folder.glob("*.npz")), window=30, labels=labels, features="auto")


def held_out(table: pd.DataFrame, **settings: object) -> pd.DataFrame:
    """Predict each subject from the others."""
    data = table.iloc[:, table.columns.get_loc("stress") + 1 :], table["stress"], table["subject"]
    return pf.evaluate.levels(*data, repeats=1, predictions=True, n_jobs=1, **settings)


def drawn(table: pd.DataFrame, subjects: int, seed: int) -> pd.DataFrame:
    """Give the rows of some random subjects."""
    names = np.random.default_rng(seed).choice(sorted(set(table["subject"])), subjects, False)
    return table[table["subject"].isin(names)]


def print_scores(name: str, table: pd.DataFrame) -> None:
    """Print each setting's scores on the whole study, and the default's on smaller ones."""
    for title, settings in SETTINGS.items():
        whole = held_out(table, **settings)
        interval = pf.evaluate.against_chance(whole)[["low", "high"]].iloc[0]
        scores = pd.concat([pf.evaluate.summary(whole)[METRICS].iloc[0], interval])
        print(name, title, "all subjects", scores.round(3).to_dict(), flush=True)
    for subjects in (12, 8):
        draws = (held_out(drawn(table, subjects, seed)) for seed in range(DRAWS))
        means = pd.concat(map(pf.evaluate.summary, draws))[METRICS].mean()
        print(name, "default", f"{subjects} subjects", means.round(3).to_dict(), flush=True)


def print_false_alarms(name: str, table: pd.DataFrame) -> None:
    """Print how often 12 subjects beat chance, if each one's labels are shuffled among stages."""
    rng, beats_chance = np.random.default_rng(0), []
    for seed in range(SHUFFLES):
        study = drawn(table, 12, seed).copy()
        # A stage's windows are alike, so only whole stages are independent.
        stages = study.groupby(["subject", "stage"])["stress"].first()
        shuffled = stages.groupby("subject").transform(lambda y: rng.permutation(y.to_numpy()))
        study["stress"] = shuffled[pd.MultiIndex.from_frame(study[["subject", "stage"]])].to_numpy()
        beats_chance.append(pf.evaluate.against_chance(held_out(study))["beats_chance"][0])
    print(name, f"beats chance in {sum(beats_chance)} of {SHUFFLES} shuffles", flush=True)


def print_heat_pain() -> None:
    """Print each setting's score on synthetic heat pain, of the baseline against level 4."""
    study = pf.datasets.make_heat_pain(fs=512)
    is_used = np.isin(study.y, [0, 4])
    data = pf.hcf(study.X[is_used], fs=study.fs), study.y[is_used], study.subjects[is_used]
    for title, settings in SETTINGS.items():
        means = pf.evaluate.summary(pf.evaluate.levels(*data, n_jobs=1, **settings))
        print("synthetic heat pain", title, means[METRICS].iloc[0].round(3).to_dict(), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    task = {"scores": print_scores, "shuffles": print_false_alarms}[sys.argv[1]]
    if task is print_scores:
        print_heat_pain()
    for folder in map(Path, sys.argv[2:]):
        task(folder.name, stress_table(folder))
