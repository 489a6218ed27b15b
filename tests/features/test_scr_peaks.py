import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from reference import eda as reference
from support.signals import TIME_TO_PEAK, eda, quiet, response, times

pytestmark = pytest.mark.kernels

TIMES = ["onset", "peak", "half_recovery", "offset"]
RATES = [2, 4, 32, 512]
each_rate = pytest.mark.parametrize("fs", RATES)


@pytest.mark.parametrize("fs", [0.5, 2.5, 4, 10, 11, 100, 512])
@pytest.mark.parametrize(
    ("method", "thresholds"),
    [
        ("slope", {}),
        ("slope", {"min_amplitude": 0.2, "onset_slope": 0.03, "min_slope": 0.4}),
        ("threshold", {}),
        ("threshold", {"min_amplitude": 0.02, "onset_level": 0.04, "offset_level": -0.03}),
    ],
)
def test_equals_the_reference(fs, method, thresholds):
    rng = np.random.default_rng(1)
    recordings = [eda(int(60 * fs), fs, seed) for seed in range(30)]
    windows = [
        x[rng.integers(len(x) // 3) : rng.integers(2 * len(x) // 3, len(x))] for x in recordings
    ]
    expected = [
        (index, *np.divide(scr[:4], fs), *scr[4:])
        for index, x in enumerate(windows)
        for scr in reference.DETECTORS[method](x, fs, **thresholds)
    ]
    found = pf.scr_peaks(windows, fs=fs, method=method, keep_artefacts=True, **thresholds)
    assert len(expected) > 0
    assert_allclose(found.tolist(), expected, rtol=0, atol=1e-9)


def test_pandas_takes_the_table():
    for x in (eda(2000, 32), np.ones(100)):
        table = pd.DataFrame(pf.scr_peaks(x, fs=32))
        assert list(table) == ["window", *TIMES, "amplitude", "cut_start", "cut_end"]
        assert [dtype.kind for dtype in table.dtypes] == list("ifffffbb")


@pytest.fixture(scope="module")
def simulation():
    """3,000 windows with responses at least 8 s apart, and what the slope detector finds."""
    rng = np.random.default_rng(0)
    rows, right_counts = [], 0
    for fs in (4, 8, 32, 128, 512):
        for duration in (5.5, 10, 60):
            t = times(duration, fs)
            for amplitude in np.repeat([0, 0.1, 0.5, 2], 50):
                slots = np.arange(1, duration - 4, 10) if amplitude else np.empty(0)
                onsets = slots + rng.uniform(0, 2, len(slots))
                x = quiet(t, rng) + sum(response(t, onset, amplitude) for onset in onsets)
                found = pf.scr_peaks(x, fs=fs)
                right_counts += len(found) == len(onsets)
                for scr, onset in zip(found, onsets, strict=False):
                    rows.append((fs, amplitude, scr["amplitude"], scr["onset"] - onset))
    return right_counts, pd.DataFrame(rows, columns=["fs", "size", "read", "onset_error"])


def test_the_count_is_right_in_every_simulated_window(simulation):
    assert simulation[0] == 3000


def test_a_simulated_half_microsiemens_reads_as_such(simulation):
    read = simulation[1].query("size == 0.5")["read"]
    print(read.quantile([0, 0.025, 0.975, 1]).round(3))
    # Drift is part of what is read, and moves the extremes by up to 0.01 µS.
    assert read.round(2).between(0.49, 0.53).mean() > 0.95
    assert read.between(0.48, 0.54).all()


def test_simulated_onsets_are_less_than_a_fifth_of_a_second_early(simulation):
    bias = simulation[1].groupby("fs")["onset_error"].mean()
    print(bias.round(3))
    assert bias.between(-0.2, 0).all()
    assert bias.loc[32:].between(-0.1, 0).all()


def test_the_threshold_detector_reads_low():
    (scr,) = pf.scr_peaks(5 + response(times(5.5, 512), 2, 0.5), fs=512, method="threshold")
    assert scr["peak"] == pytest.approx(2 + TIME_TO_PEAK, abs=0.002)
    assert 0.25 < scr["amplitude"] < 0.4


@each_rate
def test_a_quiet_window_has_no_response(fs):
    x = np.random.default_rng(0).normal(5, 0.002, (100, 30 * fs))
    assert len(pf.scr_peaks(x, fs=fs)) == 0


@each_rate
@pytest.mark.parametrize("ends", [(0, 0), (5, 5), (6, 4)], ids=["zeros", "constant", "falling"])
def test_a_line_has_no_response_and_finite_features(fs, ends):
    x = np.linspace(*ends, 10 * fs)
    assert len(pf.scr_peaks(x, fs=fs)) == 0
    assert np.isfinite([pf.hcf(x, fs=fs, scr_method=m) for m in reference.DETECTORS]).all()


@each_rate
def test_slow_drift_is_no_response(fs):
    assert len(pf.scr_peaks(5 + 0.03 * times(60, fs), fs=fs)) == 0


@each_rate
def test_an_artefact_does_not_hide_small_responses(fs):
    t = times(90, fs)
    onsets, sizes = [10, 25, 40, 65, 80], [0.2, 0.2, 5, 0.2, 0.2]
    x = quiet(t, np.random.default_rng(0)) + sum(map(response, [t] * 5, onsets, sizes))
    found = pf.scr_peaks(x, fs=fs)
    assert_allclose(found["amplitude"], sizes, rtol=0.1)
    assert_allclose(found["onset"], onsets, atol=0.5)


@each_rate
@pytest.mark.parametrize(
    ("onset", "flags"),
    [(-0.3, (True, False)), (5, (False, False)), (19, (False, True))],
    ids=["starts-inside", "whole", "ends-inside"],
)
def test_a_cut_response_is_kept_and_flagged(fs, onset, flags):
    t = times(20, fs)
    (scr,) = pf.scr_peaks(quiet(t, np.random.default_rng(0)) + response(t, onset, 1), fs=fs)
    assert (scr["cut_start"], scr["cut_end"]) == flags
    assert (scr["onset"] == 0, scr["offset"] == t[-1]) == flags


@pytest.mark.parametrize("fs", [16, 32, 256, 400, 512, 2000])
@pytest.mark.parametrize(("onset", "size"), [(5.2, 0.2), (5.2, 1), (-0.3, 0.2), (-0.3, 1)])
def test_a_cut_rise_reads_as_its_visible_part_at_any_rate(fs, onset, size):
    x = 5 + response(np.arange(int(5.5 * fs) + 1) / fs, onset, size)
    (scr,) = pf.scr_peaks(x, fs=fs)
    assert scr["cut_start"] == (onset < 0)
    assert scr["amplitude"] == pytest.approx(x.max() - x[0], rel=0.07)


@pytest.mark.parametrize("fs", [32, 512])
def test_a_response_just_after_the_start_is_not_cut(fs):
    (scr,) = pf.scr_peaks(5 + response(times(10, fs), 0.3, 0.5), fs=fs)
    assert not scr["cut_start"]
    assert scr["onset"] == pytest.approx(0.3, abs=0.11)


@pytest.mark.parametrize("fs", [256, 2000])
def test_noise_at_the_edges_is_no_response(fs):
    x = np.random.default_rng(0).normal(5, 0.02, (200, 5 * fs))
    x[0, 0], x[1, -1] = 4.8, 5.2
    assert len(pf.scr_peaks(x, fs=fs)) == 0


def test_a_response_ends_where_the_next_starts():
    t = times(20, 100)
    earlier, later = pf.scr_peaks(5 + response(t, 3, 0.5) + response(t, 5.5, 0.5), fs=100)
    assert earlier["half_recovery"] == earlier["offset"] == later["onset"]
    assert not earlier["cut_end"]


def test_the_rate_does_not_change_the_result():
    def at(fs):
        t = times(40, fs)
        x = 5 + 0.004 * t + response(t, 4, 0.5) + response(t, 15.3, 0.2) + response(t, 27.7, 1)
        features = pf.hcf(x, fs=fs, scr_method="slope")
        return pf.scr_peaks(x, fs=fs), pd.Series(features, pf.feature_names("hcf"))

    (scrs, features), (other_scrs, other_features) = at(256), at(400)
    assert len(scrs) == 3
    assert_allclose(scrs[TIMES].tolist(), other_scrs[TIMES].tolist(), rtol=0, atol=0.01)
    assert_allclose(scrs["amplitude"], other_scrs["amplitude"], rtol=0.01)
    for name, unit, _ in pf.describe("hcf"):
        if unit == "s":
            assert features[name] == pytest.approx(other_features[name], abs=0.01), name
        elif name.startswith("diff"):  # These are defined per sample, not per second.
            assert features[name] * 256 == pytest.approx(other_features[name] * 400, rel=0.01), name
        else:
            assert features[name] == pytest.approx(other_features[name], rel=0.01), name


@pytest.mark.parametrize(
    "arguments",
    [
        {"method": "neurokit"},
        {"min_amplitude": -1},
        {"min_amplitude": "big"},
        {"onset_slope": np.nan},
        {"min_slope": np.inf},
        {"method": "threshold", "onset_level": -0.01},
        {"method": "threshold", "offset_level": 0.5},
    ],
)
def test_a_bad_parameter_is_named(arguments):
    with pytest.raises((ValueError, TypeError), match=f"{list(arguments)[-1]} must be"):
        pf.scr_peaks(np.ones(100), fs=4, **arguments)
