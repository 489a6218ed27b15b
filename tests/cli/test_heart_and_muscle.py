"""``painfeat beats``, and ``extract`` on the heart and muscle."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat._cli import main
from support import signals
from support.body import BEATS, body

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


NAMES = pf.feature_names("autonomic")


class TestCommands:
    @pytest.fixture(autouse=True)
    def stored(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        arrays = {"emg": signals.emg(60_000, 500), "emg_fs": 500}
        for kind, signal in body().items():
            arrays |= {kind: signal.values, f"{kind}_fs": signal.fs}
        arrays["ecg"][25_000:] = np.random.default_rng(0).normal(size=5000)
        np.savez("S1.npz", **arrays)
        return arrays

    def extract(self, options, source="S1.npz"):
        assert main(["extract", str(source), *options.split(), "-o", "f.csv"]) == 0
        return pf.io.read_features("f.csv")

    @pytest.mark.parametrize(("name", "kind"), [("hrv", "ecg"), ("emg", "emg")])
    def test_single_signal_sets(self, stored, name, kind):
        table = self.extract(f"--signal {kind} --window 20 --features {name}")
        expected = getattr(pf, name)(stored[kind].reshape(6, -1), fs=stored[f"{kind}_fs"])
        assert_array_equal(table[pf.feature_names(name)], expected)
        assert table["quality"].tolist() == ["ok"] * 5 + ["no_beats" if name == "hrv" else "ok"]

    @pytest.mark.parametrize("baseline", ["10,40", "stage=rest"])
    def test_autonomic(self, baseline):
        spans = {"subject": "S1", "start_s": [10, 70, 100], "end_s": [40, 100, 120]}
        pd.DataFrame(spans | {"stage": ["rest", "heat", "loose"]}).to_csv("spans.csv", index=False)
        options = "--features autonomic --labels spans.csv --signal ecg,ppg=PPG,temp"
        table = self.extract(f"{options} --baseline {baseline}")
        recording = pf.io.read("S1.npz", signals=["ecg", "ppg", "temp"])
        assert_array_equal(
            table[NAMES].iloc[1], pf.autonomic(recording, baseline=(10, 40), state=(70, 100))
        )
        assert table["quality"].tolist() == ["ok", "ok", "ecg_no_beats"]
        assert table[["e_hr", "e_bvp"]].iloc[2].isna().tolist() == [True, False]

    def test_a_wristbands_intervals(self, data):
        folder = shutil.copytree(data / "e4-raw" / "hongn-S07", "S07")
        table = self.extract("--signal IBI --features hrv --window 60 --keep-flagged", folder)
        ends, intervals = pf.io.read(folder).intervals
        expected = pf.hrv_from_intervals(ends, intervals, span=(60, 120))
        assert_array_equal(table[pf.feature_names("hrv")].iloc[1], expected)
        assert np.isfinite(expected[0])
        sparse = self.extract(
            "--signal IBI --features hrv --window 60", data / "e4-raw" / "predict-S02"
        )
        assert (sparse["quality"] == "no_beats").mean() > 0.9

    @pytest.mark.parametrize("sets", ["autonomic --baseline 10,40", "ppg,hrv --signal PPG"])
    def test_an_inverted_pulse_wave(self, stored, capsys, sets):
        options = f"--window 30 --features {sets}"
        upright = self.extract(options)
        assert "downwards" not in capsys.readouterr().err
        np.savez("S1.npz", **stored | {"ppg": -stored["ppg"]})
        assert self.extract(options).equals(upright)
        assert "its pulses point downwards" in capsys.readouterr().err
        assert self.extract(f"{options} --invert").equals(upright)
        assert not self.extract(f"{options} --no-invert").equals(upright)

    def test_beats_leave_noise_out_and_say_where(self, stored, capsys):
        assert main(["beats", "S1.npz", "-o", "b.csv"]) == 0
        assert (
            "ecg is unusable and gives no beats in 21 of its 120 s: 99 to 120 s"
            in capsys.readouterr().err
        )
        table = pd.read_csv("b.csv")
        expected = pf.transit_times(stored["ecg"], stored["ppg"], ecg_fs=250, ppg_fs=64)
        peaks, pulses = (table[table["kind"] == kind] for kind in ("r_peak", "pulse"))
        assert_allclose(peaks["time_s"], BEATS[BEATS < 100], atol=0.004)
        assert_allclose(peaks[["time_s", "transit_time_ms"]], expected[: len(peaks)].tolist())
        assert np.isin(
            pulses["foot_s"].round(9), pf.pulses(stored["ppg"], fs=64)["foot"].round(9)
        ).all()
        known = pulses["interval_ms"].notna()
        assert_allclose(pulses["interval_ms"][known], 1000 * pulses["foot_s"].diff()[known])
        assert known.sum() > len(BEATS) - 8

    def test_beats_with_a_monitors_delay(self, stored, capsys):
        np.savez("S1.npz", **stored | {"ppg": np.roll(stored["ppg"], 32)})
        assert main(["beats", "S1.npz", "-o", "b.csv"]) == 0
        assert pd.read_csv("b.csv")["transit_time_ms"].between(680, 760).sum() > 110
        np.savez("S1.npz", **stored | {"ppg": np.roll(stored["ppg"], 70)})
        assert main(["beats", "S1.npz", "-o", "b.csv"]) == 0
        assert "no transit times" in capsys.readouterr().err
        options = "--features autonomic --window 30 --baseline 60,90"
        assert self.extract(options)["quality"][2] == "ppg_unpaired+baseline_ppg_unpaired"

    def test_the_only_signal_that_fits_needs_no_name(self):
        named = self.extract("--window 30 --features ppg --signal ppg")
        assert self.extract("--window 30 --features ppg").equals(named)

    @pytest.mark.parametrize("sign", [1, -1])
    def test_noise_has_no_beats(self, capsys, sign):
        noise = np.random.default_rng(0).normal(size=(2, 30_000))
        np.savez("S1.npz", ecg=noise[0], ppg=sign * noise[1].cumsum(), fs=250)
        assert main(["beats", "S1.npz", "-o", "b.csv"]) == 0
        assert pd.read_csv("b.csv").empty
        said = capsys.readouterr().err
        assert said.count("gives no beats in 120 of its 120 s") == 2
        assert "downwards" not in said

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ("--features autonomic", "together with --baseline"),
            ("--features autonomic --baseline 100,130", "do not cover the baseline"),
            ("--features autonomic --baseline stage=rest", "no span whose stage is rest"),
            ("--features hrv --signal IBI", "no beat intervals"),
            ("--features motion", "--signal x,y,z"),
            ("--features hrv --signal EDA", "hrv is for ECG"),
        ],
    )
    def test_an_error_is_one_line(self, capsys, options, cause):
        assert main(["extract", "S1.npz", "--window", "30", *options.split(), "-o", "f.csv"]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
