from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, sosfiltfilt

import painfeat as pf
from painfeat import fnirs
from reference import fnirs as reference
from support.processes import run_python

pytestmark = pytest.mark.kernels

# Extinction in 1/cm per mol/L of HbO and HbR, at 695 and 830 nm.
EXTINCTION = np.array([[280.6, 1923.3], [974.0, 693.04]])


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def rms(x):
    return np.sqrt(np.mean(x**2))


@pytest.mark.parametrize("n", [17, 32, 33, 100, 1960, 5000])
@pytest.mark.parametrize("fence", [0.5, 1.5])
def test_motion_correction_equals_the_reference(n, fence):
    x = np.random.default_rng(n).standard_t(2, n).cumsum()
    found = fnirs.correct_motion(x, fence=fence)
    assert_allclose(found, reference.correct_motion(x, fence), rtol=0, atol=1e-12 * np.ptp(x))


def test_motion_correction_removes_spikes_and_keeps_the_rest():
    t = np.arange(3000) / 10
    clean = np.sin(2 * np.pi * t / 30) + 0.2 * np.sin(2 * np.pi * 1.1 * t) + 0.05 * noise(3000)
    moved = clean + 10 * np.isin(np.arange(3000) // 5, [100, 300, 450])
    assert_allclose(fnirs.correct_motion(moved, fence=1e300), moved, rtol=0, atol=1e-13)
    assert rms(fnirs.correct_motion(moved) - clean) < rms(moved - clean) / 3
    assert rms(fnirs.correct_motion(clean) - clean) < 0.03


@pytest.mark.parametrize(("fs", "cutoff"), [(5, 0.1), (10, 0.1), (20.03, 0.5), (100, 0.1)])
@pytest.mark.parametrize("n", [16, 101, 9001])
def test_the_low_pass_equals_scipy(fs, cutoff, n):
    x = noise(3, n).cumsum(axis=1)
    expected = sosfiltfilt(butter(4, cutoff, fs=fs, output="sos"), x)
    assert_allclose(fnirs.low_pass(x, fs=fs, cutoff=cutoff), expected, atol=1e-10 * np.ptp(x))


def test_zscores():
    x = 5 + noise(3, 100)
    expected = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    assert_allclose(fnirs.zscore(x), expected, rtol=0, atol=1e-14)
    assert_array_equal(fnirs.zscore(np.full(100, 0.1)), 0)


@pytest.mark.parametrize("n_components", [1, 3])
def test_baseline_pca(n_components):
    rest, x = (
        7 + np.linspace(1, 2, 6)[:, None] * 3 * noise(200) + noise(6, 200)[::-1],
        noise(4, 6, 50),
    )
    variances, patterns = np.linalg.eigh(np.cov(rest))
    strongest = patterns[:, -n_components:]
    cleaned, removed = fnirs.remove_baseline_pca(x, rest, n_components=n_components)
    assert_allclose(cleaned, x - strongest @ strongest.T @ x, atol=1e-12)
    assert removed == pytest.approx(variances[-n_components:].sum() / variances.sum())
    again, _ = fnirs.remove_baseline_pca(cleaned, -rest, n_components=n_components)
    assert_allclose(again, cleaned, atol=1e-12)


def test_blocks_and_their_averages():
    x = noise(3, 100)
    blocks = fnirs.cut_blocks(x, [0, 2.04, 7], fs=10, duration=3)
    assert_array_equal(blocks, [x[:, :30], x[:, 20:50], x[:, 70:]])
    averages, classes = fnirs.average_blocks(blocks, ["heat", "cold", "heat"])
    assert classes.tolist() == ["cold", "heat"]
    assert_allclose(averages, [blocks[1], (blocks[0] + blocks[2]) / 2])
    assert fnirs.cut_blocks(x, [], fs=10, duration=3).shape == (0, 3, 30)


def recording_of(concentrations, distances):
    """The light that changes of (channels, species, n) in µM would give."""
    paths = np.log(10) * np.multiply.outer(np.divide(distances, 10), [6.51, 5.86])
    density = paths[..., None] * (EXTINCTION @ concentrations * 1e-6)
    return fnirs.Recording(
        intensity=np.exp(-density),
        fs=10.0,
        channels=np.array([f"S1_D{index}" for index in range(len(distances))]),
        wavelengths=np.array([695.0, 830.0]),
        distances=np.array(distances, dtype=float),
        onsets=np.empty(0),
        conditions=np.empty(0, dtype=str),
    )


def test_haemoglobin_is_recovered_in_every_channel():
    truth = noise(12, 2, 300)
    recording = recording_of(truth, np.linspace(8, 40, 12))
    for index, species in enumerate(["hbo", "hbr"]):
        found = fnirs.haemoglobin(recording, species=species, fence=None)
        # MNE rounds ln 10 to 2.303.
        assert_allclose(np.diff(found), np.diff(truth[:, index]), rtol=2e-4)


def test_the_known_answer_of_beer_lambert():
    light = np.exp(-np.outer([0.01, 0.02], [0, 1]))[None]
    recording = replace(recording_of(noise(1, 2, 2), [30]), intensity=light)
    found = [np.diff(fnirs.haemoglobin(recording, species=s, fence=None)) for s in ("hbo", "hbr")]
    assert_allclose(np.ravel(found), [0.474142, 0.046425], atol=1e-6)


def test_preprocess_is_the_steps_in_order_whatever_the_unit_of_distance():
    recording = recording_of(np.random.default_rng(0).standard_t(2, (4, 2, 900)), [20, 30, 30, 40])
    density = fnirs.correct_motion(-np.log(recording.intensity))
    hbo = fnirs.haemoglobin(replace(recording, intensity=np.exp(-density)), fence=None)
    smooth = fnirs.low_pass(hbo, fs=10)
    expected = fnirs.zscore(fnirs.remove_baseline_pca(smooth, smooth[:, 50:300])[0])
    for factor in (1, 0.1):
        scaled = replace(recording, distances=factor * recording.distances)
        assert_allclose(fnirs.preprocess(scaled, rest=(5, 30)), expected, atol=1e-9)


@pytest.mark.parametrize("dead", range(12))
def test_a_dead_channel_stays_zero(dead):
    recording = recording_of(noise(12, 2, 900), np.full(12, 30))
    recording.intensity[dead] = 0.7
    assert_array_equal(fnirs.preprocess(recording, rest=(0, 30))[dead], 0)


RECORDING = recording_of(noise(3, 2, 100), [30, 30, 30])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: fnirs.cut_blocks(noise(100), [1, 7.2], fs=10, duration=3),
            r"\[7.2\] s do not fit",
        ),
        (lambda: fnirs.cut_blocks(noise(100), [-1], fs=10, duration=3), "do not fit"),
        (lambda: fnirs.cut_blocks(noise(100), [np.nan], fs=10, duration=3), "onsets has NaN"),
        (lambda: fnirs.average_blocks(noise(3, 9), [1, 2]), "3 blocks"),
        (lambda: fnirs.low_pass(noise(100), fs=10, cutoff=5), "twice the filter's cut-off"),
        (lambda: fnirs.low_pass(noise(100), fs=10, cutoff=0), "cutoff must be"),
        (lambda: fnirs.correct_motion(noise(100), fence=-1), "fence must be"),
        (lambda: fnirs.remove_baseline_pca(noise(3, 9), noise(3, 9), n_components=3), "below"),
        (lambda: fnirs.remove_baseline_pca(noise(3, 9), noise(9, 3)), "same channels"),
        (lambda: fnirs.remove_baseline_pca(noise(3, 9), np.full((3, 9), 0.1)), "varies in fewer"),
        (lambda: fnirs.preprocess(RECORDING, rest=(0, 11)), "within the 10 s"),
        (lambda: RECORDING.pick(RECORDING.distances > 40), r"no channel .*\[30.0\] mm"),
        (
            lambda: fnirs.preprocess(
                replace(RECORDING, distances=np.array([30, np.nan, 30])), rest=None
            ),
            r"\['S1_D1'\] have no source-detector distance",
        ),
        (lambda: fnirs.haemoglobin(RECORDING, distances=0.03), "unit must be wrong"),
        (lambda: fnirs.haemoglobin(RECORDING, distances=np.nan), "pass distances="),
        (
            lambda: fnirs.haemoglobin(
                replace(RECORDING, intensity=RECORDING.intensity * [[[1]], [[0]], [[1]]])
            ),
            r"\['S1_D1'\] have intensities of 0",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_without_mne_the_array_steps_work_and_the_rest_says_how_to_install_it():
    code = """
        import sys
        sys.modules["mne"] = None
        from painfeat import fnirs
        print(fnirs.zscore(fnirs.low_pass(fnirs.correct_motion(range(50)), fs=10)).shape)
        try:
            fnirs.haemoglobin(None)
        except ImportError as error:
            print(error)
    """
    shape, message = run_python(code).splitlines()
    assert shape == "(50,)"
    assert 'pip install ".[fnirs]"' in message


@pytest.mark.parametrize(
    ("onset", "seconds", "first", "last"), [(0.25, 1.25, 3, 15), (0.45, 0.25, 5, 7)]
)
def test_blocks_are_cut_as_event_locked_windows_are(onset, seconds, first, last):
    (block,) = fnirs.cut_blocks(np.arange(30), [onset], fs=10, duration=seconds)
    (window,) = pf.io.event_locked(pf.io.Signal(np.arange(30), fs=10), onset, seconds).X
    assert block.tolist() == window.tolist() == list(range(first, last + 1))
