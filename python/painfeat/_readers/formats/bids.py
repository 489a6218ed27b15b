"""BIDS physiological recordings: a TSV without a header, described by JSON files."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._signal.recording import Recording, as_events, standardised
from ..options import ReadOptions
from .table import read_table
from .text import read_text

ENDINGS = ("_physio.tsv.gz", "_physio.tsv")


def read_bids(path: Path, options: ReadOptions) -> Recording:
    """Read the samples, and the events of the same run."""
    settings: dict[str, Any] = {}
    for sidecar in _applicable(path, "physio.json"):
        settings |= json.loads(read_text(sidecar, options.encoding))
    if missing := {"SamplingFrequency", "Columns"} - set(settings):
        raise ValueError(f"no _physio.json beside or above it gives {' or '.join(sorted(missing))}")
    options = replace(options, fs=settings["SamplingFrequency"], time="", signals=None)
    recording = read_table(read_text(path, options.encoding), options, settings["Columns"])
    signals = standardised(
        replace(signal, unit=settings.get(name, {}).get("Units", ""))
        for name, signal in recording.signals.items()
    )

    events = recording.events
    for listing in _applicable(path, "events.tsv")[-1:]:
        table = pd.read_csv(listing, sep="\t", dtype=str, keep_default_na=False)
        # Onsets count from the first volume, and StartTime tells when the samples began.
        times = pd.to_numeric(table["onset"], errors="coerce") - settings.get("StartTime", 0)
        labels = table["trial_type"].tolist() if "trial_type" in table else ["event"] * len(table)
        events = as_events(np.r_[events["time"], times], [*events["label"], *labels])
    return Recording(signals, events)


def _applicable(path: Path, ending: str) -> list[Path]:
    """Give the files that describe `path` by BIDS's inheritance rule, the most specific last."""
    entities = set(path.name.split("_")[:-1])
    found: list[Path] = []
    for folder in list(path.absolute().parents)[:4]:
        files = [f for f in folder.glob(f"*{ending}") if set(f.name.split("_")[:-1]) <= entities]
        found[:0] = sorted(files, key=lambda file: file.name.count("_"))
        if (folder / "dataset_description.json").exists():
            break
    return found
