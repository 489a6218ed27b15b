"""The 27 autonomic features, and the heart on the command line."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support import signals
from painfeat._cli import main
from painfeat.io import Recording, Signal
from reference import cardiac as reference

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")

NAMES = pf.feature_names("autonomic")
SPANS = {"baseline": (10, 40), "state": (70, 100)}
BEATS = np.r_[np.arange(0.5, 55, 1.0), 55 + signals.beat_times(64)]


def body():
    """From 55 s the heart is faster, the pulse weaker and earlier, and the skin cooler."""
    t4, t64 = signals.times(120, 4), signals.times(120, 64)
    calm, roused = (signals.ppg(len(t64), 64, 0, BEATS, foot) for foot in (0.25, 0.2))
    responses = signals.response(t4, 75, 0.4) + signals.response(t4, 88, 0.2)
    return {
        "ecg": Signal(signals.ecg(30_000, 250, beats=BEATS), fs=250),
        "ppg": Signal(np.where(t64 < 55, calm, roused / 2), fs=64),
        "eda": Signal(5 + responses, fs=4),
        "temp": Signal(np.where(t4 < 55, 34, 33.5), fs=4),
    }


def named(recording, **settings):
    return pd.Series(pf.autonomic(recording, **SPANS | settings), NAMES)


def test_each_measure_has_its_true_value():
    row = named(body())
    heart = reference.hrv(BEATS[(BEATS >= 70) & (BEATS < 100)])
    assert len(row) == 27
    assert row[["b_hr", "e_hr"]].tolist() == pytest.approx([60, heart["hr"]], abs=0.05)
    expected = [heart["lf"], heart["hf"], heart["lf_hf"]]
    assert row[["e_lf", "e_hf", "e_lf_hf"]].tolist() == pytest.approx(expected, rel=0.1)
    assert row[["b_scl", "b_scr", "e_scr"]].tolist() == pytest.approx([5, 0, 0.3], abs=0.01)
    assert row[["b_skt", "d_skt"]].tolist() == pytest.approx([34, -0.5])
    assert row["e_bvp"] / row["b_bvp"] == pytest.approx(0.5, abs=0.03)
    assert row[["b_ptt", "e_ptt"]].tolist() == pytest.approx([247, 197], abs=4)
    assert_array_equal(row[2::3], row[1::3].to_numpy() - row[::3].to_numpy())
    assert pf.autonomic(body(), features=["e_scr_count"], **SPANS) == [2]


MEASURES = {"ecg": "hr lf hf lf_hf ptt", "eda": "scl scr", "ppg": "bvp ptt", "temp": "skt"}


@pytest.mark.parametrize("kind", MEASURES)
def test_a_signal_that_is_absent_or_has_a_gap_spoils_its_own_measures(kind):
    whole, parts = named(body()), body()
    own = [f"{side}_{name}" for name in MEASURES[kind].split() for side in "bed"]
    signal = parts.pop(kind)
    assert_array_equal(named(parts), whole.mask(whole.index.isin(own)))

    signal.values[int(50 * signal.fs)] = np.nan
    assert_allclose(named(parts | {kind: signal}).fillna(0), whole.fillna(0), rtol=1e-3, atol=1e-3)
    signal.values[int(80 * signal.fs)] = np.nan
    with pytest.raises(ValueError, match=f"the {kind.upper()} has NaN or infinity at 80 s"):
        named(parts | {kind: signal})
    row = named(parts | {kind: signal}, nan_policy="propagate")
    assert row[[name for name in own if name[0] != "b"]].isna().all()


@pytest.mark.parametrize("kind", ["ecg", "ppg"])
@pytest.mark.parametrize("noise", [0, 1])
def test_noise_or_a_flat_line_is_no_heart(kind, noise):
    parts = body()
    late = parts[kind].values[int(65 * parts[kind].fs) :]
    late[:] = np.random.default_rng(0).normal(0, noise, len(late))
    row = named(parts)
    assert row[[f"e_{name}" for name in MEASURES[kind].split()]].isna().all()
    assert row[["b_hr", "b_bvp", "b_ptt"]].notna().all()


def test_signals_that_start_later_keep_their_clock():
    parts = body()
    parts["ppg"] = Signal(parts["ppg"].values[320:], fs=64, start=5)
    assert_allclose(named(parts)["b_ptt"], named(body())["b_ptt"], atol=0.1)


ONE = Signal(np.ones(12_000), fs=100)


@pytest.mark.parametrize(
    ("recording", "settings", "cause"),
    [
        (body(), {"state": (100, 130)}, "not within the ECG's 0 to 120 s"),
        (body(), {"state": (70, 71)}, "state must last at least 2 s"),
        ({"resp": ONE}, {}, "'resp' is none of"),
        (Recording({"ECG_1": ONE, "ECG_2": ONE}), {}, "could be any of"),
        ({"eda": Signal(ONE.values, fs=100, unit="counts")}, {}, "EDA must be in µS"),
    ],
)
def test_mistakes_are_named(recording, settings, cause):
    with pytest.raises(ValueError, match=cause):
        named(recording, **settings)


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
        assert_array_equal(table[NAMES].iloc[1], named(recording))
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

    def test_an_inverted_pulse_wave(self, stored):
        options = "--features autonomic --window 30 --baseline 10,40"
        upright = self.extract(options)
        np.savez("S1.npz", **stored | {"ppg": -stored["ppg"]})
        assert_array_equal(self.extract(f"{options} --invert")[NAMES], upright[NAMES])

    def test_beats(self, stored):
        assert main(["beats", "S1.npz", "-o", "b.csv"]) == 0
        table = pd.read_csv("b.csv")
        expected = pf.transit_times(stored["ecg"], stored["ppg"], ecg_fs=250, ppg_fs=64)
        peaks = table.query("kind == 'r_peak'")
        assert_allclose(peaks[["time_s", "transit_time_ms"]], expected.tolist())
        assert_allclose(table["foot_s"].dropna(), pf.pulses(stored["ppg"], fs=64)["foot"])

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ("--features autonomic", "give --baseline"),
            ("--features autonomic --baseline 100,130", "do not cover the baseline"),
            ("--features autonomic --baseline stage=rest", "no span whose stage is rest"),
            ("--features hrv --signal IBI", "no beat intervals"),
            ("--features hrv --signal EDA", "hrv is for ECG"),
        ],
    )
    def test_an_error_is_one_line(self, capsys, options, cause):
        assert main(["extract", "S1.npz", "--window", "30", *options.split(), "-o", "f.csv"]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
