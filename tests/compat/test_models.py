"""Models that a released painfeat stored predict what they did then."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import painfeat as pf

STORED = Path(__file__).parents[1] / "stored"
# It needs no converter, so it also shows that the live path runs on other CPUs.
pytestmark = pytest.mark.across_cpus


def samples():
    """Synthetic EDA with a spike and a gap. It must never change."""
    t = np.arange(512 * 66) / 512
    x = 5 + sum(
        size * (np.exp(-np.maximum(t - onset, 0) / 2) - np.exp(-np.maximum(t - onset, 0) / 0.7))
        for onset, size in [(6, 1), (18, 0.3), (29, 2), (51, 0.8)]
    )
    x += 0.01 * np.sin(t)
    x[512 * 41], x[512 * 47] = 9, np.nan
    return x


def test_format_1():
    model, then = pf.Model.load(STORED / "forest-1.onnx"), pd.read_csv(STORED / "forest-1.csv")
    assert (model.recipe["format"], model.recipe["classes"]) == (1, [0, 1])
    stream = model.stream(512)
    live = np.concatenate([*map(stream.push, np.array_split(samples(), 100)), stream.flush()])
    for now in (pd.DataFrame(live), model.predict(pf.io.Signal(samples(), fs=512))):
        assert now["quality"].tolist() == then["quality"].tolist()
        assert_allclose(
            now[["prediction", "p_1"]].astype(float), then[["prediction", "p_1"]], atol=1e-5
        )


def wrist():
    """Synthetic EDA at 16 Hz, and an inverted pulse at 64 Hz that pauses. It must never change."""
    t = np.arange(64 * 198) / 64
    phase = 1.2 * t + 0.002 * t**2 / 10 + 0.05 * np.sin(1.5 * t)
    pulse = np.exp(-(((phase % 1 - 0.25) / 0.1) ** 2)) + 0.4 * (1 - phase % 1) * (phase % 1)
    pulse[64 * 150 : 64 * 160] = 0
    eda = np.r_[samples(), samples()[::-1], samples()][::32] + 0.002 * np.sin(t[::4] ** 2)
    return {
        "EDA": pf.io.Signal(eda, fs=16, name="EDA"),
        "BVP": pf.io.Signal(-pulse, fs=64, name="BVP"),
    }


@pytest.mark.filterwarnings("ignore:.*(is resampled|point downwards)")
def test_format_1_with_two_signals_and_a_calibration():
    with pytest.warns(UserWarning, match="changed the values of .*BVP__pulse_width"):
        model = pf.Model.load(STORED / "wrist-1.onnx")
    then = pd.read_csv(STORED / "wrist-1.csv")
    assert {"calibrating", "ok", "EDA_gap", "EDA_repaired"} < set(then["quality"])
    stream = model.stream({"EDA": 16, "BVP": 64})
    pushed = stream.push({name: signal.values for name, signal in wrist().items()})
    live = pd.DataFrame(np.concatenate([pushed, stream.flush()]))
    for now in (live, model.predict(pf.io.Recording(wrist()))):
        assert now["quality"].tolist() == then["quality"].tolist()
        # Its pulse columns have changed a little since, as the warning says.
        assert_allclose(now["p_1"].astype(float), then["p_1"], atol=2e-3)


@pytest.mark.filterwarnings("ignore:.*(is resampled|point downwards)")
@pytest.mark.parametrize("name", ["fused-0.3.0", "pipeline-0.3.0"])
def test_format_2(name):
    """One model does without a flagged signal, and the other has a codebook."""
    model, then = pf.Model.load(STORED / f"{name}.onnx"), pd.read_csv(STORED / f"{name}.csv")
    assert model.recipe["format"] == 2
    now = model.predict(pf.io.Recording(wrist()))
    for column in then.columns.drop("p_1"):
        assert now[column].tolist() == then[column].tolist()
    assert_allclose(now["p_1"].astype(float), then["p_1"], atol=1e-5)
