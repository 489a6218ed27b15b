"""``painfeat simulate``: the files of a synthetic heat-pain study."""

from argparse import Namespace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._util.types import Floats
from ..datasets import response

_FS = 32
_SUBJECTS = 8
_TRIALS = 40
# In seconds: a trial is a stimulus, which is labelled, and then a pause.
_TRIAL_S = 20
_STIMULUS_S = 10
_STARTS = np.arange(_TRIALS) * _TRIAL_S
_TIME = np.arange(_TRIALS * _TRIAL_S * _FS) / _FS


def run(arguments: Namespace) -> int:
    """Write the labelled recordings, and one more person's to predict."""
    folder: Path = arguments.folder
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty: name a new folder")
    (folder / "recordings").mkdir(parents=True)
    rng = np.random.default_rng(0)
    labels = ["subject,start_s,end_s,pain\n"]
    for subject in (f"P{number + 1:02}" for number in range(_SUBJECTS)):
        is_painful = _write_recording(folder / "recordings" / f"{subject}.csv", rng)
        for start, pain in zip(_STARTS, is_painful, strict=True):
            labels.append(f"{subject},{start},{start + _STIMULUS_S},{pain}\n")
    (folder / "labels.csv").write_text("".join(labels))
    _write_recording(folder / "new.csv", rng)
    print(f"Wrote a synthetic study to {folder}: recordings/, labels.csv and new.csv")
    return 0


def _write_recording(path: Path, rng: np.random.Generator) -> list[int]:
    """Write one person's recording, and tell which of its trials are painful."""
    is_painful = rng.permutation(_TRIALS) % 2
    rows = np.c_[_TIME, _eda(_STARTS[is_painful == 1], rng), _pulse(is_painful, rng)]
    formats = ["%.5f", "%.4f", "%.3f"]
    header = "Time (s),EDA (uS),BVP"
    np.savetxt(path, _with_faults(rows, rng), formats, ",", header=header, comments="")
    return list(is_painful)


def _eda(stimuli: NDArray[np.int64], rng: np.random.Generator) -> Floats:
    """Give a level that wanders, with a response to most stimuli and some without a cause."""
    x: Floats = rng.normal(rng.uniform(3, 8), 0.002, len(_TIME)) + 0.2 * np.sin(_TIME / 90)
    reactivity = rng.lognormal(0, 0.3)
    answered = stimuli[rng.random(len(stimuli)) < 0.9]
    evoked = answered + rng.uniform(1, 2.5, len(answered))
    for onsets, size in [(evoked, 0.5), (rng.uniform(0, _TIME[-1], _TRIALS // 2), 0.15)]:
        for onset in onsets:
            x += response(_TIME - onset, reactivity * size * rng.lognormal(0, 0.4))
    return x


def _pulse(is_painful: NDArray[np.int64], rng: np.random.Generator) -> Floats:
    """Give a pulse wave whose rate rises a little with pain."""
    rates = rng.uniform(60, 80) + 3 * is_painful + rng.normal(0, 2, _TRIALS)
    beats = np.cumsum(np.interp(_TIME, _STARTS + _STIMULUS_S / 2, rates)) / 60 / _FS
    phase = (beats + 0.02 * np.sin(1.5 * _TIME)) % 1  # Breathing sways the rate.
    wave: Floats = (5 * phase) ** 2 * np.exp(2 - 10 * phase) + rng.normal(0, 0.01, len(_TIME))
    return wave


def _with_faults(rows: Floats, rng: np.random.Generator) -> Floats:
    """Add a spike, an electrode that rattles for 5 s, and a second of lost rows."""
    spike, rattle, loss = (rng.choice(_STARTS[:12], 3, replace=False) + 4) * _FS
    rows[spike : spike + _FS // 4, 1] += 1
    rows[rattle : rattle + 5 * _FS, 1] -= np.repeat(rng.uniform(0, 1, 20), _FS // 4)
    return np.delete(rows, np.s_[loss : loss + _FS], axis=0)
