"""Holds the rows of this painfeat to those of an earlier one, on the real recordings.

    /path/to/earlier/python benches/rows_against_release.py store rows.pickle
    python benches/rows_against_release.py check rows.pickle

Every set runs in tables and in streams. A row agrees if it has the same times and quality, and its
values are within 1e-9, absolutely or relatively.
"""

import argparse
import pickle
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import painfeat as pf
from measure import DATA

TOLERANCE = 1e-9
EDA_SETS = ["hcf", "scr", "catch24", "combined", "dpheda", "tvsymp", "mtvsymp"]
WRISTS = "stress-e4-*/*.npz"
E4_FOLDERS = "e4-raw/*-S0[27]"
LONG_SPECTRA = {"hrv": {"strict": False}}

#: The recordings, and the keywords of `extract`.
TABLES: list[tuple[str, dict[str, Any]]] = [
    (WRISTS, {"signal": "eda", "features": EDA_SETS, "window": 10}),
    (WRISTS, {"signal": "eda", "features": ["hcf", "edasymp"], "window": 64, "hop": 20.1}),
    (WRISTS, {"signal": "eda", "features": ["hcf", "scr"], "window": 30, "keep_flagged": True}),
    (WRISTS, {"signal": "bvp", "features": ["ppg", "hrv", "catch22"], "window": 30}),
    (WRISTS, {"signal": "bvp", "features": "catch22", "window": 10}),
    (WRISTS, {"signal": "temp", "features": "temperature", "window": 10}),
    (WRISTS, {"features": "autonomic", "window": 120, "baseline": (60, 180)}),
    ("stress-noneeg/*.npz", {"features": EDA_SETS, "window": 10}),
    ("stress-noneeg/*.npz", {"features": "hcf", "window": 20, "resample": 4}),
    ("stress-noneeg/wfdb/*AccTempEDA.hea", {"features": "auto", "window": 20, "events": True}),
    ("eda-artefacts/*.npz", {"features": "auto", "window": 15, "hop": 5}),
    ("eda-lab-faces/*.npz", {"features": EDA_SETS, "window": 5.5, "hop": 2}),
    ("eda-lab-faces/*.npz", {"features": "hcf", "window": 10, "resample": 32}),
    ("pain-spacetop/*.npz", {"features": {"combined": {"per_sample": True}}, "window": 10}),
    (E4_FOLDERS, {"features": "auto", "window": 30, "hop": 7.3}),
    (E4_FOLDERS, {"signal": "IBI", "features": LONG_SPECTRA, "window": 60}),
    (E4_FOLDERS, {"signal": "EDA", "features": "scr", "events": True}),
    ("ecg-ectopic/*.npz", {"features": "hrv", "window": 130, "hop": 30}),
    ("ecg-ectopic/*.npz", {"features": LONG_SPECTRA, "window": 30, "resample": 250}),
    ("ecg-ectopic/118e*.npz", {"features": "hrv", "window": 10, "keep_flagged": True}),
    ("breaths-bidmc/*.npz", {"features": "resp", "window": 30}),
    ("ecg-ppg-icu/*.hea", {"features": "auto", "window": 10}),
    (
        "ecg-ppg-icu/*.hea",
        {"features": "autonomic", "signal": "ecg=II,ppg=PLETH", "window": 30, "baseline": (0, 30)},
    ),
    ("neurokit/*.csv", {"features": "auto", "window": 20, "fs": 100}),
    ("neurokit/*.csv", {"features": "autonomic", "window": 30, "baseline": (0, 30), "fs": 100}),
    ("opensignals/emg*.h5", {"features": ["emg", "emg_entropies"], "window": 1}),
    ("opensignals/eda*.txt", {"features": ["scr", "sympathetic"], "window": 5}),
    ("shimmer-gpl/*.csv", {"features": "auto", "window": 10}),
    ("biopac/physio-5*.acq", {"features": "auto", "window": 8, "events": True}),
]
#: The recordings, their signal, and the keywords of `Stream`.
STREAMS: list[tuple[str, str, dict[str, Any]]] = [
    (WRISTS, "eda", {"features": "hcf", "window": 10}),
    ("stress-noneeg/*.npz", "eda", {"features": ["hcf", "scr"], "window": 30}),
    ("eda-lab-faces/*.npz", "eda", {"features": "hcf", "window": 5.5, "hop": 2}),
    (WRISTS, "bvp", {"features": "ppg", "window": 30}),
    ("stress-e4-hongn/S0*.npz", "bvp", {"features": "ppg", "window": 8, "hop": 1}),
    (WRISTS, "temp", {"features": "temperature", "window": 60}),
    ("ecg-ectopic/*.npz", "ecg", {"features": "hrv", "window": 60}),
    ("breaths-bidmc/*.npz", "resp", {"features": "resp", "window": 30}),
]


def extracted(pattern: str, settings: dict[str, Any]) -> pd.DataFrame:
    """Give the tables of the files, one under another."""
    paths = sorted(DATA.glob(pattern))
    return pd.concat([pf.io.extract(path, **settings) for path in paths], ignore_index=True)


def streamed(pattern: str, name: str, settings: dict[str, Any]) -> pd.DataFrame:
    """Give the flagged rows of a stream for each file."""
    tables = []
    for path in sorted(DATA.glob(pattern)):
        signal = pf.io.read(path)[name]
        stream = pf.Stream(fs=signal.fs, quality=True, **settings)
        for rows in (stream.push(signal.values), stream.flush()):
            table = pd.DataFrame(rows.X, columns=stream.feature_names)
            tables.append(
                table.assign(source=str(path), start_s=rows.start_s, quality=rows.quality)
            )
    return pd.concat(tables, ignore_index=True)


def cases() -> Iterator[tuple[str, Callable[[], pd.DataFrame]]]:
    """Give each case's title and the call that makes its rows."""
    for pattern, settings in TABLES:
        yield f"table of {pattern} {settings}", partial(extracted, pattern, settings)
    for pattern, name, settings in STREAMS:
        yield f"stream of {pattern} {settings}", partial(streamed, pattern, name, settings)


def differences(new: pd.DataFrame, old: pd.DataFrame) -> tuple[int, Counter[str]]:
    """Count the rows that differ, and how often each column does. Added columns are left out."""
    new = new.drop(columns=new.columns.difference(old.columns))
    if new.shape != old.shape or list(new) != list(old):
        return len(old), Counter({f"the shape {new.shape} for {old.shape}": 1})
    differs = {}
    for name in old.columns.drop("source"):
        if old[name].dtype.kind == "f":
            differs[name] = ~np.isclose(new[name], old[name], TOLERANCE, TOLERANCE, equal_nan=True)
        else:
            differs[name] = (new[name].astype(str) != old[name].astype(str)).to_numpy()
    counts = Counter({name: int(rows.sum()) for name, rows in differs.items() if rows.any()})
    return int(np.any(list(differs.values()), axis=0).sum()), counts


def main() -> int:
    """Store the rows, or check them."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["store", "check"])
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.action == "store":
        arguments.file.write_bytes(pickle.dumps({title: make() for title, make in cases()}))
        return 0
    stored, total = pickle.loads(arguments.file.read_bytes()), 0
    for title, make in cases():
        count, columns = differences(make(), stored[title])
        print(f"{count:,} of {len(stored[title]):,} rows differ: {title}", flush=True)
        if count:
            print(f"    {dict(columns.most_common(8))}")
        total += count
    print(f"{total:,} of {sum(map(len, stored.values())):,} rows differ")
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
