"""The 27 autonomic features."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat.io import Recording, Signal
from reference import cardiac as reference
from support import signals
from support.body import BEATS, body

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")

NAMES = pf.feature_names("autonomic")
SPANS = {"baseline": (10, 40), "state": (70, 100)}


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
    spoilt = [f"{side}_{name}" for name in MEASURES[kind].split() for side in "bed"]
    signal = parts.pop(kind)
    if kind != "ecg":
        assert_array_equal(named(parts), whole.mask(whole.index.isin(spoilt)))

    signal.values[int(50 * signal.fs)] = np.nan
    assert_allclose(named(parts | {kind: signal}).fillna(0), whole.fillna(0), rtol=1e-3, atol=1e-3)
    signal.values[int(80 * signal.fs)] = np.nan
    with pytest.raises(ValueError, match=f"the {kind.upper()} has NaN or infinity at 80 s"):
        named(parts | {kind: signal})
    row = named(parts | {kind: signal}, nan_policy="propagate")
    assert row[[name for name in spoilt if name[0] != "b"]].isna().all()


def test_without_an_ecg_the_pulse_gives_the_hearts_measures_and_a_warning_says_so():
    whole, parts = named(body()), body()
    del parts["ecg"]
    with pytest.warns(UserWarning, match="no ECG, so hr, lf, hf, lf_hf come from the pulse"):
        row = named(parts)
    assert_allclose(row[["b_hr", "e_hr"]], whole[["b_hr", "e_hr"]], atol=0.2)
    assert_allclose(row[["e_lf", "e_hf"]], whole[["e_lf", "e_hf"]], rtol=0.25)
    assert row.isna().tolist() == [name.endswith("ptt") for name in NAMES]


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


@pytest.mark.parametrize("delay", [0.3, 0.6])
def test_a_monitors_delay_adds_to_the_transit_time(delay):
    parts = body()
    parts["ppg"] = Signal(parts["ppg"].values, fs=64, start=delay)
    expected = [247 + 1000 * delay, 197 + 1000 * delay]
    assert named(parts)[["b_ptt", "e_ptt"]].tolist() == pytest.approx(expected, abs=4)


def test_two_windows_that_pair_differently_give_no_difference():
    times = np.r_[np.arange(0.5, 130, 0.5), 130 + signals.beat_times(129)]
    parts = {
        "ecg": Signal(signals.ecg(65_000, 250, beats=times), fs=250),
        "ppg": Signal(signals.ppg(16_640, 64, beats=times), fs=64, start=0.45),
    }
    row = named(parts, state=(200, 230))
    assert_allclose(row[["b_ptt", "e_ptt", "d_ptt"]], [np.nan, 647, np.nan], atol=4)


@pytest.mark.parametrize("kind", ["ecg", "ppg"])
def test_noise_around_a_window_does_not_spoil_its_transit_time(kind):
    parts = body()
    x, fs = parts[kind].values, parts[kind].fs
    is_around = np.abs(np.arange(len(x)) / fs - 85) > 17
    x[is_around] = np.random.default_rng(0).normal(0, 0.3, is_around.sum())
    assert named(parts, invert=False)["e_ptt"] == pytest.approx(197, abs=4)


@pytest.mark.parametrize(("column", "warns"), [("b_hf", False), ("e_hf", True), ("d_hf", True)])
def test_a_column_is_too_short_only_by_the_windows_that_it_reads(column, warns):
    with warnings.catch_warnings(record=True, action="always") as caught:
        row = pf.autonomic(body(), baseline=(0, 65), state=(70, 100), features=[column])
    assert np.isfinite(row).all()
    assert [warning.category for warning in caught] == ([pf.ShortWindowWarning] if warns else [])
