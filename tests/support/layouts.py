"""Writes synthetic studies, two in the layouts of BioVid and PainMonit. We hold neither set."""

import numpy as np
import pandas as pd

import painfeat as pf
from support import signals

BIOVID_CLASSES = ["BL1", "PA1", "PA2", "PA3", "PA4"]
PAINMONIT_FS = 250


def write_study(folder):
    """Three CSV recordings of 50 s at 8 Hz. Gives their EDA by subject."""
    folder.mkdir()
    made = {name: signals.eda(400, 8, seed) for seed, name in enumerate(["007", "NA", "b"])}
    marks = np.where(np.isin(np.arange(400), [8, 160, 392]), ["hot", "cold"] * 200, "")
    for name, x in made.items():
        table = pd.DataFrame({"EDA": x, "ECG": -x, "event": marks})
        table.to_csv(folder / f"{name}.csv", index=False)
    return made


def write_biovid(folder, n_subjects=2, n_trials=1):
    """Give each file's gsr, level and subject, in the order of the files' names."""
    study = pf.datasets.make_heat_pain(n_subjects, n_trials, fs=512, low_responder_share=0)
    order = np.lexsort([study.y, study.subjects])
    X, y = study.X[order].round(6), study.y[order]
    names = [f"0{subject:05}_w_30" for subject in study.subjects[order]]
    index = []
    for row, (gsr, level, name) in enumerate(zip(X, y, names, strict=True)):
        trial = f"{name}-{BIOVID_CLASSES[level]}-{row % n_trials + 1:03}"
        index.append((row // (5 * n_trials) + 1, name, level, BIOVID_CLASSES[level], row, trial))
        time = np.arange(2816, dtype=np.int64) * 10**6 // 512 + 1641
        others = {"ecg": -gsr, "emg_trapezius": 1, "emg_corrugator": 0, "emg_zygomaticus": 0}
        files = {
            f"biosignals_raw/{name}/{trial}_bio.csv": {"time": time, "gsr": gsr, **others},
            f"temperature/{name}/{trial}_temp.csv": {"time": time[::16], "temperature": 32},
        }
        if row == 0:
            filtered = {"time": time, "gsr": gsr + 1, **others}
            files[f"biosignals_filtered/{name}/{trial}_bio.csv"] = filtered
        for path, columns in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            pd.DataFrame(columns).to_csv(folder / path, sep="\t", index=False)
    (folder / "biosignals_raw" / ".DS_Store").write_bytes(b"\0")
    (folder / "starting_point").mkdir()
    titles = ["subject_id", "subject_name", "class_id", "class_name", "sample_id", "sample_name"]
    table = pd.DataFrame(index, columns=titles)
    table.to_csv(folder / "starting_point" / "samples.csv", sep="\t", index=False)
    return X, y, names


def write_painmonit(path, stimuli, seconds, eda=None):
    """Each stimulus is (onset, duration, temperature, rating).

    Without `eda` for both sensors, Eda_RB is 10 + time / 1000.
    """
    time = np.arange(seconds * PAINMONIT_FS) / PAINMONIT_FS
    heater, covas = np.full(len(time), 32.0), np.zeros(len(time))
    for onset, duration, temperature, rating in stimuli:
        during = slice(onset * PAINMONIT_FS, (onset + duration) * PAINMONIT_FS)
        heater[during], covas[during] = temperature, rating
    columns = {"Seconds": time, "Bvp": 0, "Eda_E4": 2, "Tmp": 33, "Ibi": np.nan, "Hr": np.nan}
    columns |= {"Resp": 0, "Eda_RB": (10 + time / 1000).round(6), "Ecg": 0, "Emg": 0}
    columns |= {"Heater [C]": heater, "COVAS": covas, "Heater_cleaned": heater}
    columns |= {} if eda is None else {"Eda_RB": eda, "Eda_E4": eda[::-1]}
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, sep=";", decimal=",", index=False)


def write_wristband(folder, seed=0, start=1.6e9):
    """An E4's export of two minutes, with two tags."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(seed)
    parts = {
        "EDA": (4, signals.eda(480, 4, seed)),
        "BVP": (64, signals.ppg(7680, 64, beats=np.cumsum(rng.normal(0.8, 0.03, 160)))),
        "TEMP": (4, 33 + np.arange(480) / 1000),
        "HR": (1, rng.normal(75, 1, 120)),
    }
    for name, (fs, x) in parts.items():
        np.savetxt(folder / f"{name}.csv", [start, fs, *x], "%f")
    axes = np.array([0, 0, 64]) + rng.integers(-3, 4, (3840, 3))
    np.savetxt(folder / "ACC.csv", [[start] * 3, [32] * 3, *axes], "%d", ",")
    beats = "".join(f"{0.8 * k:.1f},0.8\n" for k in range(1, 150))
    (folder / "IBI.csv").write_text(f"{start:f}, IBI\n{beats}")
    np.savetxt(folder / "tags.csv", [start + 20.3, start + 70.1], "%f")
