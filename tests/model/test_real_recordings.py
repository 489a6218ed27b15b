"""Models on real stress recordings: live against the file, and calibration against scaling."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

import painfeat as pf
from support.models import streamed
from support.recordings import EDA, read_npz

pytestmark = pytest.mark.filterwarnings("ignore:.*(span|no recording was given)")
SETS = ["stress-e4-predict", "stress-e4-hongn"]


def stress_table(folder, features):
    return pf.io.extract(folder, features=features, window=30, labels=folder / "segments.csv")


@cache
def model_of(folder, features):
    return pf.evaluate.train(stress_table(folder, features), "stress", model="logistic", n_jobs=1)


def laboratory_eda(data):
    patterns = [pattern for pattern in EDA if not pattern.startswith(("stress", "e4"))]
    readers = {pattern: EDA[pattern] for pattern in patterns}
    readers |= dict.fromkeys(["eda-lab-faces/*.npz", "pain-spacetop/*.npz"], read_npz)
    records = [
        read(path) for pattern, read in readers.items() for path in sorted(data.glob(pattern))
    ]
    return [pf.io.Signal(x, fs=fs, name="EDA") for x, fs in records if len(x) >= 30 * fs]


@pytest.mark.filterwarnings("ignore:.*is resampled")
@pytest.mark.parametrize(
    ("features", "study"),
    [
        ("BVP:ppg", "stress-e4-hongn"),
        *product(["EDA:hcf", "EDA:scr"], [*SETS, "stress-noneeg", "laboratory"]),
    ],
)
def test_live_predictions_against_those_of_the_file(data, features, study):
    model, name = model_of(data / "stress-e4-predict", features), features[:3]
    signals = [pf.io.read(path)[name] for path in sorted((data / study).glob("*.npz"))]
    signals = signals or laboratory_eda(data)
    sizes = [1, 1000, 37, 4001]
    stored = pd.concat([model.predict(signal) for signal in signals], ignore_index=True)
    each = (streamed(model.stream(signal.fs), {name: signal.values}, sizes) for signal in signals)
    live = pd.concat(each, ignore_index=True)
    differs = {
        "quality": live["quality"] != stored["quality"],
        "probability": ~np.isclose(live["p_1"], stored["p_1"], rtol=0, atol=1e-5, equal_nan=True),
        "class": live["prediction"].fillna(-1) != stored["prediction"].fillna(-1),
    }
    is_ok = (live["quality"] == "ok") & (stored["quality"] == "ok")
    differs["probability where both are ok"] = differs["probability"][is_ok]
    print(features, study, len(live), {key: f"{mask.mean():.2%}" for key, mask in differs.items()})
    assert differs["probability"].mean() < 0.02
    if features == "EDA:hcf":
        assert not differs["probability where both are ok"].any()


@pytest.mark.parametrize("name", SETS)
def test_calibration_against_scaling_by_the_whole_recording(data, name):
    table, columns = stress_table(data / name, "EDA:hcf"), pf.feature_names("hcf")
    calibrated = pf.evaluate.calibrate(table, 120)
    is_later = calibrated["mean"].notna().to_numpy()
    sets = {
        "as computed": table[columns].to_numpy(),
        "calibrated": calibrated[columns].to_numpy(),
        "offline": pf.evaluate.scale_by_subject(table[columns], table["subject"]),
    }
    later = table[is_later]
    X = {key: scaled[is_later] for key, scaled in sets.items()}
    # Logistic regression draws no random numbers, so further repeats would give the same scores.
    settings = {"model": "logistic", "repeats": 1, "n_jobs": 1}
    scores = pf.evaluate.levels(X, later["stress"], later["subject"], **settings)
    means = scores.groupby("features")["balanced_accuracy"].mean()
    print(name, later["stress"].count(), means.round(3).to_dict())
    assert means["calibrated"] > 0.55
