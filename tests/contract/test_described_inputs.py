"""Inputs that state their own rate, time axis or unit."""

import mne
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import painfeat as pf
from painfeat.io import Signal, sliding
from support import signals
from support.contract import assert_same_bits, each_extractor, each_for_eda, each_with_rate

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")

N = 400
X = np.array([signals.eda(N, 100, seed) for seed in range(12)])
ROWS = pf.hcf(X, fs=100)


def without_rate(extractor, x):
    arguments = {name: value for name, value in extractor.arguments.items() if name != "fs"}
    return extractor.function(x, **arguments)


@each_extractor
def test_signals_and_windows_bring_their_rate(extractor):
    fs, x = extractor.arguments.get("fs", 32), extractor.windows(3 * N)
    signal, rows = Signal(x, fs=fs), x.reshape(3, N)
    for given, plain, count in [
        (signal, x, 1),
        (sliding(signal, N / fs), rows, 3),
        (sliding(signal, N / fs)[[2, 0]], rows[[2, 0]], 2),
        ([Signal(x[:N], fs=fs), signal], [x[:N], x], 2),
    ]:
        expected = extractor.by_window(plain, count)
        assert_same_bits(extractor.rows(without_rate(extractor, given), count), expected)
        assert_same_bits(extractor.by_window(given, count), expected)


@each_with_rate
def test_another_rate_is_an_error(extractor):
    fs = extractor.arguments["fs"]
    right, wrong = (Signal(extractor.windows(N), fs=rate) for rate in (fs, 1.001 * fs))
    for x in (wrong, sliding(wrong, wrong.duration), [right, wrong], [[wrong]]):
        with pytest.raises(ValueError, match=f"fs says {fs} Hz, but the input has {1.001 * fs:g}"):
            extractor(x)
    with pytest.raises(ValueError, match=f"one input says {fs} Hz"):
        without_rate(extractor, [right, wrong])


@each_for_eda
def test_eda_that_states_another_unit_is_refused(extractor):
    fs, x = extractor.arguments["fs"], extractor.windows(N)
    with pytest.raises(ValueError, match="must be in µS, but the signal is in kOhm"):
        extractor(Signal(x, fs=fs, unit="kOhm"))
    found = extractor.by_window(Signal(x, fs=fs, unit="uS"), 1)
    assert_same_bits(found, extractor.by_window(x, 1))


def test_the_functions_without_an_axis_check_the_rate_too():
    ecg, ppg = Signal(signals.ecg(2500, 250), fs=250), Signal(signals.ppg(640, 64), fs=64)
    expected = pf.transit_times(ecg.values, ppg.values, ecg_fs=250, ppg_fs=64)
    assert pf.transit_times(ecg, ppg).tobytes() == expected.tobytes()
    assert pf.io.resample(ppg, to=32).shape == (320,)
    for call in [
        lambda: pf.transit_times(ecg, ppg, ppg_fs=250),
        lambda: pf.io.resample(ppg, fs=250, to=32),
        lambda: pf.fnirs.cut_blocks(ppg, [1], fs=250, duration=1),
        lambda: pf.Stream(fs=250, window=5).push(ppg),
        lambda: pf.ResponseStream(fs=250).push(ppg),
        lambda: pf.evaluate.compare(sliding(ppg, 5), [0, 1], [0, 1], fs=250),
        lambda: Signal(ppg, fs=250),
    ]:
        with pytest.raises(ValueError, match="says 250 Hz, but the input has 64 Hz"):
            call()


def test_a_transformer_keeps_the_rate_of_its_windows():
    windows = sliding(Signal(X.ravel(), fs=100), 4)
    transformer = pf.HCF().fit(windows)
    assert_array_equal(transformer.transform(X), ROWS)
    with pytest.raises(ValueError, match="says 100 Hz, but the input has 50 Hz"):
        transformer.transform(sliding(Signal(X.ravel(), fs=50), 8))
    assert transformer.fit(sliding(Signal(X.ravel(), fs=50), 8)).fs_ == 50
    with pytest.raises(TypeError, match="fs must be given"):
        transformer.fit(X)
    model = make_pipeline(pf.HCF(features="time_of_max"), LinearRegression())
    seconds = X.argmax(axis=1) / 100
    assert cross_val_predict(model, windows, seconds, cv=3) == pytest.approx(seconds)


def test_mne_objects():
    info = mne.create_info(1, 100.0)
    epochs = mne.EpochsArray(X[:, None], info, verbose=False)
    raw = mne.io.RawArray(X[:1], info, verbose=False)
    assert_array_equal(pf.hcf(epochs)[:, 0], ROWS)
    assert_array_equal(pf.hcf(raw, fs=100), ROWS[:1])
    for call in [
        lambda: pf.hcf(epochs, fs=4),
        lambda: pf.hcf([raw, raw], fs=4),
        lambda: pf.HCF(fs=4).fit(epochs),
        lambda: pf.by_channel({"eda": pf.HCF(fs=4)}).fit(epochs),
    ]:
        with pytest.raises(ValueError, match="fs says 4 Hz, but the input has 100 Hz"):
            call()


def test_an_xarray_names_its_time_axis():
    array = xr.DataArray(X.T, dims=["time", "trial"])
    for call in (lambda: pf.hcf(array, fs=100), lambda: pf.Catch22().fit(array)):
        with pytest.raises(ValueError, match="axis=-1, but the input has its time along axis=-2"):
            call()
    assert_array_equal(pf.hcf(array, fs=100, axis=0), ROWS)
    assert_array_equal(pf.hcf(array.T, fs=100), ROWS)
    assert_array_equal(pf.hcf(xr.DataArray(X), fs=100), ROWS)


TICKS = pd.to_timedelta(np.arange(N) * 10, "ms")


@pytest.mark.parametrize(
    "x",
    [
        xr.DataArray(X[0], {"time": np.arange(N) / 100}),
        xr.DataArray(X[0], {"time": TICKS}),
        pd.Series(X[0], TICKS),
        pd.Series(X[0], pd.Timestamp("2026-01-01", tz="UTC") + TICKS),
    ],
)
def test_timestamps_must_agree_with_the_rate(x):
    assert_array_equal(pf.hcf(x, fs=100), ROWS[0])
    with pytest.raises(ValueError, match="fs says 4 Hz, but the input has 100 Hz"):
        pf.hcf(x, fs=4)


@pytest.mark.parametrize(
    "x",
    [
        xr.DataArray(X[0], {"time": np.arange(N)}),
        xr.DataArray(X[0], {"time": np.arange(N) * 1000 / 512}),
        pd.Series(X[0], pd.to_timedelta((np.arange(N) / 0.512).round(), "ms")),
    ],
    ids=["counts", "milliseconds", "rounded"],
)
def test_timestamps_that_could_fit_the_rate_pass(x):
    assert_array_equal(pf.hcf(x, fs=512), pf.hcf(X[0], fs=512))


WORDS = ["pupil", "force", "rating", "heater", "light", "sound", "speed", "angle", "load", "flow"]


@pytest.mark.parametrize(
    ("columns", "index", "cause"),
    [
        (["Time (s)", *range(9)], None, "has the time column 'Time"),
        (["EDA", *(f"A{k}" for k in range(9))], None, "named like signals: EDA, A0"),
        ([f"ch{k}" for k in range(10)], None, "named like signals"),
        (WORDS, None, "named like signals"),
        (None, TICKS, "timestamps 0.01 s apart"),
        ([f"EMG{k}" for k in range(10)], pd.Timestamp(0, tz="UTC") + TICKS, "timestamps"),
        (None, pd.Index(np.arange(N) / 100, name="time"), "timestamps"),
    ],
)
def test_a_recording_is_no_frame_of_windows(columns, index, cause):
    frame = pd.DataFrame(X[:10].T, index, columns)
    for call in (lambda: pf.hcf(frame, fs=100), lambda: pf.Catch22().fit(frame)):
        with pytest.raises(ValueError, match=f"{cause}.* axis=0"):
            call()
    assert_array_equal(pf.hcf(frame, fs=100, axis=0), ROWS[:10])
    assert len(pf.hcf(frame, fs=100, axis=1)) == N


@pytest.mark.parametrize(
    "columns",
    [
        None,
        TICKS,
        TICKS.astype(str),
        np.arange(N) / 100,
        *([form.format(k) for k in range(N)] for form in ("{}", "t{}", "sample_{}", "EDA_{}")),
        [f"{k / 100} s" for k in range(N)],
        [f"pre_{k}" if k < 9 else f"post_{k}" for k in range(N)],
    ],
)
@pytest.mark.parametrize(
    "index",
    [
        None,
        [*WORDS, "EDA", "time"],
        pd.date_range("2026-01-01", periods=12, freq="4s", name="time"),
        pd.Index(pd.date_range("2026", periods=12, freq="4s"), "timestamp[ns][pyarrow]"),
        pd.Index(4.5 * np.arange(12), "double[pyarrow]", name="time"),
        pd.Index(4.5 * np.arange(12), "Float64", name="time"),
    ],
)
def test_frames_of_windows_pass(columns, index):
    frame = pd.DataFrame(X, index, columns)
    assert_array_equal(pf.hcf(frame, fs=100), ROWS)
    assert_array_equal(pf.HCF(fs=100).fit_transform(frame), ROWS)


def test_sliding_windows_may_start_a_sample_apart():
    windows = np.lib.stride_tricks.sliding_window_view(X[0], 40)
    frame = pd.DataFrame(windows, TICKS[: len(windows)])
    assert_array_equal(pf.hcf(frame, fs=100), pf.hcf(windows, fs=100))


def test_short_packets_with_rounded_timestamps_can_be_pushed():
    x = pd.Series(X[0], pd.to_timedelta((np.arange(N) / 0.064).round(), "ms"))
    stream = pf.Stream(fs=64, window=N / 64)
    rows = [stream.push(x.iloc[first : first + 2]).X for first in range(0, N, 2)]
    assert_array_equal(rows[-1], [pf.hcf(X[0], fs=64)])


def test_rolling_windows_of_an_xarray():
    rolling = xr.DataArray(X[0], dims="time").rolling(time=40).construct("window").dropna("time")
    assert_array_equal(pf.hcf(rolling, fs=4)[0], pf.hcf(X[0, :40], fs=4))


def test_the_less_usual_ways_in():
    volts, slow = Signal(X[0], fs=100, unit="V"), sliding(Signal(X.ravel(), fs=2), N / 2)
    seconds = xr.DataArray(X[0], {"time": ("time", np.arange(N) / 2, {"units": "s"})}, "time")
    frame = pd.DataFrame(X.T, 50 * TICKS)
    study = slow, [0, 1] * 6, np.arange(12) // 4
    for call, cause in [
        (lambda: pf.Stream(fs=100, window=1).push(volts), "is in V"),
        (lambda: pf.ResponseStream(fs=100).push(volts), "is in V"),
        (lambda: pf.by_channel({"eda": pf.HCF()}).fit([[volts]]), "is in V"),
        (lambda: pf.hcf(seconds, fs=100), "has 2 Hz"),
        (lambda: pf.hcf(frame, fs=100, axis=0), "has 2 Hz"),
        (lambda: pf.evaluate.compare(*study, features={"own": pf.HCF(fs=100)}), "has 2 Hz"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
