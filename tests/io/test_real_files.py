"""Every real recording is read with its rate and unit, and its known faults are found."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support.recordings import EDA

E4 = {"EDA": (4, "µS"), "TEMP": (4, "°C"), "BVP": (64, ""), "HR": (1, "bpm"), "ACC_z": (32, "g")}
WRIST = {"EDA": (4, ""), "TEMP": (4, ""), "BVP": (64, "")}

#: By pattern, the rate and unit of some signals.
STATED = {
    "stress-e4-*/*.npz": WRIST,
    "stress-noneeg/*.npz": {"EDA": (8, "")},
    "stress-noneeg/wfdb/*EDA.hea": {"EDA": (8, ""), "temp": (8, "°C")},
    "stress-noneeg/wfdb/*HR.hea": {"SpO2": (1, "%"), "hr": (1, "bpm")},
    "e4-raw/*-S0[27]": E4,
    "e4-raw/*-S*-*": {"EDA": (4, "µS")},
    "biosppy/ecg.txt": {"ECG": (1000, "counts")},
    "biosppy/eda.txt": {"EDA": (1000, "counts")},
    "biosppy/emg*.txt": {"EMG": (1000, "counts")},
    "biosppy/ppg.txt": {"PPG": (1000, "counts")},
    "opensignals/bvp_sample.txt": {"PPG": (1000, "counts")},
    "opensignals/ecg_sample.txt": {"ECG": (200, "mV")},
    "opensignals/eda_hot_surface.txt": {"EDA": (1000, "µS")},
    "opensignals/eda_slow_signal.*": {"EDA": (100, "µS")},
    "opensignals/emg_*.h5": {"EMG": (1000, "mV")},
    "opensignals/supine_1min.*": {"ECG": (1000, "mV")},
    "biopac/physio*.acq": {"EDA": (2000, "µS"), "ECG": (1000, "mV"), "RESP": (3.90625, "V")},
    "biopac/r42_test.acq": {"EDA": (1000, "µS"), "ECG": (1000, "mV"), "EMG": (1000, "mV")},
    "shimmer-gpl/*.csv": {"EDA": (256, "µS"), "PPG": (256, "mV")},
    "bids-physio/*/*/*.gz": {"cardiac": (50, ""), "respiratory": (50, "")},
    "mitdb/10[068].hea": {"MLII": (360, "mV")},
    "mitdb/104.hea": {"V5": (360, "mV")},
    "mitdb/[12][013][379].hea": {"MLII": (360, "mV")},
    "ecg-ppg-icu/*.hea": {"II": (250, "mV"), "PPG": (250, "")},
}
UNSTATED = {"neurokit": 100, "ecg-ppg-eda-gpl": 2048}


@pytest.mark.parametrize("pattern", STATED)
def test_rate_and_unit(data, pattern):
    recordings = [pf.io.read(path) for path in data.glob(pattern)]
    assert recordings
    for recording in recordings:
        found = {name: (recording[name].fs, recording[name].unit) for name in STATED[pattern]}
        assert found == STATED[pattern]


@pytest.mark.parametrize("pattern", ["neurokit/*.csv", "ecg-ppg-eda-gpl/*.bz2"])
def test_no_rate_is_made_up(data, pattern):
    paths = list(data.glob(pattern))
    assert paths
    for path in paths:
        with pytest.raises(ValueError, match="give fs"):
            pf.io.read(path)
        assert len(pf.io.read(path, fs=UNSTATED[path.parent.name]).signals) >= 3


@pytest.mark.parametrize("pattern", [p for p in EDA if not p.startswith("biosppy")])
def test_eda_equals_a_plain_readers(data, pattern):
    for path in data.glob(pattern):
        expected, fs = EDA[pattern](path)
        recording = pf.io.read(path, fs=fs)
        values = recording["2" if path.suffix == ".bz2" else "EDA"].values
        copies = 2 if "duplicated" in path.parent.name else 1
        assert_allclose(np.tile(values, copies), expected, rtol=1e-14)


def test_copies_in_other_formats_agree(data):
    def values(name, signal):
        return pf.io.read(data / name)[signal].values

    slow = "opensignals/eda_slow_signal"
    assert_array_equal(values(f"{slow}.h5", "EDA"), values(f"{slow}.txt", "EDA"))
    supine = "opensignals/supine_1min"
    assert_allclose(values(f"{supine}.edf", "ECG"), values(f"{supine}.txt", "ECG"), atol=0.003)
    for signal in ("EDA", "ECG", "RESP", "EDA filtered, differentiated"):
        plain, packed = (values(f"biopac/physio-{v}.acq", signal) for v in ("5.0.1", "3.8.1-c"))
        assert len(packed) > 0.995 * len(plain)
        assert_allclose(packed, plain[: len(packed)], rtol=1e-6)


def test_events_and_intervals(data):
    wrist = pf.io.read(data / "e4-raw" / "predict-S02")
    assert (wrist.events["time"][0], wrist["HR"].start) == (622, 10)
    assert (wrist.intervals.shape, wrist.intervals[0, 0]) == ((2, 360), 604)
    assert pf.io.read(data / "e4-raw" / "hongn-S07").events["time"][0] == 115
    assert (pf.io.read(data / "e4-raw" / "predict-S17-bad-tags").events["time"] < 0).sum() == 2
    assert pf.io.read(data / "biopac" / "physio-5.0.1.acq").events[1].item() == (
        4.309,
        "Breathe In",
    )
    assert (pf.io.read(data / "mitdb" / "100").events["label"] != "(N").sum() == 2273


def flagged(path, signal, window, reason):
    windows = pf.io.sliding(pf.io.read(path)[signal], window)
    return windows, np.array([reason in verdict for verdict in pf.io.quality(windows)])


@pytest.mark.parametrize("signal", ["II", "V", "PLETH", "RESP"])
def test_every_wrap_around_is_flagged(data, signal):
    windows, jumps = flagged(data / "ecg-ppg-icu" / "v102s.hea", signal, 5, "jump")
    steps = np.nanmax(np.abs(np.diff(windows.X)), axis=1)
    wraps = steps > 0.501 * (np.nanmax(windows.X) - np.nanmin(windows.X))
    assert wraps.sum() > 20
    assert jumps[wraps].all()


def test_clipping_and_spikes_are_flagged(data):
    folder = data / "opensignals"
    assert flagged(folder / "eda_slow_signal.edf", "EDA", 5, "clipped")[1].all()
    assert flagged(folder / "eda_slow_signal.txt", "EDA", 5, "ok")[1].all()
    windows, sound = flagged(folder / "eda_hot_surface.txt", "EDA", 3, "ok")
    assert windows.start_s[sound].tolist() == [3, 6]


@pytest.mark.parametrize(
    ("pattern", "signal", "share"),
    [
        ("mitdb/100.hea", "MLII", 1),
        ("biopac/physio*", "EDA", 1),
    ],
)
def test_sound_recordings_pass(data, pattern, signal, share):
    verdicts = [flagged(path, signal, 10, "ok")[1] for path in data.glob(pattern)]
    assert np.concatenate(verdicts).mean() >= share
