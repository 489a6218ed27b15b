"""The EMG features against a plain reference and known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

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
