"""Scores the response to each heat stimulus in Spacetop's runs, against its level and rating.

Usage: python heat_pain_responses.py FOLDER OUTPUT.png. The folder has one .npz for each subject,
and an events.csv with subject, trial, start_s, level and rating.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import painfeat as pf

# The heat takes about 4 s to reach its plateau, so the usual 1 to 4 s ends too early.
LATENCY = (1, 8)


def scored(folder: Path) -> pd.DataFrame:
    """Give the stimuli, with the amplitude and the latency of each one's response."""
    stimuli = pd.read_csv(folder / "events.csv")
    for subject, trials in stimuli.groupby("subject"):
        eda = pf.io.read(folder / f"{subject}.npz")["EDA"]
        responses = pf.event_responses(eda, onsets=trials["start_s"], latency=LATENCY)
        for name in ("amplitude", "latency"):
            stimuli.loc[trials.index, name] = responses[name]
    return stimuli


def summary(stimuli: pd.DataFrame) -> pd.DataFrame:
    """Give each subject's mean amplitude at each level, and its rank correlations."""
    table = stimuli.pivot_table("amplitude", "subject", "level").add_prefix("level ")
    by_subject = stimuli.groupby("subject")[["amplitude", "level", "rating", "trial"]]
    ranks = by_subject.corr("spearman").xs("amplitude", level=1).drop(columns="amplitude")
    return table.join([ranks.add_prefix("rho, "), by_subject.count()["amplitude"].rename("scored")])


def draw(stimuli: pd.DataFrame, path: str) -> None:
    """Draw the amplitudes against level, rating and trial."""
    figure, panels = plt.subplots(1, 3, figsize=(9, 3), sharey=True, layout="constrained")
    labels = {"level": "Heat level", "rating": "Pain rating", "trial": "Trial"}
    for axes, (column, label) in zip(panels, labels.items(), strict=True):
        for subject, trials in stimuli.groupby("subject"):
            axes.plot(trials[column], trials["amplitude"], "o", alpha=0.7, label=subject)
        axes.set(xlabel=label)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="Response (µS)", xticks=sorted(set(stimuli["level"])))
    panels[-1].legend(frameon=False)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    stimuli = scored(Path(sys.argv[1]))
    print(summary(stimuli).round(2).to_string())
    draw(stimuli, sys.argv[2])
