import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from reference import eda as reference
from support import signals

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("fs", [2, 4, 8, 15.5, 32, 100, 256, 512, 1000, 2000])
@pytest.mark.parametrize("duration", [5.5, 60, 400])
def test_equals_scipy(fs, duration):
    x = signals.eda(int(duration * fs), fs)
    tonic, phasic = pf.decompose(x, fs=fs)
    assert_allclose(tonic, reference.zero_phase(x, fs, 0.05), rtol=0, atol=1e-7)
    assert_allclose(phasic, reference.zero_phase(x, fs, 0.05, "highpass"), rtol=0, atol=1e-7)


@pytest.mark.parametrize("fs", [0.11, 4])
def test_equals_scipy_at_every_remainder_of_a_block(fs):
    for n in [*range(10, 70), *range(4090, 4106)]:
        x = np.random.default_rng(n).normal(5, 1, n)
        assert_allclose(pf.decompose(x, fs=fs), reference.decompose(x, fs), rtol=0, atol=1e-11)


@pytest.mark.parametrize("frequency", [0.01, 0.05, 0.2])
def test_a_sine_is_shared_out_by_the_butterworth_gains(frequency):
    wave = np.sin(2 * np.pi * frequency * signals.times(600, 2000))
    tonic, phasic = pf.decompose(5 + wave, fs=2000)
    gain = 1 / (1 + (np.tan(np.pi * frequency / 2000) / np.tan(np.pi * 0.05 / 2000)) ** 4)
    middle = slice(400_000, 800_000)
    assert_allclose(tonic[middle], 5 + gain * wave[middle], rtol=0, atol=1e-11)
    assert_allclose(phasic[middle], (1 - gain) * wave[middle], rtol=0, atol=1e-11)


@pytest.mark.parametrize("level", [0, 0.1, 7.3])
def test_a_flat_window_is_exactly_all_tonic(level):
    tonic, phasic = pf.decompose(np.full(2816, level), fs=512)
    assert_array_equal(tonic, level)
    assert_array_equal(phasic, 0)


def test_unequal_windows_keep_their_shapes():
    windows = [np.ones((20, 2)), np.ones((30, 2))]
    for part in pf.decompose(windows, fs=4, axis=1):
        assert [window.shape for window in part] == [(20, 2), (30, 2)]


def test_a_sampling_interval_does_not_pass_as_a_rate():
    with pytest.raises(ValueError, match=r"above 0\.1 Hz.*time between samples"):
        pf.decompose(np.ones(100), fs=1 / 512)


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="butterworth"):
        pf.decompose(np.ones(100), fs=4, method="median")
