"""Two commands take real wristbands to each sensor's score and their fusion's."""

import pandas as pd
import pytest

from painfeat._cli import main

SENSORS = ["EDA", "BVP", "TEMP"]


@pytest.mark.parametrize("name", ["stress-e4-predict", "stress-e4-hongn"])
def test_the_sensors_together_beat_eda_alone(data, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    cutting = [str(data / name), "--window", "30", "--labels", str(data / name / "segments.csv")]
    sets = "EDA:hcf,BVP:ppg,TEMP:temperature"
    assert main(["extract", *cutting, "--features", sets, "-o", "t.csv"]) == 0
    # Logistic regression draws no random numbers, so further repeats would give the same scores.
    scoring = "--model logistic --repeats 1 --jobs 1"
    for windows in ("", "--impute"):
        options = f"--target stress --features EDA,BVP,TEMP,EDA+BVP+TEMP --scale {windows}"
        assert main(f"evaluate t.csv {options} {scoring} -o s.csv".split()) == 0
        scores = pd.read_csv("s.csv").groupby("features")["balanced_accuracy"].mean()
        assert scores[SENSORS].min() > 0.5
        assert scores["EDA+BVP+TEMP"] > scores["EDA"] + 0.03
