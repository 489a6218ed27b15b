"""The EMG features against a plain reference and known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfilt, sosfiltfilt

import painfeat as pf
from reference import emg as reference
from support import signals
from support.recordings import SIGNALS, cut

pytestmark = pytest.mark.kernels


def assert_equals_the_reference(x, fs, band_pass=True):
    expected = reference.emg(x, fs, band_pass)
    assert list(expected) == pf.feature_names("emg_entropies")
    row = pf.emg(x, fs=fs, band_pass=band_pass, entropies=True)
    assert_allclose(row, list(expected.values()), rtol=1e-8)


@pytest.mark.parametrize("n", [400, 503, 1024])
@pytest.mark.parametrize("fs", [50, 250, 512, 4000])
@pytest.mark.parametrize("band_pass", [True, False])
def test_synthetic_emg(n, fs, band_pass):
    assert_equals_the_reference(signals.emg(n, fs), fs, band_pass)


@pytest.mark.parametrize("pattern", SIGNALS["EMG"])
def test_real_emg(data, pattern):
    channels = [x for path in data.glob(pattern) for x in SIGNALS["EMG"][pattern](path)]
    assert channels
    for x in channels:
        for window in cut(x.astype(float), 1000)[::10]:
            assert_equals_the_reference(window, 1000)


def muscle(seconds, fs, seed=0):
    band = butter(2, [min(30, 0.2 * fs), min(150, 0.45 * fs)], "bandpass", fs=fs, output="sos")
    x = sosfilt(band, np.random.default_rng(seed).normal(size=int(seconds * fs)))
    return x / x.std()


def hum(seconds, fs, hz, sizes):
    """Harmonics with these RMS, of one frequency or of one for each sample."""
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hz, int(seconds * fs))) / fs
    return sum(2**0.5 * size * np.sin(k * phase + k) for k, size in enumerate(sizes, 1))


def band_passed(x, fs):
    return sosfiltfilt(butter(4, [20, min(250, 0.45 * fs)], "bandpass", fs=fs, output="sos"), x)


def assert_is_the_muscle(x, true, fs, rtol, features=("rms", "mav", "mavfd", "f_mean")):
    expected = pf.emg(band_passed(true, fs), fs=fs, band_pass=False, features=features)
    assert_allclose(pf.emg(x, fs=fs, features=features), expected, rtol=rtol)


@pytest.mark.parametrize(
    ("seconds", "fs"), [(0.3, 2000), (1, 1000), (3.5, 512), (5, 200), (9, 128)]
)
@pytest.mark.parametrize("hz", [49.7, 60.2])
def test_hum_equals_the_reference(seconds, fs, hz):
    x = muscle(seconds, fs) + hum(seconds, fs, hz, [8, 1, 3])
    assert_equals_the_reference(x, fs)


@pytest.mark.parametrize("fs", [250, 512, 1000, 4000])
@pytest.mark.parametrize("hz", [49.5, 50, 50.3, 59.8, 60, 60.5])
@pytest.mark.parametrize("size", [0.5, 3, 1000])
def test_hum_is_no_muscle(fs, hz, size):
    x = muscle(10, fs)
    assert_is_the_muscle(x + hum(10, fs, hz, size * np.array([1, 0.2, 0.4])), x, fs, 0.04)


@pytest.mark.parametrize(("fs", "hz"), [(80, 50.1), (100, 50), (100, 59.9), (120, 60.2), (128, 50)])
def test_nor_is_hum_at_or_over_half_the_rate(fs, hz):
    x = muscle(20, fs)
    assert_is_the_muscle(x + hum(20, fs, hz, [30]), x, fs, 0.06)


@pytest.mark.parametrize(("seconds", "rtol"), [(0.25, 0.12), (0.5, 0.08), (2, 0.03), (120, 0.03)])
@pytest.mark.parametrize("mains", [50, 60])
def test_hum_that_drifts_and_swells(seconds, rtol, mains):
    x, t = muscle(seconds, 1000), signals.times(seconds, 1000)
    drifting = hum(seconds, 1000, mains + 0.5 * np.cos(0.3 * t), [20, 0, 5])
    assert_is_the_muscle(x + drifting * (1 + 0.3 * np.sin(t)) + 30 * np.sin(2 * t), x, 1000, rtol)


def test_hum_leaves_no_ringing_and_no_line():
    x = muscle(5, 1000)
    assert_is_the_muscle(x + hum(5, 1000, 50.2, [300]), x, 1000, 0.1, ["p2p", "peak", "zc"])
    x = muscle(60, 1000)
    for sizes in ([0.1], [0, 0, 0.1]):
        mode = pf.emg(x + hum(60, 1000, 50, sizes), fs=1000, features="f_mode")[0]
        assert abs(mode - 50 * len(sizes)) > 0.5


@pytest.mark.parametrize("seconds", [0.25, 1, 10])
def test_muscle_without_hum_is_only_band_passed(seconds):
    x = np.array([muscle(seconds, 1000, seed) for seed in range(200)])
    expected = np.sqrt(np.mean(band_passed(x, 1000) ** 2, axis=1))
    assert np.isclose(pf.emg(x, fs=1000, features="rms")[:, 0], expected, 1e-9).mean() >= 0.98


def test_hum_goes_on_every_way_to_a_row(tmp_path):
    x = muscle(4, 1000) + hum(4, 1000, 60, [3])
    rows = pf.emg(cut(x, 2000), fs=1000)
    assert_allclose(rows[:, pf.feature_names("emg").index("rms")], 1, rtol=0.06)
    assert_allclose(pf.EMG(fs=1000).fit_transform(cut(x, 2000)), rows)
    assert_allclose(pf.Stream(fs=1000, window=2, features="emg").push(x).X, rows)
    np.savez(path := tmp_path / "P1.npz", emg=x, emg_fs=1000)
    table = pf.io.extract(path, window=2, features="emg")
    assert_allclose(table[pf.feature_names("emg")], rows)


def test_real_emg_with_hum_added(data):
    for path in sorted(data.glob("opensignals/emg_*.h5")):
        (x,) = SIGNALS["EMG"]["opensignals/emg_*.h5"](path)
        for seconds in (0.25, 1, 5):
            windows = cut(x.astype(float), int(1000 * seconds))
            true = np.sqrt(np.mean(band_passed(windows, 1000) ** 2, axis=1))
            added = true[:, None] * hum(seconds, 1000, 50.2, [3, 0, 1])
            without, humming = (
                pf.emg([windows, windows + added], fs=1000, features="rms")[..., 0] / true
            )
            changed, error = (abs(without - 1) > 1e-9).sum(), np.median(abs(humming - 1))
            print(
                f"{path.stem}, {seconds} s: {changed} of {len(true)} change; with hum {error:.1%}"
            )
            assert changed < 0.05 * len(true)
            assert error < 0.1


def test_a_tone():
    tone = 2 * np.sin(2 * np.pi * 100 * (np.arange(1000) + 0.5) / 1000)
    names = ["rms", "zc", "f_mode", "f_mean", "bandwidth", "spectral_entropy", "sampen"]
    row = pf.emg(tone, fs=1000, band_pass=False, features=names)
    assert_allclose(row[:-1], [2**0.5, 199, 100, 100, 0, 0], atol=1e-9)
    assert row[-1] < 0.01


@pytest.mark.parametrize("band_pass", [True, False])
def test_a_constant_has_no_shape(band_pass):
    row = pf.emg(np.full(100, 0.3), fs=500, band_pass=band_pass, entropies=True)
    values = dict(zip(pf.feature_names("emg_entropies"), row, strict=True))
    defined = {name for name, value in values.items() if not np.isnan(value)}
    spreads = {"p2p", "mavfd", "mavsd", "var", "sd", "iqr", "zc", "sd_of_means", "sd_of_sds"}
    assert defined == spreads | {"peak", "rms", "mav"}
    assert all(values[name] == 0 for name in spreads)


def test_limits_are_named():
    with pytest.raises(ValueError, match="from 50 Hz to 10 MHz for the band-pass"):
        pf.emg(np.ones(100), fs=40)
    with pytest.raises(ValueError, match="at most 100000"):
        pf.emg(np.ones(100_001), fs=500, features="sampen")
