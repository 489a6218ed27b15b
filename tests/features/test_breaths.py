"""Breathing that is clipped, rides on the heart's ripple, or has two waves in a breath."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfiltfilt

import painfeat as pf
from reference import resp as reference
from support import breaths, signals
from support.breaths import breathing
from support.models import assert_same_predictions, streamed

FS = 50
T = signals.times(30, FS)


def rates(x):
    """Give the rate either way up."""
    return pf.resp([x, -x], fs=FS)[:, 0]


def assert_right_or_none(found, rate):
    assert_allclose(found[np.isfinite(found)], rate, atol=2)


@pytest.fixture
def extract(tmp_path):
    def of(x, fs=FS, features="resp", **options):
        np.savez(tmp_path / "a.npz", resp=x, resp_fs=fs)
        return pf.io.extract(tmp_path / "a.npz", features=features, window=30, **options)

    return of


@pytest.mark.parametrize("shape", breaths.SHAPES)
@pytest.mark.parametrize("rate", [6, 9, 14, 20, 30])
def test_each_breath_counts_once(shape, rate):
    for seconds, seed in [(30, 0), (30, 1), (30, 2), (120, 3)]:
        assert_allclose(rates(breathing(shape, rate, seconds, seed=seed)), rate, rtol=0.04)


def test_shallow_breaths_are_no_second_waves():
    number = (T // 3).astype(int)
    for depths in ([1, 0.65], [1, 1, 0.45], [1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5]):
        depth = np.take(depths, number, mode="wrap")
        assert_allclose(rates(depth * np.sin(np.pi * T / 3) ** 2), 20, rtol=0.03)


@pytest.mark.parametrize("shape", ["belt", "rests"])
@pytest.mark.parametrize("depths", [[1, 0.5], [1, 0.6], [1, 0.7], [1, 0.4, 0.4]])
@pytest.mark.parametrize("variation", [0, 0.03, 0.08])
def test_deep_and_shallow_breaths_in_turn_give_their_rate_or_none(shape, depths, variation):
    for rate in (12, 20, 30):
        windows = [breaths.in_turn(shape, depths, rate, variation, seed) for seed in range(20)]
        found = pf.resp(windows, fs=FS)[:, 0]
        assert_right_or_none(found, rate)
        assert min(depths) < 0.6 or np.isfinite(found).mean() >= 0.9


@pytest.mark.parametrize("rate", [6, 12, 20, 26])
@pytest.mark.parametrize("heart", [58, 75, 110])
@pytest.mark.parametrize("size", [0.2, 0.5])
def test_the_hearts_ripple_is_not_counted(rate, heart, size):
    x = breathing("belt", rate) + size * np.sin(2 * np.pi * heart / 60 * T)
    # This one is also breathing at 58 a minute, on a sway as large as the breaths.
    is_ambiguous = (rate, heart, size) == (6, 58, 0.5)
    assert_allclose(rates(x), np.nan if is_ambiguous else rate, rtol=0.04)


def test_noise_on_slow_breaths_does_not_hide_them():
    noise = np.random.default_rng(0).normal(0, 0.2, len(T))
    assert_allclose(rates(breathing("capnogram", 11) + noise), 11, rtol=0.04)


def test_a_slow_sway_under_fast_breaths_is_not_counted():
    assert_allclose(rates(breathing("belt", 48) + 0.4 * np.sin(0.7 * T)), 48, rtol=0.03)


@pytest.mark.parametrize("rate", [15, 18, 25, 30, 40, 50, 60, 70])
@pytest.mark.parametrize("sway", [0.06, 0.09, 0.12, 0.14])
@pytest.mark.parametrize("seconds", [30, 60])
def test_a_large_sway_leaves_the_rate_of_the_breaths_or_none(rate, sway, seconds):
    t, phases = signals.times(seconds, 25), np.arange(6)[:, None]
    for size in (0.5, 0.8, 1.2):
        x = np.sin(2 * np.pi * rate / 60 * t) + size * np.sin(2 * np.pi * sway * t + phases)
        found = pf.resp(x, fs=25)[:, 0]
        assert_right_or_none(found, rate)
        assert size > 0.5 or rate < 25 or np.isfinite(found).all()


def test_fast_breaths_with_a_pause_have_a_rate():
    x = np.sin(np.pi * T / 1.5) ** 2 * ((T < 12) | (T > 18))
    assert_allclose(rates(x), 32, atol=1.5)


def test_two_breaths_between_rests_are_enough():
    x = np.exp(-((T - 10) ** 2)) + np.exp(-((T - 20) ** 2)) - 0.1 * np.exp(-((T - 6) ** 2))
    assert_allclose(rates(x), 6, rtol=0.02)


@pytest.mark.kernels
def test_every_rule_equals_the_reference():
    rng = np.random.default_rng(0)
    windows = [
        breathing(shape, rate, seed=rate) + ripple * np.sin(7 * T)
        for shape in breaths.SHAPES
        for rate in (4, 7, 15, 28, 50)
        for ripple in (0, 0.15, 0.4)
    ]
    for rate in (15, 25, 45, 60, 80):
        windows += [breathing("belt", rate) + size * np.sin(0.75 * T) for size in (0.4, 0.6, 1.2)]
    windows += [breaths.in_turn("belt", [1, 0.5], 20, 0.1, seed) for seed in range(20)]
    for cutoff in (0.1, 0.3, 1):
        noise = rng.normal(size=(60, len(T)))
        windows.extend(sosfiltfilt(butter(2, cutoff, fs=FS, output="sos"), noise))
    expected = [reference.resp(x, FS) for x in windows]
    assert_allclose(pf.resp(windows, fs=FS), expected, rtol=1e-7)


@pytest.mark.parametrize("rate", [5, 15, 60])
@pytest.mark.parametrize("limits", [(-1, 0.7), (0.3, 2), (0.3, 0.7)])
def test_clipped_breaths_keep_their_rate_and_lose_their_depth(extract, rate, limits):
    x = breathing("belt", rate, 60)
    x[1500:] = np.clip(x[1500:], *limits)
    for options in ({}, {"resample": 25}):
        table = extract(x, **options)
        assert table["quality"].tolist() == ["ok", "depth_clipped"]
        assert_allclose(table["resp_rate"], rate, rtol=0.04)
        assert table.filter(like="resp_").iloc[1].isna().tolist() == [False, False, True, True]


def test_clipping_still_spoils_other_sets_and_noise(extract):
    x = np.minimum(breathing("belt", 15), 0.7)
    (row,) = extract(x, features=["resp", "catch22"]).itertuples()
    assert (row.quality, round(row.resp_rate), np.isnan(row.dfa)) == ("clipped", 15, True)
    assert extract(x, keep_flagged=True)["resp_depth"][0] == pytest.approx(0.7, abs=0.05)
    (row,) = extract(np.minimum(np.random.default_rng(0).normal(size=1500), 1)).itertuples()
    assert (row.quality, np.isnan(row.resp_rate)) == ("clipped", True)
    x[100] = np.nan
    assert extract(x).filter(like="resp_").isna().all(axis=None)


def test_a_model_predicts_from_clipped_breaths_in_a_file_and_live(tmp_path):
    for subject in range(2):
        x = np.r_[breathing("belt", 10, 90, seed=subject), breathing("belt", 25, 90, seed=subject)]
        np.savez(tmp_path / f"S{subject}.npz", resp=x, resp_fs=FS)
    table = pf.io.extract(tmp_path, features="resp", window=30, n_jobs=1)
    table["pace"] = np.where(table["start_s"] < 90, "slow", "fast")
    model = pf.evaluate.train(table, "pace", model="logistic", n_jobs=1)
    rows = model.predict(pf.io.Signal(np.minimum(x, 0.7), fs=FS, name="resp"))
    assert set(rows["quality"]) == {"depth_clipped"}
    assert rows["prediction"].tolist() == ["slow"] * 3 + ["fast"] * 3
    assert_same_predictions(
        streamed(model.stream(fs=FS), {"resp": np.minimum(x, 0.7)}, [333]), rows
    )


def test_rates_are_the_annotators(data, extract):
    for group, records in breaths.BIDMC.items():
        missing, off = breaths.shares(data, records, lambda x, fs: extract(x, fs)["resp_rate"])
        print(f"{group}: {missing:.1%} have no rate, and {off:.1%} of the rates are off by over 2")
    # The bounds hold for the last group, which is all records.
    assert missing <= 0.15
    assert off <= 0.04
